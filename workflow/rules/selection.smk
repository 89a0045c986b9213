# Cut each feature, and name its linguistic variables.
use rule light as discretize with:
    input:
        **table(),
    output:
        variables=f"{DATA}/{{selector}}/variables.parquet",
    log:
        f"{LOGS}/discretize-{{selector}}.log",
    threads: threads_for_table
    params:
        takes(
            stage=stage("chain.discretize"),
            selector="{selector}",
        ),


# Each row's memberships.
use rule light as fuzzify with:
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
    output:
        memberships=f"{DATA}/{{selector}}/memberships.parquet",
    log:
        f"{LOGS}/fuzzify-{{selector}}.log",
    params:
        takes(
            stage=stage("chain.fuzzify"),
            selector="{selector}",
        ),


# Test each feature, and judge variables against shadows.
use rule heavy as boruta with:
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
        memberships=f"{DATA}/{{selector}}/memberships.parquet",
        kernels=compiled("FuzzyFeatureSelector"),
    output:
        verdicts=f"{DATA}/{{selector}}/verdicts.parquet",
    log:
        f"{LOGS}/boruta-{{selector}}.log",
    params:
        takes(
            stage=stage("chain.boruta"),
            selector="{selector}",
            seeds=chain_seeds,
            settings=settings_of("{selector}"),
            fdr=option("fdr", False),
        ),


# The binary table and the relevant ranges.
use rule heavy as binarize with:
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
        verdicts=f"{DATA}/{{selector}}/verdicts.parquet",
    output:
        binary=f"{DATA}/{{selector}}/binary.parquet",
        ranges=f"{DATA}/{{selector}}/ranges.parquet",
    log:
        f"{LOGS}/binarize-{{selector}}.log",
    params:
        takes(
            stage=stage("chain.binarize"),
            selector="{selector}",
            seeds=chain_seeds,
            settings=settings_of("{selector}"),
        ),


# The whole selection refitted inside each fold, beside the filters.
use rule heavy as sweep_in_folds with:
    input:
        **table("splits"),
        kernels=compiled("FuzzyFeatureSelector", "C50Classifier", "F1TransformClassifier"),
    output:
        scores=f"{DATA}/{{selector}}/fold_scores.parquet",
    log:
        f"{LOGS}/folds-{{selector}}.log",
    priority: urgency(10)
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(30),
    params:
        takes(
            stage=stage("sweep.in_folds"),
            selector="{selector}",
            seed=setting("seed"),
            settings=settings_of("{selector}"),
            fdr=option("fdr", False),
            eps=setting("eps"),
            combinations=published_only("published.combinations", []),
        ),


# Plain BorutaPy on the same folds.
use rule heavy as borutapy with:
    input:
        **table("splits"),
    output:
        scores=f"{DATA}/borutapy.parquet",
    log:
        f"{LOGS}/borutapy.log",
    priority: urgency(20)
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(30),
    params:
        takes(
            stage=stage("sweep.borutapy"),
            seed=setting("seed"),
            settings=settings_of("borutapy"),
        ),


# A spectrum's bands, or an omics table's shifts, and the scores of either.
use rule heavy as profile with:
    input:
        **table(),
        kernels=compiled("FuzzyFeatureSelector"),
    output:
        profile=f"{DATA}/profile.parquet",
        bands=f"{DATA}/bands.parquet",
        components=f"{DATA}/components.parquet",
    log:
        f"{LOGS}/profile.log",
    params:
        takes(
            stage=stage("profile.profile"),
            seed=setting("seed"),
            options=options_without(*LATER_OPTIONS),
        ),

rule discretize:
    """Cut each feature, and name its linguistic variables."""
    input:
        **table(),
    output:
        variables=f"{DATA}/{{selector}}/variables.parquet",
    log:
        f"{LOGS}/discretize-{{selector}}.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("chain.discretize"),
            selector="{selector}",
        ),
    run:
        run_stage(input, output, params, threads, log)


rule fuzzify:
    """Each row's memberships."""
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
    output:
        memberships=f"{DATA}/{{selector}}/memberships.parquet",
    log:
        f"{LOGS}/fuzzify-{{selector}}.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("chain.fuzzify"),
            selector="{selector}",
        ),
    run:
        run_stage(input, output, params, threads, log)


rule boruta:
    """Judge each variable against shadows."""
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
        memberships=f"{DATA}/{{selector}}/memberships.parquet",
        kernels=compiled("FuzzyFeatureSelector"),
    output:
        verdicts=f"{DATA}/{{selector}}/verdicts.parquet",
    log:
        f"{LOGS}/boruta-{{selector}}.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=stage("chain.boruta"),
            selector="{selector}",
            seeds=chain_seeds,
            settings=settings_of("{selector}"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule binarize:
    """The binary table and the relevant ranges."""
    input:
        **table(),
        variables=f"{DATA}/{{selector}}/variables.parquet",
        verdicts=f"{DATA}/{{selector}}/verdicts.parquet",
    output:
        binary=f"{DATA}/{{selector}}/binary.parquet",
        ranges=f"{DATA}/{{selector}}/ranges.parquet",
    log:
        f"{LOGS}/binarize-{{selector}}.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=stage("chain.binarize"),
            selector="{selector}",
            seeds=chain_seeds,
            settings=settings_of("{selector}"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule sweep:
    """FFS and FOS over the EPS grid, under paper 2's protocol."""
    input:
        **table(),
        binary=f"{DATA}/ffs_paper/binary.parquet",
        kernels=compiled("C50Classifier"),
    output:
        scores=f"{DATA}/ffs_paper/sweep.parquet",
    log:
        f"{LOGS}/sweep.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=stage("sweep.published"),
            eps=setting("eps"),
            combinations=setting("published.combinations"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule sweep_in_folds:
    """The whole selection refitted inside each fold, beside the filters."""
    input:
        **table("splits"),
        kernels=compiled("FuzzyFeatureSelector", "C50Classifier", "F1TransformClassifier"),
    output:
        scores=f"{DATA}/{{selector}}/fold_scores.parquet",
        ranges=f"{DATA}/{{selector}}/fold_ranges.parquet",
    log:
        f"{LOGS}/folds-{{selector}}.log",
    priority: 10
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(30),
    params:
        takes(
            stage=stage("sweep.in_folds"),
            selector="{selector}",
            seed=setting("seed"),
            settings=settings_of("{selector}"),
            eps=setting("eps"),
            combinations=published_only("published.combinations", []),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule borutapy:
    """Plain BorutaPy on the same folds."""
    input:
        **table("splits"),
    output:
        scores=f"{DATA}/borutapy.parquet",
    log:
        f"{LOGS}/borutapy.log",
    priority: 20
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(30),
    params:
        takes(
            stage=stage("sweep.borutapy"),
            seed=setting("seed"),
            settings=settings_of("borutapy"),
        ),
    run:
        run_stage(input, output, params, threads, log)

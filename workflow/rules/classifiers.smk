# PCA and its elbow on each split's training rows.
use rule light as pca with:
    input:
        **table("splits"),
    output:
        scores=f"{DATA}/pca/{{variant}}/scores.parquet",
        scree=f"{DATA}/pca/{{variant}}/scree.parquet",
    log:
        f"{LOGS}/pca-{{variant}}.log",
    params:
        takes(
            stage=stage("pca.pca"),
            variant="{variant}",
            components=published_only("published.components", None),
        ),


# A method from another library, on every split.
use rule heavy as fit_baseline with:
    input:
        **table("splits"),
    output:
        predictions=f"{DATA}/predictions/{{method}}.parquet",
    log:
        f"{LOGS}/fit-{{method}}.log",
    wildcard_constraints:
        method=methods_where(lambda method: not method.own),
    priority: lambda wildcards: urgency(0 if METHODS[wildcards.method].own else 5)(wildcards)
    params:
        fitting("fit.fit"),


# The library's own models, on the table.
use rule fit_baseline as fit_boost with:
    input:
        **table("splits"),
        model=model_predictions_for,
        kernels=kernels_for,
    wildcard_constraints:
        method=methods_where(lambda method: method.own and method.inputs != "components", but=CARD),


# The rule card, with its score for each number of rules.
use rule fit_baseline as fit_card with:
    input:
        **table("splits"),
        kernels=kernels_for,
    wildcard_constraints:
        method=CARD,
    params:
        fitting("fit_card.fit"),


# The F¹-transform's variants and MFC, on the principal components.
use rule fit_baseline as fit_f1 with:
    input:
        **table("splits"),
        scores=scores_for,
        kernels=kernels_for,
    wildcard_constraints:
        method=methods_where(lambda method: method.inputs == "components"),
    params:
        fitting("fit_transform.fit"),


# Accuracy against the partition size.
use rule light as partition_sizes with:
    input:
        **table("splits"),
        scores=scores_for,
        kernels=kernels_for,
    output:
        curve=f"{DATA}/curves/{{method}}.parquet",
    log:
        f"{LOGS}/curve-{{method}}.log",
    params:
        takes(
            stage=method_stage("fit_transform.partition_sizes"),
            method="{method}",
            seed=setting("seed"),
            sizes=setting("partition_sizes"),
        ),


# Score all predictions.
use rule light as evaluate with:
    input:
        **table("splits"),
        subgroups=subgroups_file,
        predictions=all_predictions,
    output:
        scores=f"{DATA}/scores.parquet",
        metrics=f"{DATA}/metrics.parquet",
        assessment=f"{DATA}/assessment.parquet",
    log:
        f"{LOGS}/evaluate.log",
    params:
        takes(
            stage=stage("evaluate.evaluate"),
            threshold=option("threshold"),
        ),

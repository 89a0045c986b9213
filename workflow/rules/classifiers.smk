rule pca:
    """PCA and its elbow on each split's training rows."""
    input:
        **table("splits"),
    output:
        scores=f"{DATA}/pca/{{variant}}/scores.parquet",
        scree=f"{DATA}/pca/{{variant}}/scree.parquet",
    log:
        f"{LOGS}/pca-{{variant}}.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("pca.pca"),
            variant="{variant}",
            components=published_only("published.components", None),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule fit_f1:
    """The F¹-transform's variants and MFC, on the principal components."""
    input:
        **table("splits"),
        scores=scores_for,
        kernels=compiled("F1TransformClassifier"),
    output:
        predictions=f"{DATA}/predictions/{{method}}.parquet",
    log:
        f"{LOGS}/fit-{{method}}.log",
    wildcard_constraints:
        method="|".join(TRANSFORMS),
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=method_stage("fit_transform.fit"),
            method="{method}",
            seed=setting("seed"),
            settings=settings_of("{method}"),
            protocols=lambda wildcards: entry(wildcards).protocols[wildcards.method],
        ),
    run:
        run_stage(input, output, params, threads, log)


rule fit_boost:
    """Boosted F¹-transforms."""
    input:
        **table("splits"),
        kernels=compiled("F1BoostClassifier"),
    output:
        predictions=f"{DATA}/predictions/{{method}}.parquet",
    log:
        f"{LOGS}/fit-{{method}}.log",
    wildcard_constraints:
        method="f1_boost",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=method_stage("fit.fit"),
            method="{method}",
            seed=setting("seed"),
            settings=settings_of("{method}"),
            protocols=lambda wildcards: entry(wildcards).protocols[wildcards.method],
        ),
    run:
        run_stage(input, output, params, threads, log)


rule fit_baseline:
    """Every other classifier."""
    input:
        **table("splits"),
    output:
        predictions=f"{DATA}/predictions/{{method}}.parquet",
    log:
        f"{LOGS}/fit-{{method}}.log",
    wildcard_constraints:
        method="|".join(BASELINES),
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=method_stage("fit.fit"),
            method="{method}",
            seed=setting("seed"),
            settings=settings_of("{method}"),
            protocols=lambda wildcards: entry(wildcards).protocols[wildcards.method],
        ),
    run:
        run_stage(input, output, params, threads, log)


rule partition_sizes:
    """Accuracy against the partition size."""
    input:
        **table("splits"),
        scores=scores_for,
        kernels=compiled("F1TransformClassifier"),
    output:
        curve=f"{DATA}/curves/{{method}}.parquet",
    log:
        f"{LOGS}/curve-{{method}}.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=method_stage("fit_transform.partition_sizes"),
            method="{method}",
            seed=setting("seed"),
            sizes=setting("partition_sizes"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule evaluate:
    """Score all predictions."""
    input:
        **table("splits"),
        predictions=all_predictions,
    output:
        scores=f"{DATA}/scores.parquet",
        metrics=f"{DATA}/metrics.parquet",
    log:
        f"{LOGS}/evaluate.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("evaluate.evaluate"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule leaks:
    """What duplicate rows and leaking columns add to a score."""
    input:
        **table("splits"),
    output:
        leaks=f"{DATA}/leaks.parquet",
    log:
        f"{LOGS}/leaks.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=stage("leaks.leaks"),
            seed=setting("seed"),
            settings=settings_of("forest"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule final_model:
    """Refit the boosted model on all rows, save it and explain it."""
    input:
        **table("splits"),
        kernels=compiled("F1BoostClassifier"),
    output:
        model=f"{DATA}/model.parquet",
        explanation=f"{DATA}/explanation.parquet",
    log:
        f"{LOGS}/model.log",
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),
    params:
        takes(
            stage=stage("final_model.final_model", "f1_boost"),
            seed=setting("seed"),
            settings=settings_of("f1_boost"),
            options=table_options,
            folder="{dataset}",
        ),
    run:
        run_stage(input, output, params, threads, log)

rule download:
    """Fetch and check a catalogue dataset's raw files."""
    output:
        files="data/raw/{dataset}.parquet",
    log:
        "data/logs/download/{dataset}.log",
    priority: 100
    params:
        takes(
            stage=stage("download.download"),
            name="{dataset}",
        ),
    run:
        run_stage(input, output, params, threads, log)


rule clean:
    """Read the raw data into features and labels."""
    input:
        raw=raw_files,
    output:
        **table(),
    log:
        f"{LOGS}/clean.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("clean.clean"),
            name=lambda wildcards: entry(wildcards).name,
            content=lambda wildcards: entry(wildcards).content,
            options=table_options,
            folds=setting("folds"),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule split:
    """Choose training and test rows under each protocol."""
    input:
        **table(),
    output:
        splits=f"{DATA}/splits.parquet",
    log:
        f"{LOGS}/split.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("split.split"),
            seed=setting("seed"),
            folds=setting("folds"),
            repeats=setting("repeats"),
            published_seeds=published_seeds,
        ),
    run:
        run_stage(input, output, params, threads, log)

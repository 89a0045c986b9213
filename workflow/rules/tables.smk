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


# Read the raw data into features and labels.
use rule light as clean with:
    input:
        raw=raw_files,
    output:
        **table(),
    log:
        f"{LOGS}/clean.log",
    params:
        takes(
            stage=stage("clean.clean"),
            name=lambda wildcards: entry(wildcards).name,
            content=lambda wildcards: entry(wildcards).content,
            options=options_without(*LATER_OPTIONS),
            folds=setting("folds"),
        ),


# Choose training and test rows under each protocol.
use rule light as split with:
    input:
        **table(),
    output:
        splits=f"{DATA}/splits.parquet",
    log:
        f"{LOGS}/split.log",
    params:
        takes(
            stage=stage("split.split"),
            seed=setting("seed"),
            folds=setting("folds"),
            repeats=setting("repeats"),
            published_seeds=published_seeds,
        ),


# The columns in whose levels performance is also shown.
use rule light as subgroups with:
    input:
        rows=f"{DATA}/rows.parquet",
    output:
        subgroups=f"{DATA}/subgroups.parquet",
    log:
        f"{LOGS}/subgroups.log",
    params:
        takes(
            stage=stage("clean.subgroups"),
            options=options_without("fdr", "threshold"),
            folds=setting("folds"),
        ),

# Refit the boosted model and the rule card on all rows, save them and explain them.
use rule heavy as final_model with:
    input:
        **table("splits", "assessment"),
        ranges=f"{DATA}/ffs/ranges.parquet",
        kernels=compiled("F1BoostClassifier"),
    output:
        model=f"{DATA}/model.parquet",
        explanation=f"{DATA}/explanation.parquet",
    log:
        f"{LOGS}/model.log",
    params:
        takes(
            stage=stage("final_model.final_model", MODEL, CARD),
            seed=setting("seed"),
            settings=settings_of(MODEL),
            card=card_settings,
            options=table_options,
            folder="{dataset}",
        ),


rule section:
    """One dataset's figures, tables and findings."""
    input:
        unpack(section_inputs),
    output:
        section=f"{DATA}/section.parquet",
        selection=f"{DATA}/selection.parquet",
        found=f"{DATA}/found.parquet",
    log:
        f"{LOGS}/section.log",
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    params:
        takes(
            stage=stage("section.section"),
            folder="{dataset}",
            options=table_options,
            study=lambda wildcards: entry(wildcards).study.model_dump(),
        ),
    run:
        run_stage(input, output, params, threads, log)


rule report:
    """Join the sections and publish the report."""
    input:
        unpack(lambda wildcards: summary_inputs("default")),
    output:
        stamp="data/default/published.parquet",
    log:
        "data/logs/default/report.log",
    params:
        takes(
            stage=stage("summary.report"),
            names=dataset_names("default"),
        ),
    run:
        run_stage(input, output, params, threads, log)

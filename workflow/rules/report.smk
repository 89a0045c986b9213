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


rule paper_report:
    """Regenerate both papers' tables and figures, and judge their claims."""
    input:
        unpack(paper_inputs),
    output:
        stamp="data/paper/published.parquet",
    log:
        "data/logs/paper/report.log",
    params:
        takes(
            stage=stage("paper.report"),
            names=dataset_names("paper"),
        ),
    run:
        run_stage(input, output, params, threads, log)

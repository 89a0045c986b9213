# FFS and FOS over the EPS grid, under paper 2's protocol.
use rule heavy as sweep with:
    input:
        **table(),
        binary=f"{DATA}/{PUBLISHED_SELECTOR}/binary.parquet",
        kernels=compiled("C50Classifier"),
    output:
        scores=f"{DATA}/{PUBLISHED_SELECTOR}/sweep.parquet",
    log:
        f"{LOGS}/sweep.log",
    params:
        takes(
            stage=stage("sweep.published"),
            eps=setting("eps"),
            combinations=setting("published.combinations"),
        ),


# What duplicate rows and leaking columns add to a score.
use rule heavy as leaks with:
    input:
        **table("splits"),
    output:
        leaks=f"{DATA}/leaks.parquet",
    log:
        f"{LOGS}/leaks.log",
    params:
        takes(
            stage=stage("leaks.leaks"),
            seed=setting("seed"),
            settings=settings_of("forest"),
        ),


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

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/jobs.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/classifiers.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/papers.smk"


# A cluster's nodes may have no network, and the report's messages belong in the terminal.
localrules:
    download,
    report,
    paper_report,


rule all:
    default_target: True
    input:
        "data/default/published.parquet",


rule paper:
    input:
        "data/paper/published.parquet",

"""All that knows about Snakemake: planning, launching, digests and publishing."""

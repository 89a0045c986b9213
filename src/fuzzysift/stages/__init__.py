"""What each Snakemake rule runs: Parquet in, one library call, Parquet out."""

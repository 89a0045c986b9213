# snakemake --workflow-profile slurm. The rules scale threads, memory and run time to each table.
executor: slurm
jobs: 100
latency-wait: 60
retries: 1 # A second attempt asks for twice the memory and time.
slurm-status-command: squeue # Works with or without an accounting database.
force-use-threads: true
nolock: true
rerun-incomplete: true
# Short rules share a Slurm job.
groups:
  - compile_kernels=kernels
  - clean=prepare
  - split=prepare
  - subgroups=prepare
  - pca=prepare
  - discretize=prepare
  - fuzzify=prepare
  - boruta=ranges
  - binarize=ranges
  - sweep=ranges
  - evaluate=describe
  - final_model=describe
  - section=describe
group-components:
  - kernels=2

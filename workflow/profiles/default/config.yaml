# Snakemake loads this by itself, through the `profiles` link beside the Snakefile.
cores: all
scheduler: greedy
# Each job forks a process of its own (fuzzysift.runtime.launch), so none needs a second Snakemake.
force-use-threads: true
# The workflow holds a lock that a killed run cannot leave behind, and writes atomically.
nolock: true
rerun-incomplete: true
# All but the source cache, which would need a home folder that can be written to.
shared-fs-usage:
  [persistence, input-output, software-deployment, software-deployment-cache, sources,
   storage-local-copies]

# Snakemake reads this on every run of the Snakefile.

# ghbf locks the folder itself, with a lock that ends with the process, so a killed run leaves none behind.
nolock: true
# Results are moved into place whole, and their provenance records say whether they are stale.
ignore-incomplete: true
rerun-triggers: [mtime]
drop-metadata: true

scheduler: greedy
show-failed-logs: true
quiet: [host, reason]
resources:
  gpu_jobs: 2

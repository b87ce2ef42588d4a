# Snakemake reads this on every run of the Snakefile. It wins over a --profile, so it sets no resources.

# ghbf locks the folder itself, with a lock that ends with the process, so a killed run leaves none behind.
nolock: true
rerun-incomplete: true
# A job's thread hands its step to a warm worker. Otherwise each job would start a Snakemake of its own.
force-use-threads: true
# Copying a folder gives its files new times. An input with its old checksum is then still not newer.
max-checksum-file-size: 2GB

scheduler: greedy
show-failed-logs: true
quiet: [host]

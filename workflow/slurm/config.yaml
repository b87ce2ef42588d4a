# Copy this folder, add your account and partition, and run: ghbf run -- --profile /path/to/the/copy
# The results folder, your config and the Python environment must be on a file system that the nodes share.
executor: slurm
jobs: 100
latency-wait: 60
retries: 2  # Each rule asks for more memory on each attempt.

# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# The rules' own memory and time suit the default chunk sizes. To change one:
# set-resources:
#   fit: {mem_mb: 8000, runtime: 240}  # Minutes.

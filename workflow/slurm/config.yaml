# Copy this folder, add your account and partition, and run: ghbf run -- --profile /path/to/the/copy
# The results folder and the Python environment must be on a file system that the nodes share.
executor: slurm
jobs: 100
latency-wait: 60

default-resources:
  # slurm_account: my_account
  # slurm_partition: my_partition
  mem_mb: 1000
  runtime: 10  # Minutes.

# For the default chunk sizes. With `compute: {device: gpu}`, each fit asks for one GPU and needs mem_mb: 8000.
set-resources:
  store_config: {mem_mb: 500, runtime: 5}
  make_datasets: {mem_mb: 2000, runtime: 10}
  fit: {mem_mb: 2000, runtime: 60}
  gather_analysis: {mem_mb: 2000, runtime: 30}
  trace_beliefs: {mem_mb: 2000, runtime: 15}
  write_schedule: {mem_mb: 500, runtime: 5}
  summarise: {mem_mb: 2000, runtime: 10}
  summarise_variations: {mem_mb: 2000, runtime: 20}
  judge_claims: {mem_mb: 2000, runtime: 20}
  compare_with_archive: {mem_mb: 2000, runtime: 10}
  draw: {mem_mb: 2000, runtime: 15}
  write_report: {mem_mb: 2000, runtime: 10}

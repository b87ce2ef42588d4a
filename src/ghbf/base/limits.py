"""Sizes past which input is refused. docs/performance.md gives the reasons."""

ARMS = 12
TRIALS = 100_000
DATASETS = 1_000_000
CHUNKS = 2_000
ANALYSES = 200
STARTS = 100
DRAWS = 100_000
SUBJECTS = 10_000
ROWS = 2_000_000
FILE_BYTES = 200_000_000
SETTINGS_BYTES = 2_000_000

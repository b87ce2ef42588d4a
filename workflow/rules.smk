"""The rules. Each runs one file of ghbf.replication.steps on a job that ghbf.replication.plan described."""

import sys

from ghbf.replication.plan import ANALYSIS_FILES, FIT_PARTS

PYTHON = sys.executable
STEP = "{PYTHON:q} -P -m ghbf.replication.step {log:q} > {log:q} 2>&1"  # A log is named after its job.


wildcard_constraints:
    key="[^/]+",
    chunk="[0-9]+-[0-9]+",
    name="[^/]+",


resource_scopes:
    gpu_jobs="local",


rule store_config:
    input: session.inputs("config")
    output: "config.yaml"
    log: "logs/config.log"
    message: "Store the config"
    shell: STEP


rule make_datasets:
    input: session.inputs("datasets/{key}/{chunk}")
    output: "datasets/{key}/{chunk}.parquet"
    log: "logs/datasets/{key}/{chunk}.log"
    message: "Datasets {wildcards.chunk} ({wildcards.key})"
    shell: STEP


rule fit:
    input: session.inputs("fit/{key}/{chunk}")
    output: expand("fits/{{key}}/{{chunk}}.{part}.parquet", part=FIT_PARTS)
    resources: gpu=session.gpus, gpu_jobs=session.gpus
    log: "logs/fit/{key}/{chunk}.log"
    message: "Fit {wildcards.key} to datasets {wildcards.chunk}"
    shell: STEP


rule gather_analysis:
    input: session.inputs("analysis/{folder}")
    output: expand("{{folder}}/{file}", file=ANALYSIS_FILES)
    wildcard_constraints: folder="(?!archive/)(robustness/)?[^/]+"
    log: "logs/analysis/{folder}.log"
    message: "Tables of {wildcards.folder}"
    shell: STEP


rule trace_beliefs:
    input: session.inputs("trajectories/{name}")
    output: "{name}/trajectories.parquet", "{name}/example.csv"
    log: "logs/trajectories/{name}.log"
    message: "Trajectories of {wildcards.name}"
    shell: STEP


rule write_schedule:
    input: session.inputs("schedule")
    output: "schedule.csv", "task.json"
    log: "logs/schedule.log"
    message: "Schedule"
    shell: STEP


rule summarise:
    input: session.inputs("summary")
    output: "summary.csv"
    log: "logs/summary.log"
    message: "Summary"
    shell: STEP


rule summarise_variations:
    input: session.inputs("robustness")
    output: "robustness.csv", "robustness_details.csv"
    log: "logs/robustness.log"
    message: "Summary of the variations"
    shell: STEP


rule judge_claims:
    input: session.inputs("claims")
    output: "claims.csv"
    log: "logs/claims.log"
    message: "Judge the claims"
    shell: STEP


rule compare_with_archive:
    input: session.inputs("archive")
    output: "archive/evidence.csv", "archive/fits.csv"
    log: "logs/archive.log"
    message: "Compare with the stored fits"
    shell: STEP


rule draw:
    input: session.inputs("figure/{prefix}figures/{name}")
    output: "{prefix}figures/{name}.png", "{prefix}figures/{name}.pdf", "{prefix}notebooks/{name}.ipynb"
    wildcard_constraints: prefix="([^/]+/)?"
    log: "logs/figure/{prefix}figures/{name}.log"
    message: "Draw {wildcards.prefix}{wildcards.name}"
    shell: STEP


rule write_report:
    input: session.inputs("report")
    output: "report.html"
    log: "logs/report.log"
    message: "Write the report"
    shell: STEP

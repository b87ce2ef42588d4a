"""datasets → fits → tables → figures → report. Run it with `snakemake --cores all` or `ghbf run`."""


include: "workflow/rules/common.smk"


rule all:
    """The report, with everything that it shows."""
    input: at("report.html")


rule tables:
    """Datasets, fits and the main analyses' tables."""
    input: MAIN_TABLES


rule figures:
    """The tables, and Figures 1 to 11."""
    input: MAIN_TABLES, PAPER_FIGURES


rule robustness:
    """The variations of the analyses, and the report with its section on them."""
    input: at("report.html")


for short in replication.short_targets():

    rule:
        name: short
        input: at(short)


include: "workflow/rules/inputs.smk"
include: "workflow/rules/fits.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


onstart:
    replication.start()

onsuccess:
    replication.finish()

onerror:
    replication.finish()

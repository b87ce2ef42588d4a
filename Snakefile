"""config → datasets → fits → tables → figures → report. Run it with `snakemake --cores all` or `ghbf run`."""

from ghbf.replication.session import Session

session = Session.for_snakefile(workflow, config)


workdir: session.folder.root


rule all:
    """The report, with everything that it shows."""
    input: session.target("all")


rule tables:
    """Datasets, fits and the main analyses' tables."""
    input: session.target("tables")


rule figures:
    """The tables, and Figures 1 to 11."""
    input: session.target("figures")


rule robustness:
    """The variations of the analyses, and the report with its section on them."""
    input: session.target("all")


include: "workflow/rules.smk"


onstart:
    session.start(local=not workflow.non_local_exec)

onsuccess:
    session.finish()

onerror:
    session.finish()

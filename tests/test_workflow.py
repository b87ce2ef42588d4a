"""The workflow as Snakemake's own tools see it."""

import re
import shutil
from itertools import pairwise

import pytest
from helpers import QUICK_ANALYSIS, ROOT, SMALL, SNAKEMAKE, command, modified

from ghbf.base.settings import merge
from ghbf.results.audit import find_problems
from ghbf.results.folder import Folder
from ghbf.results.tables import read_table


@pytest.fixture
def checkout(tmp_path):
    for part in ("workflow", "profiles"):
        shutil.copytree(ROOT / part, tmp_path / part)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    return tmp_path


def files(folder):
    """Snakemake keeps notes of its own wherever it starts."""
    return {path for path in folder.rglob("*") if path.relative_to(folder).parts[0] != ".snakemake"}


def test_lint_passes_and_looking_writes_nothing(checkout):
    before = files(checkout)
    assert "good condition" in command("--lint", program=SNAKEMAKE, cwd=checkout)
    assert "write_report" in command("-n", program=SNAKEMAKE, cwd=checkout)
    assert "write_report" in command("run", "--out", "new/folder", "--", "-n", cwd=checkout)
    assert files(checkout) == before


def test_the_rule_graph_shows_the_stages(checkout):
    graph = command("--rulegraph", program=SNAKEMAKE, cwd=checkout)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[one], names[other]) for one, other in re.findall(r"(\d+) -> (\d+)", graph)}
    stages = ["make_datasets", "fit", "gather_analysis", "draw", "write_report"]
    assert edges >= set(pairwise(stages))


def test_another_snakefile_takes_it_as_a_module(tmp_path):
    config = merge(SMALL, {"analyses": {"corrected": QUICK_ANALYSIS}})
    (tmp_path / "Snakefile").write_text(
        f"module ghbf:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n"
        f"    config: {config!r}\n    prefix: 'paper'\n\n"
        "use rule * from ghbf as ghbf_*\n\n"
        "rule mine:\n    input: 'paper/results/summary.csv', 'paper/results/config.yaml'\n"
        "    output: 'mine.csv'\n    shell: 'cp {input[0]} {output}'\n"
    )
    command("mine", "--cores", 2, program=SNAKEMAKE, cwd=tmp_path)
    assert read_table(tmp_path / "mine.csv")["n_datasets"].tolist() == [3]
    assert not find_problems(Folder(tmp_path / "paper/results"))
    before = modified(tmp_path)
    assert "Nothing to be done" in command("mine", "--cores", 2, program=SNAKEMAKE, cwd=tmp_path)
    assert modified(tmp_path) == before


def test_a_job_started_within_the_folder_writes_there_as_on_a_cluster(tmp_path):
    Folder(tmp_path).mark("run")
    command(
        "--snakefile", ROOT / "Snakefile", "--cores", 1, "--", "schedule.csv", program=SNAKEMAKE, cwd=tmp_path
    )
    assert len(read_table(tmp_path / "schedule.csv")) == 255 and not (tmp_path / "results").exists()

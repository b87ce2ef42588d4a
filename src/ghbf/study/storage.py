"""A study's results folder. It holds the trials and priors as they were read, so it can be made again."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ghbf.base.settings import write_settings
from ghbf.errors import InputError
from ghbf.results.crate import write_crate
from ghbf.results.folder import CRATE, Folder, Origin
from ghbf.results.tables import write_table
from ghbf.study.candidates import Candidate
from ghbf.study.observed import Observed
from ghbf.study.settings import StudySettings

TRIALS = "inputs/trials.csv"
_SETTINGS = {
    "fit": ("seed", "starts", "draws", "held_out", "hierarchical"),
    "recover": ("seed", "starts", "subjects"),
}


class Inputs(NamedTuple):
    observed: Observed
    candidates: Sequence[Candidate]
    settings: StudySettings
    population: Sequence[Candidate] = ()


def _write(content: Any, path: Path) -> None:
    if isinstance(content, pd.DataFrame):
        write_table(content, path)
    elif isinstance(content, dict):
        write_settings(content, path)
    else:
        path.write_text(content, encoding="utf-8")


def store(folder: Folder, inputs: Inputs, results: dict[str, Any]) -> None:
    """Replace what a claimed folder holds. Nothing old is touched until everything new is written."""
    from ghbf.study.report import study_report

    kind, (observed, candidates, settings, population) = folder.kind(), inputs
    config = {
        "models": list(dict.fromkeys(one.model.learner for one in candidates)),
        "responses": list(dict.fromkeys(one.model.response for one in candidates if one.model.response)),
    } | settings.model_dump(include=set(_SETTINGS[kind]))
    given: dict[str, Any] = {TRIALS: observed.table} | {
        f"inputs/{name}.yaml": {one.name: one.prior.as_overrides() for one in models}
        for name, models in (("priors", candidates), ("population", population))
        if models
    }
    suffixes = {pd.DataFrame: "csv", dict: "yaml"}
    made = {f"{name}.{suffixes[type(v)]}": v for name, v in results.items() if type(v) in suffixes}
    report = {"report.html": study_report(kind, observed.options, config, results)}
    with folder.workspace(kind) as space:
        (space / "inputs").mkdir()
        for path, content in (given | made | report).items():
            _write(content, space / path)
        (folder.root / CRATE).unlink(missing_ok=True)
        folder.discard(folder.recorded())
        reading = {"columns": list(observed.table), "notes": list(observed.notes)}
        folder.publish(
            {path: space / path for path in given}, Origin("read", reading, None, {}, observed.checksums)
        )
        for rule, files, sources in ((kind, made, given), ("report", report, made)):
            origin = Origin(rule, config, settings.seed, folder.checksums(sources))
            folder.publish({path: space / path for path in files}, origin)
    write_crate(folder)
    shutil.rmtree(folder.scratch)


def arguments(folder: Folder) -> list[str]:
    """The arguments of the command that makes this folder's tables again, when run inside it."""
    kind, trials, report = folder.kind(), folder.record(TRIALS), folder.record("report.html")
    if not (trials and report):
        raise InputError(
            f"The records of {TRIALS} and report.html are needed to recompute, and one is missing."
        )
    config, columns = report.origin.config, trials.origin.config["columns"]
    words = [kind, TRIALS, "--priors=inputs/priors.yaml"]
    words += [f"--{option}={name}" for option in ("model", "response") for name in config[f"{option}s"]]
    words += [f"--{key.replace('_', '-')}={config[key]}" for key in _SETTINGS[kind] if key != "hierarchical"]
    wanted = {
        "--hierarchical": config.get("hierarchical"),
        "--population=inputs/population.yaml": kind == "recover",
        "--reset-on=sequence": "sequence" in columns,
        "--column=interval=interval": "interval" in columns,
    }
    return words + [word for word, needed in wanted.items() if needed]

"""Writing a study to its results folder.

A study is written in full to a draft, which then replaces what the folder held. So a failure at any point
leaves the old study as it was. The folder also gets the study's inputs as they were read, from which
`ghbf audit --recompute` can make it again.

A study is what one run of `ghbf fit` or `ghbf recover` makes from a user's trials. A folder is claimed while
one run holds its lock. Each saved file gets a provenance record, whose `Origin` says what made it and from
what.
"""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ghbf.base.settings import write_settings
from ghbf.base.work_done import part_of_the_work
from ghbf.jobs import publishing
from ghbf.jobs.progress import Progress
from ghbf.models.catalogue import stored_name
from ghbf.results.crate import write_crate
from ghbf.results.files import write_json
from ghbf.results.folder import Folder
from ghbf.results.records import CRATE, MARKER, Origin, record_path
from ghbf.results.tables import write_table
from ghbf.study.output.inputs import inputs_within, refuse_to_lose_inputs, stored_inputs
from ghbf.study.output.layout import (
    COLUMN_TYPES,
    FITTED_PRIORS,
    MESSAGES,
    METHODS_TEXT,
    PRIORS,
    REPORT,
    RESULTS_TEXT,
    TABLES,
    TASK,
    TRIALS,
    Content,
    table_path,
)
from ghbf.study.prepare.study import Study


def check_destination(folder: Folder, study: Study) -> None:
    """Refuse a claimed folder that the study could not be saved in, before any time is spent on it."""
    kind = folder.kind()
    known_in_advance = stored_inputs(study)
    results = [*map(table_path, TABLES[kind]), MESSAGES, COLUMN_TYPES, REPORT]
    if kind == "fit":
        results += [FITTED_PRIORS, METHODS_TEXT, RESULTS_TEXT, TASK]
    folder.protect([*known_in_advance, *results])

    inputs_at_risk = inputs_within(folder, study.input_files)
    if not inputs_at_risk:
        return
    if kind == "fit" and not study.settings.hierarchical:
        known_in_advance[FITTED_PRIORS] = known_in_advance[PRIORS]
    with publishing.draft(folder) as draft:
        _write_files(draft, known_in_advance, Progress())
        refuse_to_lose_inputs(folder, draft, inputs_at_risk)


def replacement_notice(folder: Folder) -> str | None:
    """A sentence about the study that saving in this folder would replace, or None if it holds none."""
    records = folder.records()
    if not records:
        return None
    record = records.get(REPORT) or next(iter(records.values()))
    config = record.origin.config
    models = ", ".join(map(str, config.get("models", [config.get("model", "unknown models")])))
    return f"This replaces the study in {folder.root}: {len(records)} files on {models}, of {record.created}."


def _recorded_options(study: Study, kind: str) -> dict[str, Any]:
    """A study's options as its provenance records them. A user's model is named by its stored copy."""
    models = [spec.model for spec in study.specs]
    learners = [stored_name(model.learner) for model in models]
    responses = [stored_name(model.response) for model in models if model.response is not None]
    recorded = study.settings.recorded(kind)
    if "model" in recorded:  # The command takes one model, and not a list.
        return recorded | {"model": learners[0], "response": responses[0] if responses else None}
    return recorded | {
        "models": list(dict.fromkeys(learners)),
        "responses": list(dict.fromkeys(responses)),
    }


def store(
    folder: Folder,
    study: Study,
    results: Mapping[str, Content],
    report: Mapping[str, Content],
    figure_keys: Mapping[str, str],
    progress: Progress,
) -> list[str]:
    """Replace the study in a claimed folder.

    Args:
        folder: The folder, which the caller has claimed.
        study: The study that was computed.
        results: Its tables and other results, by path.
        report: Its report and figures, by path.
        figure_keys: For each file of a figure, by path, the key by which a later run can reuse it.
        progress: Where progress is shown.

    Returns:
        A sentence for each file that the user had edited, which says where that version now is.
    """
    kind = folder.kind()
    observed = study.observed
    inputs = stored_inputs(study)
    options = _recorded_options(study, kind)
    seed = study.settings.seed
    how_read = {"columns": list(observed.table), "notes": list(observed.notes)}

    with publishing.draft(folder) as draft:
        _write_files(draft, {**inputs, **results, **report}, progress, study.settings.threads)
        _record(draft, inputs, Origin("read", how_read, external_inputs=observed.checksums))
        _record(draft, results, Origin(kind, options, seed, draft.checksums(inputs)))
        of_report = Origin("report", options, seed, draft.checksums(results))
        for path in report:
            _record(draft, [path], replace(of_report, figure_key=figure_keys.get(path)))
        write_crate(draft)
        return _swap_in(folder, draft, study.input_files)


def copy_study(source: Folder, folder: Folder) -> list[str]:
    """Replace the study in a claimed folder with another folder's, records and all. Returns as `store`."""
    records = source.records()
    trials_record = records.get(TRIALS)
    files_read = trials_record.origin.external_inputs if trials_record else {}

    with publishing.draft(folder) as draft:
        for path in [MARKER, CRATE, *records, *map(record_path, records)]:
            (draft.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source.root / path, draft.root / path)
        return _swap_in(folder, draft, map(Path, files_read))


def _swap_in(folder: Folder, draft: Folder, input_files: Iterable[Path]) -> list[str]:
    refuse_to_lose_inputs(folder, draft, inputs_within(folder, input_files))
    edited = publishing.replace_study(folder, draft)
    return publishing.describe_set_aside(folder.root, edited)


def _record(draft: Folder, paths: Iterable[str], origin: Origin) -> None:
    """Give a provenance record to each of these files, which are already in the draft."""
    publishing.publish(draft, {path: draft.root / path for path in paths}, origin)


def _write_files(draft: Folder, files: Mapping[str, Content], progress: Progress, threads: int = 1) -> None:
    # Nearly all the time goes to the cells of the tables.
    cells = {path: content.size for path, content in files.items() if isinstance(content, pd.DataFrame)}
    all_cells = max(sum(cells.values()), 1)
    with progress.stage("Writing tables", len(cells)):
        for path, content in files.items():
            file = draft.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            with part_of_the_work(cells.get(path, 0) / all_cells):
                _write(content, file, threads)


def _write(content: Content, file: Path, threads: int) -> None:
    if isinstance(content, pd.DataFrame):
        write_table(content, file, threads=threads)
    elif isinstance(content, dict) and file.suffix == ".json":
        write_json(content, file)
    elif isinstance(content, dict):
        write_settings(content, file)
    elif isinstance(content, str):
        file.write_bytes(content.encode())  # As bytes, so that a model's line endings stay as they were.
    elif isinstance(content, bytes):
        file.write_bytes(content)
    else:
        content.to_netcdf(file, engine="h5netcdf")

"""Where one file came from: on one screen, job by job, or whole."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ghbf.results.folder import Folder, Record, digest

WIDTH = 110
_BOOKKEEPING = {
    *(
        "fits",
        "chunks",
        "kept",
        "own_code",
        "datasets",
        "count",
        "first",
        "last",
        "device",
        "text",
        "about",
        "notes",
    ),
    *(
        "name",
        "title",
        "drawn",
        "own_task",
        "points",
        "ours",
        "sweeps",
        "learner",
        "task",
        "extends",
        "analyses",
        "variations",
    ),
}
_MAIN_PACKAGES = ("python", "jax", "numpy", "scipy", "pandas", "matplotlib", "snakemake")


def ancestry(folder: Folder, path: str) -> dict[str, Record | None]:
    """A file and all that it was made from, nearest first. A file with no readable record has None."""
    found, pending = {}, [path]
    for one in pending:
        if one not in found:
            found[one] = record = folder.record(one)
            pending += record.origin.inputs if record else ()
    return found


def flatten(value: Any, key: str = "") -> dict[str, Any]:
    """Nested mappings by dotted key."""
    if not (isinstance(value, Mapping) and value):
        return {key: value} if key else {}
    return {
        k: v for name, inner in value.items() for k, v in flatten(inner, f"{key}.{name}".lstrip(".")).items()
    }


def brief(value: Any, most: int = 40) -> str:
    text = (
        f"{value:.6g}"
        if isinstance(value, float)
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )
    return text if len(text) <= most else text[: most - 1] + "…"


def _job(record: Record) -> str:
    return digest([record.origin.rule, record.origin.config, record.origin.inputs, record.origin.wildcards])


def _settings(records: Sequence[Record]) -> str:
    """What some jobs of one rule were told. Where they differ, the values stand between bars."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for record in records:
        config = {key: value for key, value in record.origin.config.items() if key not in _BOOKKEEPING}
        config |= {
            key: ",".join(config[key])
            for key in ("models", "responses", "compare", "columns")
            if key in config
        }
        for name, prior in config.pop("priors", {}).items():
            if "values" in prior:
                config[name] = f"one of {brief(prior['values'])}"
            elif "mean" in prior:
                config[name] = f"N({brief(prior['mean'], 9)}, {brief(prior['variance'], 9)})"
            elif any("mean" in other.origin.config["priors"].get(name, ()) for other in records):
                config[name] = f"fixed at {brief(prior['fixed'])}"
        if not config.get("update", {"name": True})["name"]:
            del config["update"]
        for key, value in flatten(config).items():
            if value not in ("", None, {}):
                values[
                    key.removeprefix("parameters.").replace("update.name", "update").removeprefix("update.")
                ][brief(value)] = None
    return "; ".join(
        f"{key} {' | '.join(seen) if len(seen) <= 3 else f'({len(seen)} values)'}"
        for key, seen in values.items()
    )


def _groups(records: Sequence[Record]) -> Iterator[str]:
    """A line for each rule's jobs: for fits one a learner, and for datasets one a way of drawing them."""
    groups: dict[tuple, list[Record]] = defaultdict(list)
    for record in {_job(record): record for record in records}.values():
        config = record.origin.config
        drawn = [config["outcomes"], record.origin.seed, digest(config["task"])] if "first" in config else []
        groups[record.origin.rule, config.get("learner"), *drawn].append(record)
    for (rule, learner, *drawn), jobs in groups.items():
        outside = {path for job in jobs for path in job.origin.external_inputs}
        files = (
            f"; {len(outside):,} outside file{'s' * (len(outside) > 1)}, such as {min(outside)}"
            if outside
            else ""
        )
        if drawn:
            count = len(
                {n for job in jobs for n in range(job.origin.config["first"], job.origin.config["last"] + 1)}
            )
            task = jobs[0].origin.config["task"]
            blocks = f"{len(task['probabilities'][0])} blocks of {brief(task['block_length'])}"
            process = "generative" if "generative" in task else "drift"
            shape = (
                f"{process} {brief(task[process], 90)}"
                if task[process]
                else f"{len(task['probabilities'])} arms, {blocks}"
            )
            source = "the authors' own" if drawn[0] == "archive" else f"seed {drawn[1]}, {drawn[0]}"
            yield f"rule {rule}: {count:,} datasets, {source}, {shape}{files}"
        else:
            what = (
                f"rule {rule}{f' of {learner}' if learner else ''}, {len(jobs):,} job{'s' * (len(jobs) > 1)}"
            )
            yield f"{what}{files}: {_settings(jobs)}".rstrip(": ")


def code_in_words(code: Mapping[str, Any]) -> str:
    state = {True: ", modified", False: ", unmodified", None: ""}[code["modified"]]
    return f"ghbf {code['version']}, commit {(code['commit'] or 'unknown')[:12]}{state}"


def summary(found: Mapping[str, Record | None], remake: str) -> list[str]:
    """The first file of an ancestry, in about a screen."""
    (path, own), *_ = found.items()
    records = [record for record in found.values() if record]
    assert own
    parts = {
        "Made by": [f"rule {own.origin.rule}, at {own.created}, on {own.origin.device}, {own.platform}"],
        "Settings": [_settings([own]) or "none of its own"],
        "From": [*_groups(records[1:]), *own.origin.external_inputs][:20] or ["no other file"],
        "No record": [one for one, record in found.items() if not record][:5],
        "Code": list(dict.fromkeys(code_in_words(record.code) for record in records)),
        "Versions": list(
            dict.fromkeys(", ".join(f"{k} {r.packages.get(k)}" for k in _MAIN_PACKAGES) for r in records)
        ),
    }
    lines = [f"{path}, sha256 {own.sha256}"]
    for label, entries in parts.items():
        for index, entry in enumerate(entries):
            first = f"{label if not index else '':10}"
            lines += textwrap.wrap(
                entry, WIDTH, initial_indent=first, subsequent_indent=" " * 12, max_lines=3, placeholder=" …"
            )
    return [*lines, f"{'Remake':10}{remake}"]


def tree(found: Mapping[str, Record | None], depth: int) -> Iterator[str]:
    """The jobs behind the first file, to so many steps back, each with its files and all its settings."""
    shown: set[str] = set()

    def grow(paths: list[str], level: int) -> Iterator[str]:
        record, indent = found[paths[0]], "    " * level
        if record is None or _job(record) in shown:
            yield f"{indent}{', '.join(paths)} ({'see above' if record else 'no readable record'})"
            return
        shown.add(_job(record))
        origin = record.origin
        yield f"{indent}{', '.join(paths)}"
        yield f"{indent}  rule {origin.rule}, at {record.created}, {code_in_words(record.code)}"
        yield f"{indent}  settings {json.dumps(origin.config, ensure_ascii=False)}"
        yield from (
            f"{indent}  outside file {path}, sha256 {sha256}"
            for path, sha256 in origin.external_inputs.items()
        )
        jobs = defaultdict(list)
        for source in origin.inputs if level < depth else ():
            jobs[_job(made) if (made := found[source]) else source].append(source)
        for sources in jobs.values():
            yield from grow(sources, level + 1)

    return grow([next(iter(found))], 0)

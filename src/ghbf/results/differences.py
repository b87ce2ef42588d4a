"""How two results folders differ: in settings, code and versions, and in what those did to the results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from ghbf.base.settings import read_settings
from ghbf.errors import InputError
from ghbf.results.audit import find_problems
from ghbf.results.folder import Folder, Record
from ghbf.results.lineage import brief, code_in_words
from ghbf.results.tables import read_table

MOST_LINES = 40
TOLERANCE = 1e-6
_ABSENT = "(none)"
_HEADLINE = [
    *(
        "model_1",
        "model_2",
        "n_datasets",
        "n_failed",
        "n_trials",
        "mean_regret_1",
        "mean_regret_2",
        "mean_ln_bf",
    ),
    *("n_bf_over_100", "n_bf_bic_over_100", "n_bf_bic_under_001"),
]
_BRIEFLY = ["n_failed", "mean_regret_1", "mean_regret_2", "mean_ln_bf"]
_MODEL = ["model", "response"]
_TABLES = {
    "run": [
        ("Headline numbers", "summary.csv", ["analysis"], _HEADLINE),
        ("Claims", "claims.csv", ["analysis", "claim"], ["verdict", "value"]),
        ("Variations", "robustness_details.csv", ["analysis"], _BRIEFLY),
    ],
    "fit": [
        (
            "The group",
            "group.csv",
            _MODEL,
            ["rank", "n_subjects", "summed_log_evidence", "frequency", "protected_exceedance"],
        ),
        ("Median estimates", "parameters.csv", [*_MODEL, "parameter"], ["estimate"]),
    ],
    "recover": [
        ("Parameters", "recovery.csv", [*_MODEL, "parameter"], ["verdict", "correlation_xi", "coverage"]),
        ("Models", "confusion.csv", ["simulated", "fitted"], ["share_best"]),
    ],
}


def _changes(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """A section that one side lacks altogether is named once."""
    lines = []
    for key in dict.fromkeys([*one, *other]):
        old, new = one.get(key), other.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            lines += [f"{key}.{line}" for line in _changes(old, new)]
        elif old != new:
            shown = [_ABSENT if x is None else brief(x, 60) for x in (old, new)]
            lines.append(
                f"{key}: {shown[0]} → {shown[1]}" + " (they differ further on)" * (shown[0] == shown[1])
            )
    return lines


def _settings(folder: Folder, records: Mapping[str, Record]) -> dict[str, Any]:
    """As recorded, so that an edit which has not been run does not count."""
    own = {
        path: record.sha256[:12]
        for path, record in records.items()
        if path.startswith("inputs/") and not path.endswith(".yaml")
    }
    if stored := records.get("config.yaml"):
        archive = any(record.origin.external_inputs for record in records.values())
        return stored.origin.config | own | {"datasets": "the authors' archive" if archive else "generated"}
    priors = {
        name: read_settings(folder.root / path)
        for name in ("priors", "population")
        if (path := f"inputs/{name}.yaml") in records and (folder.root / path).exists()
    }
    config = records["report.html"].origin.config if "report.html" in records else {}
    notes = records["inputs/trials.csv"].origin.config["notes"] if "inputs/trials.csv" in records else [None]
    return config | priors | own | {"trials": notes[0]}


def _software(records: Mapping[str, Record]) -> dict[str, Any]:
    def every(values: Any) -> str:
        return " and ".join(sorted(set(map(str, values))))

    made = records.values()
    names = dict.fromkeys(name for record in made for name in record.packages)
    return {
        "code": every(code_in_words(r.code) for r in made),
        "platform": every(r.platform for r in made),
    } | {name: every(record.packages.get(name) for record in made) for name in names}


def _changed_steps(one: Mapping[str, Record], other: Mapping[str, Record]) -> list[str]:
    """A fingerprint covers settings and code, so with equal settings it shows edits that no commit does."""
    pairs = ((one[path].origin, other[path].origin) for path in one.keys() & other.keys())
    rules = sorted({a.rule for a, b in pairs if a.config == b.config and a.fingerprint != b.fingerprint})
    return [f"other code ran in the rules: {', '.join(rules)}"] if rules else []


def _rows(folder: Folder, file: str, keys: Sequence[str], columns: Sequence[str]) -> dict[str, dict] | None:
    if not (folder.root / file).is_file():
        return None
    table = read_table(folder.root / file)
    if file == "robustness_details.csv":
        table = table[table["variation"]]
    if file == "parameters.csv":
        table = (
            table.dropna(subset="lower").groupby(list(keys), sort=False, as_index=False)["estimate"].median()
        )
    return {
        " ".join(str(row[key]) for key in keys): {c: row[c] for c in columns if c in row}
        for row in table.to_dict("records")
    }


def _cell(old: Any, new: Any) -> str | None:
    """None if they agree."""
    if isinstance(old, str) or isinstance(new, str):
        return None if old == new else f"{old} → {new}"
    if pd.isna(old) or pd.isna(new):
        return (
            None
            if pd.isna(old) == pd.isna(new)
            else " → ".join("undefined" if pd.isna(x) else f"{x:.5g}" for x in (old, new))
        )
    return (
        None if abs(new - old) <= TOLERANCE * (1 + abs(old)) else f"{old:.5g} → {new:.5g} ({new - old:+.3g})"
    )


def _table_changes(one: dict[str, dict] | None, other: dict[str, dict] | None) -> list[str]:
    if one is None or other is None:
        return [f"only {'A' if other is None else 'B'} has this table"]
    lines, same = [], []
    for name in dict.fromkeys([*one, *other]):
        if name not in one or name not in other:
            lines.append(f"{name}: only in {'A' if name in one else 'B'}")
        elif moved := {
            c: said for c in one[name] if c in other[name] and (said := _cell(one[name][c], other[name][c]))
        }:
            kept = (
                [f"still {one[name]['verdict']}"] if "verdict" in one[name] and "verdict" not in moved else []
            )
            lines.append(
                f"{name}: " + "; ".join([*kept, *(f"{column} {said}" for column, said in moved.items())])
            )
        else:
            same.append(name)
    return lines + [f"unchanged: {', '.join(same) if len(same) <= 3 else f'the other {len(same)}'}"] * bool(
        lines and same
    )


def differences(one: Folder, other: Folder) -> Iterator[tuple[str, list[str]]]:
    """Each topic with its lines, which are none where the folders agree."""
    if one.kind() != other.kind():
        raise InputError(
            f"One folder is from 'ghbf {one.kind()}' and one from 'ghbf {other.kind()}'. Give two of a kind."
        )
    for name, folder in (("A", one), ("B", other)):
        if problems := find_problems(folder):
            yield (
                "Warning",
                [f"{name} fails its audit on {len(problems):,} files, such as {next(iter(problems))}"],
            )
    old, new = one.records(), other.records()
    settings = _changes(_settings(one, old), _settings(other, new))
    yield (
        "Settings and inputs",
        settings[:MOST_LINES] + [f"and {len(settings) - MOST_LINES:,} more"] * (len(settings) > MOST_LINES),
    )
    yield "Code and versions", _changes(_software(old), _software(new)) + _changed_steps(old, new)
    tables = list(_TABLES[one.kind()])
    for path in sorted(
        path for path in old.keys() | new.keys() if path.startswith("sweeps/") and path.count("/") == 1
    ):
        points = (old.get(path) or new[path]).origin.config["points"]
        tables.append(
            (f"Sweep {path.removeprefix('sweeps/').removesuffix('.csv')}", path, list(points[0]), _BRIEFLY)
        )
    for title, file, keys, columns in tables:
        try:
            rows = [_rows(folder, file, keys, columns) for folder in (one, other)]
        except (KeyError, ValueError):
            yield title, [f"{file} has other columns in the two, or is damaged"]
        else:
            if rows != [None, None]:
                yield title, _table_changes(*rows)

"""Provenance records: for each result, a JSON file that says what made it and from what.

The record of `fits.csv` is `provenance/fits.csv.json`. Throughout, `root` is a results folder and `path` is a
file's path within it.
"""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from ghbf.results.files import delete, read_json, write_json

PROVENANCE = "provenance"
"""The subfolder that holds the records."""
MARKER = "ghbf.json"
"""The file that marks a results folder, with its format version and the command that made it."""
CRATE = "ro-crate-metadata.json"
"""The description of the whole folder. It is written last, so an unfinished run lacks it."""


@dataclass(frozen=True)
class Origin:
    """The job that made some files: its rule, its settings and its inputs."""

    rule: str
    """The Snakemake rule in a replication. In a study it is 'read', the command's name, or 'report'."""
    config: dict[str, Any]
    """The settings that the job was given, as JSON."""
    seed: int | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    """The checksums of the files that the job read, by path within the folder."""
    external_inputs: dict[str, str] = field(default_factory=dict)
    """The checksums of the files that the job read from outside the folder."""
    device: str = "cpu"
    fingerprint: str = ""
    """A digest of a workflow job's settings and code."""
    wildcards: dict[str, str] | None = None
    """The values of the rule's wildcards. Records of format 1 lack them."""
    log: str | None = None
    """The job's log file, as a path within the folder."""
    figure_key: str | None = None
    """For a study's figure, a digest of its data and code, by which it is reused and not drawn again."""


@dataclass(frozen=True)
class Record:
    """The provenance of one file."""

    sha256: str
    origin: Origin
    created: str
    """The time in UTC, in ISO 8601."""
    code: dict[str, Any]
    """The `version` of ghbf, its `commit`, and whether the checkout was `modified`."""
    packages: dict[str, str]
    """The versions of Python and of ghbf's dependencies, by name."""
    platform: str


def record_path(path: str) -> str:
    """The path of a file's record.

    >>> record_path("inputs/trials.csv")
    'provenance/inputs/trials.csv.json'
    """
    return f"{PROVENANCE}/{path}.json"


def write_record(root: Path, path: str, record: Record) -> None:
    write_json(asdict(record), root / record_path(path))


def read_record(root: Path, path: str) -> Record | None:
    """A file's record, or None if the record is absent or unreadable."""
    stored = read_json(root / record_path(path))
    try:
        record_fields = _known_fields(Record, stored)
        record_fields["origin"] = Origin(**_known_fields(Origin, stored["origin"]))
        return Record(**record_fields)
    except (KeyError, TypeError):
        return None


def _known_fields(kind: type, stored: dict[str, Any]) -> dict[str, Any]:
    """The stored fields that a dataclass declares. A later release may add others to the same format."""
    return {known.name: stored[known.name] for known in fields(kind) if known.name in stored}


def read_records(root: Path) -> dict[str, Record]:
    """Every readable record, by its file's path. Anything else under provenance/ is left alone."""
    home = root / PROVENANCE
    paths = [file.relative_to(home).as_posix().removesuffix(".json") for file in home.rglob("*.json")]
    records = {}
    for path in sorted(paths):
        record = read_record(root, path)
        if record is not None:
            records[path] = record
    return records


def delete_with_record(root: Path, path: str) -> None:
    """Delete a file and its record. The file goes first, so that it is never without a record."""
    delete(root / path, root)
    delete(root / record_path(path), root)

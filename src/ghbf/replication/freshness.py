"""What the provenance records say is out of date.

Snakemake reruns a job whose `params` or inputs changed. It cannot know that a file was altered by hand, that
a clock lied, or anything of a folder that came without its own metadata. The records can.
"""

from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Any

from ghbf.replication.slices import Slices
from ghbf.replication.sources import code_digest
from ghbf.results.folder import Folder, Origin, digest

MOST_NAMED = 30


def fingerprint(step: str, settings: dict[str, Any]) -> str:
    return digest([settings, code_digest(step, settings)])


def _still_asked_for(origin: Origin, slices: Slices) -> bool:
    if origin.wildcards is None:
        return False
    try:
        return origin.fingerprint == fingerprint(origin.rule, getattr(slices, origin.rule)(origin.wildcards))
    except (KeyError, AttributeError):
        return False


def outdated(folder: Folder, slices: Slices) -> set[str]:
    """The recorded files that are not what this config and code would make from what the folder now holds."""
    records = folder.records()
    actual = folder.checksums(records)

    @cache
    def fresh(path: str) -> bool:
        record = records[path]
        return (
            actual.get(path) == record.sha256
            and _still_asked_for(record.origin, slices)
            and all(
                actual.get(source) == sha256 and fresh(source)
                for source, sha256 in record.origin.inputs.items()
            )
        )

    return {path for path in records if not fresh(path)}


def in_words(paths: Collection[str]) -> str:
    """Such as 'report.html, corrected/ (21 files)'."""
    tops = Counter("".join(path.partition("/")[:2]) for path in sorted(paths))
    alone = {"".join(path.partition("/")[:2]): path for path in paths}
    names = [alone[top] if count == 1 else f"{top} ({count:,} files)" for top, count in tops.items()]
    return ", ".join(names[:MOST_NAMED]) + (
        f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    )

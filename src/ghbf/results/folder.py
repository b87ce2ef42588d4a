"""A results folder: its format version, its lock, and a record for every file in it."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ghbf.errors import InputError
from ghbf.results.environment import environment

FORMAT_VERSION = 1
MARKER = "ghbf.json"
CRATE = "ro-crate-metadata.json"


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(value: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def write_json(value: Any, path: Path) -> None:
    """Write whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(value, indent=1) + "\n")
    partial.replace(path)


@dataclass(frozen=True)
class Origin:
    """What made some files, and from what."""

    rule: str
    config: dict[str, Any]
    seed: int | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    """Checksums by path within the folder."""
    external_inputs: dict[str, str] = field(default_factory=dict)
    """Checksums of files outside it."""
    device: str = "cpu"
    fingerprint: str = ""
    """A digest of the settings, code and ancestors of a workflow job. A new one means a stale result."""


@dataclass(frozen=True)
class Record:
    sha256: str
    origin: Origin
    created: str
    code: dict[str, Any]
    packages: dict[str, str]
    platform: str


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.scratch = self.root / ".scratch"
        self._lock = FileLock(self.root / ".lock")

    def kind(self) -> str:
        """The command that made this folder: 'run', 'fit' or 'recover'."""
        try:
            marker = json.loads((self.root / MARKER).read_text())
            newer, kind = marker["format_version"] > FORMAT_VERSION, marker["kind"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.root} is not a ghbf results folder: it has no readable {MARKER}."
            ) from None
        if newer:
            raise InputError(
                f"{self.root} has format version {marker['format_version']}. Upgrade ghbf to open it."
            )
        return kind

    def claim(self, kind: str) -> None:
        """Create the folder, or reopen one of this kind, and lock it until the process ends."""
        try:
            if (self.root / MARKER).exists():
                if self.kind() != kind:
                    raise InputError(
                        f"{self.root} holds results of 'ghbf {self.kind()}'. Choose another --out."
                    )
            elif any(path.name != "README.md" and path.name[0] != "." for path in self.root.glob("*")):
                raise InputError(
                    f"{self.root} holds files that ghbf did not write. Give --out a new or empty folder."
                )
            self.root.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is working in {self.root}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.root}: {error.strerror}. Choose another --out."
            ) from None
        if not (self.root / MARKER).exists():
            write_json({"format_version": FORMAT_VERSION, "kind": kind}, self.root / MARKER)
        for lock in self.scratch.glob("*.lock"):
            with FileLock(lock):  # A job that outlived a killed run finishes before this run looks around.
                pass

    @contextmanager
    def claimed(self, kind: str) -> Iterator["Folder"]:
        self.claim(kind)
        try:
            yield self
        finally:
            self._lock.release()

    @contextmanager
    def workspace(self, name: str) -> Iterator[Path]:
        """An empty folder in which one job writes its files until they are whole."""
        space = self.scratch / digest(name)[:16]
        with FileLock(space.with_suffix(".lock")):
            shutil.rmtree(space, ignore_errors=True)
            space.mkdir(parents=True)
            yield space
            shutil.rmtree(space)

    def publish(self, files: Mapping[str, Path], origin: Origin) -> None:
        """Move finished files to their paths in the folder. Records go first, so no file lacks one."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        for path, finished in files.items():
            write_json(
                asdict(Record(checksum(finished), origin, created, **environment())), self.record_file(path)
            )
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            finished.replace(self.root / path)

    def record_file(self, path: str) -> Path:
        return self.root / "provenance" / f"{path}.json"

    def recorded(self) -> list[str]:
        """The path of every file that has a record."""
        records = self.root / "provenance"
        return sorted(
            file.relative_to(records).as_posix().removesuffix(".json") for file in records.rglob("*.json")
        )

    def record(self, path: str) -> Record | None:
        """A file's record; None if it is absent or unreadable."""
        try:
            fields = json.loads(self.record_file(path).read_text())
            return Record(**fields | {"origin": Origin(**fields["origin"])})
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def checksums(self, paths: Iterable[str]) -> dict[str, str]:
        """The checksums of those of the files that exist."""
        return {path: checksum(self.root / path) for path in paths if (self.root / path).is_file()}

    def discard(self, paths: Iterable[str]) -> None:
        """Remove files, their records, and the folders that this leaves empty."""
        for path in paths:
            for file in (self.root / path, self.record_file(path)):
                file.unlink(missing_ok=True)
                for parent in file.parents:
                    if parent == self.root or not parent.is_dir() or any(parent.iterdir()):
                        break
                    parent.rmdir()

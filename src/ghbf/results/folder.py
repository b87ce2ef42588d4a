"""A results folder: its format version, its lock, and a record for every file in it."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ghbf.errors import InputError
from ghbf.results.environment import environment

FORMAT_VERSION = 2
MARKER = "ghbf.json"
CRATE = "ro-crate-metadata.json"


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(value: Any) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def read_json(path: Path) -> Any:
    """What a file holds, or None if it is absent or is not JSON."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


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
    """A digest of a workflow job's settings and code."""
    wildcards: dict[str, str] | None = None
    """Which job of the rule it was. Format 1 lacks them."""
    log: str | None = None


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
        self.scratch = self.root / ".ghbf-scratch"
        self._lock = FileLock(self.root / ".lock")

    def _marker(self) -> tuple[int, str]:
        match read_json(self.root / MARKER):
            case {"format_version": int(version), "kind": str(kind)} if version <= FORMAT_VERSION:
                return version, kind
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise InputError(f"{self.root} has format version {version}. Upgrade ghbf to open it.")
        raise InputError(f"{self.root} is not a ghbf results folder: it has no readable {MARKER}.")

    def version(self) -> int:
        return self._marker()[0]

    def kind(self) -> str:
        """The command that made this folder: 'run', 'fit' or 'recover'."""
        return self._marker()[1]

    def check(self, kind: str) -> None:
        """Refuse a folder that is neither new nor of this kind. Nothing is written."""
        # Snakemake makes a job's folders before the job can mark ours, so only files count, and come first.
        tops = (path for path in self.root.glob("[!.]*") if path.name != "README.md")
        occupied = any(not file.is_dir() for top in tops for file in chain([top], top.rglob("*")))
        if os.path.exists(self.root / MARKER):  # noqa: PTH110  (Path.exists raises where access is denied)
            if self.kind() != kind:
                raise InputError(f"{self.root} holds results of 'ghbf {self.kind()}'. Choose another --out.")
        elif occupied:
            raise InputError(
                f"{self.root} holds files that ghbf did not write. Give --out a new or empty folder."
            )

    def mark(self, kind: str) -> None:
        """Say that the folder is now in the current format."""
        write_json({"format_version": FORMAT_VERSION, "kind": kind}, self.root / MARKER)

    def _acquire(self) -> None:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is working in {self.root}. Wait for it, or choose another --out."
            ) from None

    def check_idle(self) -> None:
        with self.writing():
            if Path(self._lock.lock_file).exists():
                self._acquire()
                self._lock.release()

    def claim(self, kind: str) -> None:
        """Create the folder, or reopen one of this kind, and lock it until `release` or the process's end."""
        self.check(kind)
        with self.writing():
            self.root.mkdir(parents=True, exist_ok=True)
            self._acquire()
            if not (self.root / MARKER).exists():
                self.mark(kind)

    def release(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._lock.release()

    @contextmanager
    def claimed(self, kind: str) -> Iterator["Folder"]:
        self.claim(kind)
        try:
            yield self
        finally:
            self.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {error.filename2 or error.filename or self.root}: {error.strerror}. "
                "Correct that, or choose another --out."
            ) from None

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty folder in which one job writes its files until they are whole."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.scratch) as space:
            yield Path(space)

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

    def records(self) -> dict[str, Record]:
        """Every readable record, by its file's path. Anything else under provenance/ is not ours to touch."""
        home = self.root / "provenance"
        paths = sorted(
            file.relative_to(home).as_posix().removesuffix(".json") for file in home.rglob("*.json")
        )
        return {path: record for path in paths if (record := self.record(path))}

    def record(self, path: str) -> Record | None:
        """A file's record; None if it is absent or unreadable."""
        with suppress(KeyError, TypeError):
            fields = read_json(self.record_file(path))
            return Record(**fields | {"origin": Origin(**fields["origin"])})
        return None

    def unrecorded(self) -> list[str]:
        """Visible files with no readable record. They are no fault, and nothing vouches for them."""
        known = {*self.records(), MARKER, CRATE, "README.md"}
        tops = [path for path in self.root.glob("[!.]*") if path.name not in ("provenance", "logs")]
        files = (file for top in tops for file in [top, *top.rglob("[!.]*")] if file.is_file())
        return sorted({file.relative_to(self.root).as_posix() for file in files} - known)

    def protect(self, paths: Iterable[str]) -> None:
        """Refuse to go on if writing these paths would replace a file that ghbf did not write."""
        for path in paths:
            if (self.root / path).exists() and not self.record_file(path).exists():
                raise InputError(
                    f"{self.root / path} has no record, so ghbf will not replace it. Move it away."
                )

    def replace_with(self, new: "Folder") -> None:
        """Swap every recorded file for those of a finished folder in a workspace: all of them, or none."""

        def own(folder: Folder) -> list[str]:
            paths = [path for result in folder.records() for path in (result, f"provenance/{result}.json")]
            return [path for path in (CRATE, *paths) if (folder.root / path).exists()]

        self.protect(new.records())
        old, kept, done = list(self.records()), new.root / ".replaced", []
        moves = [(self.root / path, kept / path) for path in own(self)]
        moves += [(new.root / path, self.root / path) for path in (*reversed(own(new)), MARKER)]
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
                done.append((source, target))
        except BaseException:
            for source, target in reversed(done):
                target.replace(source)
            raise
        self.discard(path for path in old if not self.record_file(path).exists())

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

"""Finished results, stored in a results folder so that nothing is computed twice.

An entry is the file `.ghbf-fits/KEY/NAME.zip`. Its key is a hash of the settings and code that the result
depends on (see `keys.py`). Its name tells apart the results under one key, such as batches of subjects.
"""

import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

from ghbf.base.whole_files import draft_of
from ghbf.jobs.cache_file import is_intact, read_result, write_result

Result = TypeVar("Result")

FOLDER = ".ghbf-fits"


def entry_path(key: str, name: str) -> str:
    """Where an entry is stored within a results folder."""
    return f"{FOLDER}/{key}/{name}.zip"


class Cache:
    """Results by key and name. A result is a dataclass of tables, arrays and plain values.

    Several threads and processes may share one folder. With no folder, results are only held in memory.
    """

    def __init__(self, root: Path | None = None) -> None:
        self.root = root
        self._in_memory: dict[tuple[str, str], Any] = {}

    def put(self, key: str, name: str, result: object) -> None:
        """Store a result. Its file appears whole or not at all."""
        self._in_memory[key, name] = result
        if self.root is None:
            return
        path = self.root / entry_path(key, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(path) as draft:
            write_result(result, draft)

    def get(self, key: str, name: str, result_type: type[Result]) -> Result | None:
        """A stored result, or None if there is none. A damaged file is removed, to be computed again."""
        if (key, name) in self._in_memory:
            return self._in_memory[key, name]
        if self.root is None:
            return None
        path = self.root / entry_path(key, name)
        if not path.is_file():
            return None
        if not is_intact(path):
            path.unlink(missing_ok=True)
            return None
        result = read_result(path, result_type)
        self._in_memory[key, name] = result
        return result

    def names(self, key: str) -> list[str]:
        """The names of the entries under a key, including those that other processes have just stored."""
        names = {name for stored_key, name in list(self._in_memory) if stored_key == key}
        if self.root is not None:
            names |= {path.stem for path in (self.root / FOLDER / key).glob("*.zip")}
        return sorted(names)

    def save_only(self, keys: Collection[str], root: Path) -> None:
        """Leave the entries of these keys, and no others, in the results folder `root`."""
        if root != self.root:
            destination = Cache(root)
            for (key, name), result in self._in_memory.items():
                if key in keys:
                    destination.put(key, name, result)
        for folder in (root / FOLDER).glob("*"):
            if folder.name not in keys:
                shutil.rmtree(folder, ignore_errors=True)

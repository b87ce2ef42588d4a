"""Knowing that a process runs the package's code as it is on disk, and no code of a user's.

Only such a process may share its traced programs with later ones. A script or a notebook is never such a
process, because it may have changed any function, or imported the package before a file was edited.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from ghbf.base.locations import PACKAGE

_fingerprint_at_start: str | None = None
_has_run_users_code = False


@contextmanager
def trusting_the_files() -> Iterator[None]:
    """The caller promises that this process has just started, and has changed nothing in the package."""
    global _fingerprint_at_start
    _fingerprint_at_start = _fingerprint_of_files()
    try:
        yield
    finally:
        _fingerprint_at_start = None


def note_users_code() -> None:
    """Record that a user's code is about to run. It could change anything in the process."""
    global _has_run_users_code
    _has_run_users_code = True


def fingerprint() -> str | None:
    """A hash that stands for all the code that is running, or None if that code is not known for certain."""
    if _fingerprint_at_start is None or _has_run_users_code:
        return None
    is_unedited = _fingerprint_of_files() == _fingerprint_at_start
    return _fingerprint_at_start if is_unedited else None


def _fingerprint_of_files() -> str | None:
    """Times are used and not contents, since they also show an edit that was made and then undone."""
    sha256 = hashlib.sha256()
    for file in sorted(PACKAGE.rglob("*.py")):
        try:
            status = file.stat()
        except FileNotFoundError:  # An editor is replacing it, or has left a link to nothing as its lock.
            return None
        sha256.update(repr((file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return sha256.hexdigest()

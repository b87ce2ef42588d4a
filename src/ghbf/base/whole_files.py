"""Writing a file so that it appears whole or not at all, even if the process is killed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(file: Path) -> Iterator[Path]:
    """Give a path to write to, which replaces `file` in one step if the block ends without an error.

    The file's folder must exist. Each caller gets its own draft, so several may write one file at once.
    """
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".ghbf-") as scratch:
        draft = Path(scratch, file.name)
        yield draft
        draft.replace(file)

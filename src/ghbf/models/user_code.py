"""Loading a user's learner or response, and saying where its code went wrong."""

import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import jax

from ghbf.base.settings import read_small
from ghbf.errors import InputError
from ghbf.models.learner import Source

_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")
_NOT_TRACEABLE = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)


@contextmanager
def blaming(sources: Sequence[Source]) -> Iterator[None]:
    """Turn whatever this code raises into a message with its file, line and cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        places = [source.place for source in sources]
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in places]
        if isinstance(error, InputError) and not frames:
            raise
        where = " or ".join(places)
        if frames:
            where = f"{frames[-1].filename}, line {frames[-1].lineno}"
        cause = str(error).strip().split("\n")[0][:300]
        if not isinstance(error, InputError):
            cause = f"{type(error).__name__}: {cause}"
        if isinstance(error, _NOT_TRACEABLE):
            cause += " Use jax.numpy in place of numpy and math, and jnp.where in place of 'if'."
        raise InputError(f"{where}: {cause}") from error


def _checked(part: Any, name: str, source: Source) -> Any:
    if not _NAME.fullmatch(name):
        raise InputError(f"{source.place}: its name goes into tables, so use letters, digits, '_' and '-'.")
    return replace(part, name=name, source=source)


def from_file(kind: type, path: Path) -> Any:
    """The file's LEARNER or RESPONSE, named after it. An edited file is loaded afresh."""
    try:
        text = read_small(path).decode()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    return _executed(kind, Source(str(path), f"inputs/{path.name}", text))


@cache
def _executed(kind: type, source: Source) -> Any:
    """The text that runs is the text that is stored, and no bytecode is left beside the file."""
    name, constant = Path(source.file).stem, kind.__name__.upper()
    module = sys.modules[f"ghbf_user_{name}"] = ModuleType(f"ghbf_user_{name}")
    module.__file__ = source.place
    linecache.checkcache(source.place)
    with blaming([source]):
        exec(compile(source.text.encode(), source.place, "exec"), vars(module))
    if not isinstance(part := getattr(module, constant, None), kind):
        raise InputError(f"{source.place} must define {constant} = ghbf.{kind.__name__}(...).")
    return _checked(part, name, source)


@cache
def from_object(part: Any) -> Any:
    """An object has no file, so the source of its functions stands for it, where Python still has that."""
    if not part.name:
        raise InputError(f"Give your ghbf.{type(part).__name__} a name, as in name='my_rule'.")
    texts = [f"parameters = {part.parameters!r}\n"] if not callable(part.parameters) else []
    for function in filter(callable, vars(part).values()):
        with suppress(OSError, TypeError):
            texts.append(inspect.getsource(function))
    return _checked(
        part, part.name, Source(part.name, f"inputs/{part.name}.txt", "\n".join(dict.fromkeys(texts)))
    )

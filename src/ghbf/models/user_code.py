"""Loading a user's learner or response, and saying where its code went wrong.

These are the two parts of a model: the rule that learns, and the rule that acts. A user gives either as an
object, or as a Python file that defines LEARNER or RESPONSE. Below, `kind` is the class `Learner` or
`Response`, and `part` is an instance of one.
"""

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

from ghbf.base.running_code import note_users_code
from ghbf.base.settings import read_small
from ghbf.errors import InputError
from ghbf.models.learner import Source

_NAME_FOR_TABLES = re.compile(r"\w([\w .-]{0,62}\w)?")
_LONGEST_CAUSE = 300
_ERRORS_OF_TRACING = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)


def from_file(kind: type, path: Path) -> Any:
    """The file's LEARNER or RESPONSE, named after the file. An edited file is loaded afresh."""
    try:
        text = read_small(path).decode()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    return _execute(kind, Source(place=str(path), file=f"inputs/{path.name}", text=text))


@cache
def from_object(part: Any) -> Any:
    """A `Learner` or `Response` object, with a record of its code.

    An object has no file. The source of its functions stands in for one, where Python still has that.
    """
    if not part.name:
        raise InputError(f"Give your ghbf.{type(part).__name__} a name, as in name='my_rule'.")
    texts = []
    if not callable(part.parameters):
        texts.append(f"parameters = {part.parameters!r}\n")
    for function in filter(callable, vars(part).values()):
        with suppress(OSError, TypeError):
            texts.append(inspect.getsource(function))
    text = "\n".join(dict.fromkeys(texts))
    return _with_source(part, part.name, Source(place=part.name, file=f"inputs/{part.name}.txt", text=text))


@contextmanager
def blaming(sources: Sequence[Source]) -> Iterator[None]:
    """Turn whatever a user's code raises into an `InputError` with its file, line and cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        places = list(dict.fromkeys(source.place for source in sources))
        frames = traceback.extract_tb(error.__traceback__)
        users_frames = [frame for frame in frames if frame.filename in places]
        if users_frames:
            where = f"{users_frames[-1].filename}, line {users_frames[-1].lineno}"
        elif isinstance(error, InputError):
            raise  # ghbf's own checks have already named the file.
        else:
            where = " or ".join(places)
        raise InputError(f"{where}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    cause = str(error).strip().split("\n")[0][:_LONGEST_CAUSE]
    if not isinstance(error, InputError):
        cause = f"{type(error).__name__}: {cause}"
    if isinstance(error, _ERRORS_OF_TRACING):
        cause += " Use jax.numpy in place of numpy and math, and jnp.where in place of 'if'."
    return cause


@cache
def _execute(kind: type, source: Source) -> Any:
    """Run the file's text as a module.

    An import would read the file again and leave bytecode beside it. This way, the text that runs is the very
    text that the results store.
    """
    name = Path(source.file).stem
    module = ModuleType(f"ghbf_user_{name}")
    module.__file__ = source.place
    sys.modules[module.__name__] = module
    # Tracebacks would otherwise quote the lines of the file as it was before an edit.
    linecache.checkcache(source.place)
    note_users_code()
    with blaming([source]):
        exec(compile(source.text.encode(), source.place, "exec"), vars(module))

    constant = kind.__name__.upper()
    part = getattr(module, constant, None)
    if not isinstance(part, kind):
        raise InputError(f"{source.place} must define {constant} = ghbf.{kind.__name__}(...).")
    response = getattr(part, "response", None)
    if not isinstance(response, str | None) and response is not getattr(module, "RESPONSE", None):
        raise InputError(f"{source.place}: a learner's response must be a name, or the file's RESPONSE.")
    return _with_source(part, name, source)


def _with_source(part: Any, name: str, source: Source) -> Any:
    if not _NAME_FOR_TABLES.fullmatch(name):
        raise InputError(f"{source.place}: its name goes into tables, so use letters, digits, '_' and '-'.")
    return replace(part, name=name, source=source)

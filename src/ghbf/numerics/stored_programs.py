"""Keeping traced programs on disk, so that the next command need not trace them again.

Before JAX can find a function's compiled code in its cache, it must trace the function: run it on stand-ins
for its arguments, and record each operation. For a small study that takes as long as the fits. `jax.export`
turns the recorded program into bytes, which are kept here under a key that needs no tracing.

The key covers the function's code, the values that it encloses, the shapes of its arguments, the libraries'
versions, and JAX's environment variables. The function's globals are covered by a fingerprint of the
package's files. If `ghbf.base.running_code` has no such fingerprint, nothing is stored or loaded.
"""

import hashlib
import io
import marshal
import os
import pickle
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

import jax
import jaxlib
import numpy as np
import scipy
from jax import export

from ghbf.base import running_code
from ghbf.numerics.batches import compiled
from ghbf.numerics.compilation_cache import read_entry, takes_entries, write_entry

_VERSIONS = (sys.version, jax.__version__, jaxlib.__version__, np.__version__, scipy.__version__)
"""Of all that a built-in model calls while it is traced."""
_MARSHAL_FORMAT = 2
"""`marshal` turns Python's bytecode into bytes. In its newer formats, equal code can give different bytes."""


def allow_as_result(*named_tuples: type) -> None:
    """Let a stored program return these types. Plain tuples and dicts need no such call."""
    for named_tuple in named_tuples:
        name = f"{named_tuple.__module__}.{named_tuple.__name__}"
        export.register_namedtuple_serialization(named_tuple, serialized_name=name)


def stored(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function for `compiled`, so that a program from an earlier command can stand in for it."""

    def program(*arguments: Any) -> Any:
        if not takes_entries() or jax.config.values["jax_disable_jit"]:
            return function(*arguments)
        fingerprint = running_code.fingerprint()
        if fingerprint is None:
            return function(*arguments)

        key = _key(function, arguments, fingerprint)
        content = read_entry(key)
        if content is None:
            content = _export(function, arguments)
            if running_code.fingerprint() == fingerprint:  # Tracing may import a file that was just edited.
                write_entry(key, content)
        # A new program is read back from its bytes too, so that both cases lead to the same compiled code.
        return export.deserialize(bytearray(content)).call(*jax.tree.leaves(arguments))

    return program


def _export(function: Callable[..., Any], arguments: Any) -> bytes:
    """Trace the function, apart from the tracing of its caller. The program takes its arrays one by one."""
    arrays, structure = jax.tree.flatten(arguments)

    def on_arrays(*arrays: jax.Array) -> Any:
        return function(*jax.tree.unflatten(structure, arrays))

    exported = export.export(compiled(on_arrays), platforms=[_platform()])(*map(_stand_in, arrays))
    return bytes(exported.serialize())


def _stand_in(array: jax.Array) -> jax.ShapeDtypeStruct:
    """All that tracing sees of an array. A Python number has a weak type, which adapts to other operands."""
    return jax.ShapeDtypeStruct(array.shape, array.dtype, weak_type=array.weak_type)


def _key(function: Callable[..., Any], arguments: Any, fingerprint: str) -> str:
    arrays, structure = jax.tree.flatten(arguments)
    stand_ins = [_stand_in(array) for array in arrays]
    variables = sorted((name, value) for name, value in os.environ.items() if name.startswith("JAX_"))
    context = repr([fingerprint, _VERSIONS, variables, _platform(), structure, stand_ins])
    pickled = io.BytesIO()
    _DescribingPickler(pickled).dump((function, context))
    return "traced-" + hashlib.sha256(pickled.getvalue()).hexdigest()


class _DescribingPickler(pickle.Pickler):
    """Writes any function, even a nested one, as its bytecode and the values that it encloses.

    The result is only hashed, and cannot be loaded.
    """

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, FunctionType):
            return NotImplemented  # It is pickled in the usual way.
        bytecode = marshal.dumps(value.__code__, _MARSHAL_FORMAT)
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        state = (bytecode, enclosed, value.__defaults__, value.__kwdefaults__)
        return object, (), state  # In pickle's terms: a plain object, made with no arguments, in this state.


def _platform() -> str:
    """The kind of device that computes now, as `jax.export` names it."""
    device = jax.config.jax_default_device  # type: ignore[attr-defined]
    is_cpu = device is not None and device.platform == "cpu"
    return "cpu" if is_cpu else export.default_export_platform()

"""Padding arrays to a few standard sizes.

JAX compiles a function again for each new shape of its arguments, which takes seconds. So trials and datasets
are padded, and then dropping a few trials or adding a subject usually leaves the shapes as they were.
"""

import math
from typing import Any

import numpy as np

_SMALLEST_SIZE = 8
_SMALLEST_STEP = 64
_STEPS_TO_DOUBLE = 4


def standard_size(size: int) -> int:
    """The smallest standard size that holds so many.

    The sizes double up to 64, and then grow by 64. From 256 on, each is at most a quarter above the last.

    >>> [standard_size(size) for size in (3, 20, 113, 120, 129, 255, 1800)]
    [8, 32, 128, 128, 192, 256, 2048]
    """
    next_power_of_two = max(1 << (size - 1).bit_length(), _SMALLEST_SIZE)
    if size <= _SMALLEST_STEP:
        return next_power_of_two
    previous_power_of_two = next_power_of_two // 2
    step = max(previous_power_of_two // _STEPS_TO_DOUBLE, _SMALLEST_STEP)
    return math.ceil(size / step) * step


def padded_indices(size: int) -> np.ndarray:
    """The indices 0 to size − 1, with the last one repeated up to the standard size."""
    return np.minimum(np.arange(standard_size(size)), size - 1)


def padded(array: Any, axis: int) -> Any:
    """The array, with its last entry along this axis repeated up to the standard size.

    Unlike zeros, a repeated entry is sure to be valid input.
    """
    return array.take(padded_indices(array.shape[axis]), axis=axis)

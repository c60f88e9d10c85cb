"""A loop's arguments: what its machine code depends on, and how Numba's own functions pass them."""

import ctypes
from typing import Any, NamedTuple

import numpy as np


class Constant(int):
    """An argument that is compiled into the loop, such as a vector's width. Each new value compiles it again."""


class Kind(NamedTuple):
    """All about an argument that the machine code depends on."""

    dtype: np.dtype
    axes: int = 0
    """0 for a number."""
    is_contiguous: bool = True
    constant: int | None = None


def kind_of(argument: Any) -> Kind:
    if isinstance(argument, np.ndarray):
        return Kind(argument.dtype, argument.ndim, argument.flags.c_contiguous)
    if isinstance(argument, Constant):
        return Kind(np.dtype(int), constant=int(argument))
    return Kind(np.dtype(type(argument)))


def words_of(argument: Any) -> tuple[Any, ...]:
    """An array's first two words would point to its owners, which a loop that keeps nothing does not need."""
    if isinstance(argument, np.ndarray):
        return 0, 0, argument.size, argument.itemsize, argument.ctypes.data, *argument.shape, *argument.strides
    return (argument,)


def word_types(kind: Kind) -> list[Any]:
    if not kind.axes:
        return [np.ctypeslib.as_ctypes_type(kind.dtype)]
    pointer, size = ctypes.c_void_p, ctypes.c_ssize_t
    return [pointer, pointer, size, size, pointer, *[size] * 2 * kind.axes]

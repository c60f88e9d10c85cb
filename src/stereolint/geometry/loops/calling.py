"""Calling a loop's machine code, with its arguments laid out as Numba's own functions pass them."""

import ctypes
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from stereolint.core.stamps import digest

Function = TypeVar("Function", bound=Callable[..., Any])
helpers: list[Callable[..., Any]] = []
"""Those that the compiler has yet to learn of."""


class Constant(int):
    """An argument that is compiled into the loop, such as a vector's width. Each new value compiles it again."""


class Kind(NamedTuple):
    """All about an argument that the machine code depends on."""

    dtype: np.dtype
    axes: int = 0
    """0 for a number."""
    is_contiguous: bool = True
    constant: int | None = None


def compiled(loop: Callable[..., None]) -> Callable[..., None]:
    """Run a loop as machine code, which is made or loaded on the first call with each kind of arguments."""

    version = _version(Path(loop.__code__.co_filename))  # now, since the file may be replaced while we run

    @wraps(loop)
    def call(*arguments: Any) -> None:
        entry = _entry(loop, version, tuple(map(_kind, arguments)))
        result, exception = ctypes.c_void_p(), ctypes.c_void_p()
        words = [word for argument in arguments for word in _words(argument)]
        # The status is 0 or negative after a plain return.
        if entry(ctypes.addressof(result), ctypes.addressof(exception), *words) > 0:
            raise RuntimeError(f"the compiled loop {loop.__name__} raised an exception")

    return call


def helper(function: Function) -> Function:
    """Let compiled loops call a function, at no cost for the call."""
    helpers.append(function)
    return function


def _kind(argument: Any) -> Kind:
    if isinstance(argument, np.ndarray):
        return Kind(argument.dtype, argument.ndim, argument.flags.c_contiguous)
    if isinstance(argument, Constant):
        return Kind(np.dtype(int), constant=int(argument))
    return Kind(np.dtype(type(argument)))


def _words(argument: Any) -> tuple[Any, ...]:
    """An array's first two words would point to its owners, which a loop that keeps nothing does not need."""
    if isinstance(argument, np.ndarray):
        return 0, 0, argument.size, argument.itemsize, argument.ctypes.data, *argument.shape, *argument.strides
    return (argument,)


def _word_types(kind: Kind) -> list[Any]:
    if not kind.axes:
        return [np.ctypeslib.as_ctypes_type(kind.dtype)]
    pointer, size = ctypes.c_void_p, ctypes.c_ssize_t
    return [pointer, pointer, size, size, pointer, *[size] * 2 * kind.axes]


@cache
def _version(source: Path) -> str:
    return digest([source, *sorted(Path(__file__).parent.glob("*.py"))])


@cache
def _entry(loop: Callable[..., None], version: str, kinds: tuple[Kind, ...]) -> Callable[..., int]:
    from stereolint.geometry.loops.store import address_of  # a command that runs no loop need not load LLVM

    words = [word for kind in kinds for word in _word_types(kind)]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)
    return prototype(address_of(loop, version, kinds))

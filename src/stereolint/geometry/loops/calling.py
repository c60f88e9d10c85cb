"""Calling a loop's machine code as if it were the Python function."""

import ctypes
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

from stereolint.core.stamps import digest
from stereolint.geometry.loops.arguments import Kind, kind_of, word_types, words_of


def compiled(loop: Callable[..., None]) -> Callable[..., None]:
    """Run a loop as machine code, which is made or loaded on the first call with each kind of arguments."""
    version = _version(Path(loop.__code__.co_filename))  # now, since the file may be replaced while we run

    @wraps(loop)
    def call(*arguments: Any) -> None:
        entry = _entry(loop, version, tuple(map(kind_of, arguments)))
        result, exception = ctypes.c_void_p(), ctypes.c_void_p()
        words = [word for argument in arguments for word in words_of(argument)]
        # The status is 0 or negative after a plain return.
        if entry(ctypes.addressof(result), ctypes.addressof(exception), *words) > 0:
            raise RuntimeError(f"the compiled loop {loop.__name__} raised an exception")

    return call


@cache
def _version(source: Path) -> str:
    return digest([source, *sorted(Path(__file__).parent.glob("*.py"))])


@cache
def _entry(loop: Callable[..., None], version: str, kinds: tuple[Kind, ...]) -> Callable[..., int]:
    from stereolint.geometry.loops.store import address_of  # a command that runs no loop need not load LLVM

    words = [word for kind in kinds for word in word_types(kind)]
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)
    return prototype(address_of(loop, version, kinds))

"""Compiling the loops that arrays cannot express, so that later runs start quickly."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _MachineCodeCache(FunctionCache):
    """Numba's cache, less the loading of its whole compiler and SciPy, which takes as long as adjusting a picture."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a loop on first use, and keep the code on disk. It must allocate nothing, and it releases the GIL."""
    loop = njit(function, nogil=True, error_model="numpy", _nrt=False)
    with suppress(RuntimeError):  # there is no folder that can be written, so each run compiles
        loop._cache = _MachineCodeCache(function)
    return loop

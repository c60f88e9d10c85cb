"""Compiling the loops that arrays cannot express. They run without the GIL, and check no index."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import register_jitable


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop on first use, and keep the code on disk.

    Numba notices a change only in the loop's own file, so a loop reads no constant of another module.
    """
    try:
        return numba.njit(loop, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # no folder can be written to, so each process compiles anew
        return numba.njit(loop, nogil=True, error_model="numpy")


helper = register_jitable(forceinline=True, error_model="numpy")
"""Lets compiled loops call a function, at no cost for the call."""

"""Compiling the loops that arrays cannot express. They run without the GIL, and check no index.

Importing this module starts Numba, which takes longer than matching a pair.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop on first use, and keep the code on disk.

    Numba notices a change only in the loop's own file, so a loop reads no constant of another module.
    """
    try:
        return numba.njit(loop, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # no folder can be written to, so each process compiles anew
        return numba.njit(loop, nogil=True, error_model="numpy")


@contextmanager
def _not_importing(package: str) -> Iterator[None]:
    """To this thread alone, a package that has not been imported yet seems not to be installed."""
    thread = threading.current_thread()

    def find_spec(name: str, *_: Any) -> None:
        if name == package and threading.current_thread() is thread:
            raise ModuleNotFoundError(name=name)

    # The list is replaced and not changed, since another thread may be going through it.
    finder: Any = SimpleNamespace(find_spec=find_spec)
    sys.meta_path = [finder, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [other for other in sys.meta_path if other is not finder]


def _nothing() -> None:
    """Numba finishes starting when it loads its first loop."""


# Where SciPy is installed, Numba spends a third of its start on importing it, only to see whether `np.convolve` could
# use BLAS. Whatever needs SciPy later, Numba's linear algebra included, imports it as usual.
with _not_importing("scipy"):
    import numba.extending

    compiled(_nothing)()

helper = numba.extending.register_jitable(forceinline=True, error_model="numpy")
"""Lets compiled loops call a function, at no cost for the call."""

"""Keeping each loop's machine code on disk: beside Python's own compiled files, or else in the user's cache."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from stereolint.core import progress
from stereolint.core.errors import OutputError
from stereolint.core.files import atomic
from stereolint.geometry.loops import machine
from stereolint.geometry.loops.arguments import Kind

_SEAL_BYTES = 32
_one_at_a_time = threading.Lock()


def address_of(loop: Callable[..., None], version: str, kinds: tuple[Kind, ...]) -> int:
    """Where the loop's code lies in this process. It is compiled unless an earlier run has stored this version."""
    with _one_at_a_time:  # threads reach a new loop together, and the second must find what the first has loaded
        return _load(loop, version, kinds)


@cache
def _load(loop: Callable[..., None], version: str, kinds: tuple[Kind, ...]) -> int:
    source = Path(loop.__code__.co_filename)
    # Code that was made under a user's settings for debugging Numba must not serve runs without them.
    settings = sorted(setting for setting in os.environ.items() if setting[0].startswith("NUMBA_"))
    variant = hashlib.sha256(ascii((loop.__module__, loop.__qualname__, kinds, machine.IDENTITY, settings)).encode())
    symbol = f"{source.stem}.{loop.__name__}.{variant.hexdigest()[:16]}"
    for path in _places(source, symbol):
        with suppress(OSError):
            stored = path.read_bytes()
            if stored == _sealed(code := stored[_SEAL_BYTES:], version):
                return machine.load(code, symbol)

    with progress.compiling():
        from stereolint.geometry.loops.compiler import machine_code

        code = machine_code(loop, kinds, symbol)
    for path in _places(source, symbol):  # where neither can be written, each process compiles anew
        with suppress(OSError, OutputError):
            with atomic(path) as scratch:
                scratch.write_bytes(_sealed(code, version))
            break
    return machine.load(code, symbol)


def _places(source: Path, symbol: str) -> Iterator[Path]:
    yield source.parent / "__pycache__" / f"{symbol}.loop"

    from platformdirs import user_cache_path

    # For a user without a home this is relative, and no code must ever be loaded from the working directory.
    if (folder := user_cache_path("stereolint", appauthor=False)).is_absolute():
        yield folder / f"{symbol}.loop"


def _sealed(code: bytes, version: str) -> bytes:
    """The code behind a hash of it and of its source's version, so that no damaged or outdated file is ever run."""
    return hashlib.sha256(version.encode() + code).digest() + code

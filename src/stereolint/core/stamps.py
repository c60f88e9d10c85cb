"""Telling whether files have changed, and whether two machines hold the same ones."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from stereolint.core.files import PathLike

PACKAGE = Path(__file__).parent.parent
DECISIVE_SUFFIXES = (".py", ".onnx", ".safetensors")


def stamp(paths: Iterable[PathLike]) -> str:
    """Changes when one of the files does, or goes. It reads no contents, so a video costs as little as a picture."""
    found = []
    for path in paths:
        with suppress(OSError, ValueError):
            state = os.stat(path)  # noqa: PTH116 (making a Path would take longer than this call)
            found.append((state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return str(found)


def digest(paths: Iterable[Path]) -> str:
    """The SHA-256 of the files' contents. Unlike a stamp, it is the same for a copy, and so can be stored."""
    contents = hashlib.sha256()
    for path in paths:
        contents.update(path.read_bytes())
    return contents.hexdigest()


@cache
def product_digest() -> str:
    """Tells one stereolint from another. Installs from a clone or a git URL differ long before `__version__` does."""
    return digest(sorted(path for path in PACKAGE.rglob("*") if path.suffix in DECISIVE_SUFFIXES))

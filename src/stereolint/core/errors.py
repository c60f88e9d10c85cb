"""The errors that the library raises. Each message is written for the user and names the cause."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

_OUT_OF_MEMORY = re.compile(
    "Insufficient memory|Failed to allocate|bad.alloc|can't allocate memory|out of memory|failed to map segment"
)
"""How OpenCV, ONNX Runtime, PyTorch and the system's loader of libraries say it."""


class StereolintError(Exception):
    """The base of every error that stereolint raises on purpose."""


class InputError(StereolintError):
    """An input cannot be read or judged."""


class NotStereoError(InputError):
    """An input does not hold two views of one scene."""


class UsageError(StereolintError):
    """An option, a setting or a call is wrong."""


class OutputError(StereolintError):
    """An output cannot be written."""


class MissingExtraError(UsageError):
    """A feature needs packages that the base install leaves out."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is missing). "
            f'In a clone of stereolint, run: python -m pip install ".[{extra}]"'
        ) from error


def explain(error: Exception) -> str:
    """Any error as a message for the user. With STEREOLINT_DEBUG set, an unforeseen one is raised again."""
    if _lacks_memory(error):
        return "there is not enough memory; close other programs, or lower --jobs"
    if isinstance(error, StereolintError):
        return str(error)
    if os.environ.get("STEREOLINT_DEBUG"):
        raise error
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return f"internal error ({type(error).__name__}: {error}); set STEREOLINT_DEBUG=1 for a traceback"


def _lacks_memory(error: BaseException | None) -> bool:
    """Most libraries have no class for this, and one of ours may have taken it for a damaged file or model."""
    seen: list[BaseException] = []
    while error and error not in seen:  # an error that is raised again may be its own cause
        seen.append(error)
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
            return True
        if not isinstance(error, StereolintError | OSError) and _OUT_OF_MEMORY.search(str(error)):
            return True
        error = error.__cause__
    return False

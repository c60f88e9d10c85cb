"""The errors that the library raises. Each message is written for the user and names the cause."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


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
    if isinstance(error, StereolintError):
        return str(error)
    if os.environ.get("STEREOLINT_DEBUG"):
        raise error
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return f"internal error ({type(error).__name__}: {error}); set STEREOLINT_DEBUG=1 for a traceback"

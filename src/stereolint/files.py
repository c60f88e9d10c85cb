"""Writing files so that none is ever left half-written and no input is lost."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stereolint.errors import OutputError, UsageError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    target = Path(path)
    scratch = target.parent / f".{os.urandom(6).hex()}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise OutputError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `output` is one of `inputs`, under any name or link."""
    target = Path(output)
    if target.exists() and any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise UsageError(f"{target} is an input, and stereolint never writes over one")

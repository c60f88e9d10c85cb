"""Our own files: none is ever left half-written, none replaces an input, and each says its version."""

import json
import os
import stat
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from stereolint.core.errors import InputError, OutputError, UsageError

PathLike = str | os.PathLike[str]

LONGEST_NAME = 255
scratch_listeners: list[Callable[[Path], None]] = []
"""Each hears of a scratch file before it is made, so that another process can remove it if this one is killed."""


@contextmanager
def writing(what: PathLike) -> Iterator[None]:
    """Turn the system's refusal inside the block into an error that names what was being written."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {what}: {error.strerror or error}") from error


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    with _scratch_for(path, shown_as=path) as (scratch, target):
        yield scratch
        for pause_s in (0.02, 0.2, 0.8):  # on Windows, a virus scanner may hold a new file for a moment
            with suppress(PermissionError):
                scratch.replace(target)
                return
            time.sleep(pause_s)
        scratch.replace(target)


def ensure_writable(path: PathLike, *, folder: bool = False) -> None:
    """Raise now, rather than after a long run, if no file can be written at `path` or, with `folder`, in it."""
    if len(Path(path).name) > LONGEST_NAME:  # Windows takes such a name for one that is merely not there yet
        raise OutputError(f"cannot write {path}: the name is too long")
    with _scratch_for(Path(path, ".any") if folder else path, shown_as=path) as (scratch, _):
        scratch.touch()


def write_text(path: PathLike, pieces: Iterable[str]) -> None:
    """Write UTF-8 text piece by piece: as one whole file or not at all, or else straight into a pipe or device."""
    destination = nullcontext(Path(path)) if is_stream(path) else atomic(path)
    with writing(path), destination as target, target.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pieces)


def is_stream(path: PathLike) -> bool:
    """Whether `path` is a pipe or a device, such as /dev/null."""
    with suppress(OSError):
        return stat.S_IFMT(Path(path).stat().st_mode) in (stat.S_IFCHR, stat.S_IFIFO)
    return False


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `output` is one of `inputs`, under any name or link."""
    overwrite_guard([output])(inputs)


def overwrite_guard(outputs: Iterable[PathLike]) -> Callable[[Iterable[PathLike]], None]:
    """A function that raises if any of the inputs that it is given is one of `outputs`, under any name or link."""
    existing = {identity: output for output in outputs if (identity := _identity(output))}

    def guard(inputs: Iterable[PathLike]) -> None:
        if not existing:  # spares a look at each input
            return
        for identity in map(_identity, inputs):
            if identity in existing:
                raise UsageError(f"{existing[identity]} is an input, and stereolint never writes over one")

    return guard


def real_name(path: PathLike) -> str:
    """One spelling for all the paths that lead to a file, which need not exist yet."""
    return os.path.normcase(os.path.realpath(path))


def read_text(path: Path) -> str:
    """A text file that the user wrote, with or without the byte-order mark that Windows editors add."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8; save it again as UTF-8") from error


@contextmanager
def read_versioned(path: PathLike, schema: int, kind: str) -> Iterator[dict[str, Any]]:
    """Yield a JSON document of ours, up to that `schema`. What the block finds wrong becomes a clear error."""
    try:
        # Given bytes, `json` also reads the UTF-16 that PowerShell makes of `--json - > file`.
        document = json.loads(Path(path).read_bytes())
        if document["schema"] not in range(1, schema + 1):
            raise UsageError(f"{path} has schema {document['schema']!r}, and this version reads up to {schema}")
        yield document
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{path} is not {kind} ({type(error).__name__}: {error})") from error


def _identity(path: PathLike) -> Hashable:
    """The same for every name and link of one file, and None if there is none. Some shares number no files."""
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path would take longer than this call)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else real_name(path)


@contextmanager
def _scratch_for(path: PathLike, *, shown_as: PathLike) -> Iterator[tuple[Path, Path]]:
    """A scratch path, removed afterwards, and the file that it may replace. A link is followed, and so kept."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{os.urandom(6).hex()}.part{Path(path).suffix}"
    for listener in scratch_listeners:
        listener(scratch)
    try:
        with writing(shown_as):
            if target.exists() and not target.is_file():
                raise OutputError(f"cannot write {path}: it is a folder or a device, not a file")
            with suppress(FileExistsError):  # the first write then says what is in the way
                target.parent.mkdir(parents=True, exist_ok=True)
            yield scratch, target
    finally:
        with suppress(OSError):
            scratch.unlink()

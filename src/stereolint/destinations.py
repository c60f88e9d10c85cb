"""Where each input's own output goes, when many inputs share one output folder."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from stereolint.errors import UsageError
from stereolint.media import Source


@dataclass(frozen=True)
class Mirror:
    """An output folder with the same sub-folders as the input folders."""

    folder: Path
    roots: tuple[Path, ...] = ()
    """The paths that the user gave."""

    def place(self, source: Source, name: str) -> Path:
        inside = source.paths[0].parent
        root = next((root for root in self.roots if inside.is_relative_to(root)), inside)
        return self.folder / inside.relative_to(root) / name


def refuse_clashes(
    sources: Iterable[Source], outputs: Callable[[Source], Iterable[Path]], also_read: Iterable[Path] = ()
) -> None:
    """Raise, before any work, if two inputs would be written to one file, or any onto an input."""
    read = set(filter(None, map(_identity, also_read)))
    written: dict[str, tuple[Path, str]] = {}
    for source in sources:
        read.update(filter(None, map(_identity, source.paths)))
        for path in () if source.error else outputs(source):
            _, first = written.setdefault(os.path.normcase(path), (path, source.name))
            if first != source.name:
                raise UsageError(f"{first} and {source.name} would both be written to {path}; rename one")
    for path, _ in written.values():
        if _identity(path) in read:
            raise UsageError(f"{path} is an input, and stereolint never writes over one")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else (0, hash(os.path.normcase(path.resolve())))

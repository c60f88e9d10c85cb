"""Where each input's own output goes, when many inputs share one output folder."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from stereolint.core.errors import UsageError
from stereolint.core.files import overwrite_guard
from stereolint.media.sources import Source

_READ_ONLY_SUFFIXES = dict.fromkeys((".wmv", ".flv", ".mpg", ".mpeg", ".m2ts"), ".mkv")
"""Formats that are read but not written, and what is written in their place."""
_PLAIN_SUFFIXES = {".jps": ".jpg", ".mpo": ".jpg", ".pns": ".png"}
"""Suffixes that promise a layout, and what each becomes when the layout changes."""


@dataclass(frozen=True)
class Mirror:
    """An output folder with the same sub-folders as the input folders."""

    folder: Path
    roots: tuple[Path, ...] = ()
    """The paths that the user gave."""

    def place(self, source: Source, name: str) -> Path:
        """The file `name`, as deep below the output folder as the source lies below its input folder."""
        inside = source.paths[0].parent
        below = (inside.relative_to(root) for root in self.roots if inside.is_relative_to(root))
        return self.folder / next((part for part in below if ".." not in part.parts), "") / name


def adjusted_path(mirror: Mirror, source: Source, *, keeps_layout: bool) -> Path:
    """Where `adjust` writes an input: under its own name, with a suffix that can be written and fits the layout."""
    stem, suffix = source.paths[0].stem, source.paths[0].suffix
    if len(source.paths) > 1:  # the output holds both eyes, so it must not be named for one
        stem = re.sub(r"(^|[-_. ])(left|l)([-_. ]?eye)?$", "", stem, flags=re.I) or "pair"
    others = _READ_ONLY_SUFFIXES | ({} if keeps_layout else _PLAIN_SUFFIXES)
    return mirror.place(source, stem + others.get(suffix.lower(), suffix))


def refuse_clashes(
    sources: Iterable[Source], outputs: Callable[[Source], Iterable[Path]], also_read: Iterable[Path] = ()
) -> None:
    """Raise, before any work, if two inputs would be written to one file, or any onto an input."""
    read = list(map(os.fspath, also_read))
    written: dict[str, tuple[str, str]] = {}
    for source in sources:
        read += map(os.fspath, source.paths)
        for path in () if source.error else map(os.fspath, outputs(source)):
            _, first = written.setdefault(os.path.normcase(path), (path, source.name))
            if first != source.name:
                raise UsageError(f"{first} and {source.name} would both be written to {path}; rename one")
    overwrite_guard(path for path, _ in written.values())(read)

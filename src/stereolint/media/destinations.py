"""Where each input's own output goes, when many inputs share one output folder."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from stereolint.core.errors import UsageError
from stereolint.core.files import overwrite_guard, read_versioned, real_name, write_text
from stereolint.media.pairing import without_eye
from stereolint.media.sources import Source
from stereolint.media.suffixes import WRITTEN_PICTURES, WRITTEN_VIDEOS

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


class OutputRecord:
    """The files that `adjust` wrote into a folder among its inputs, so that the next run does not adjust them again.

    Any other file there is the user's. It is an input, and is never written over.
    """

    NAME, SCHEMA = ".stereolint-adjusted", 1

    def __init__(self, folder: Path) -> None:
        self._file, self._folder = folder / self.NAME, real_name(folder)
        self._names: set[str] = set()
        if os.path.lexists(self._file):
            with read_versioned(self._file, self.SCHEMA, "a record of adjusted files") as record:
                self._names = set(record["files"])

    def holds(self, source: Source) -> bool:
        return all(self._name(path) in self._names for path in source.paths)

    def add(self, paths: Iterable[Path]) -> None:
        self._names.update(map(self._name, paths))
        write_text(self._file, [json.dumps({"schema": self.SCHEMA, "files": sorted(self._names)})])

    def _name(self, path: Path) -> str:
        return real_name(path).removeprefix(self._folder + os.sep).replace(os.sep, "/")


def adjusted_path(mirror: Mirror, source: Source, *, keeps_layout: bool) -> Path:
    """Where `adjust` writes an input: under its own name, with a suffix that can be written and fits the layout."""
    stem, suffix = source.paths[0].stem, source.paths[0].suffix
    if len(source.paths) > 1:  # the output holds both eyes, so it must not be named for one
        stem = without_eye(stem, source.paths[1].stem) or "pair"
    written, fallback = (WRITTEN_VIDEOS, ".mkv") if source.is_video else (WRITTEN_PICTURES, ".png")
    suffix = suffix if suffix.lower() in written else fallback
    return mirror.place(source, stem + (suffix if keeps_layout else _PLAIN_SUFFIXES.get(suffix.lower(), suffix)))


def refuse_clashes(
    sources: Iterable[Source], outputs: Callable[[Source], Iterable[Path]], also_read: Iterable[Path] = ()
) -> None:
    """Raise, before any work, if two inputs would be written to one file, or any onto an input."""
    read = list(map(os.fspath, also_read))
    written: dict[str, tuple[str, str]] = {}
    for source in sources:
        read += map(os.fspath, source.paths)
        if source.error:
            continue
        for path in map(os.fspath, outputs(source)):
            _, first = written.setdefault(os.path.normcase(path), (path, source.name))
            if first != source.name:
                raise UsageError(f"{first} and {source.name} would both be written to {path}; rename one")
    overwrite_guard(path for path, _ in written.values())(read)

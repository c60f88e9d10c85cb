"""From what the user typed to the list of inputs."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import PathLike

PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".tif", ".tiff", ".tga", ".avif"}
    | {".jps", ".pns", ".mpo", ".heic", ".heif", ".hif"}
)
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".mk3d", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg", ".m2ts", ".gif"}
)
OUTPUT_MARK = ".stereolint-output"
"""A folder with this file in it holds our own pictures, and is left out when the folder around it is read."""
_EYE_IN_NAME = re.compile(r"(?P<before>.*[-_. ]|)(?P<eye>left|right|l|r)(?P<after>[-_. ]?eye|)", re.I | re.S)


@dataclass(frozen=True)
class Source:
    """One input: a file that holds both eyes, or the left eye's file and the right's."""

    name: str
    """The path as typed, joined with the name inside the folder. For two files, the left one."""
    paths: tuple[Path, ...]
    error: str | None = None
    """Why the input cannot be read, if listing it showed that already."""

    @classmethod
    def of(cls, *paths: PathLike) -> "Source":
        return cls(os.fspath(paths[0]), tuple(map(Path, paths)))

    @property
    def is_video(self) -> bool:
        return self.error is None and self.paths[0].suffix.lower() in VIDEO_SUFFIXES

    def readable_paths(self) -> tuple[Path, ...]:
        """The paths, after making sure that each is a file with something in it."""
        if self.error:
            raise InputError(self.error)
        for path in self.paths:
            if problem := _problem(path):
                raise InputError(f"{path.name}: {problem}" if len(self.paths) > 1 else problem)
        return self.paths


def discover(
    paths: Iterable[PathLike], left: PathLike | None = None, right: PathLike | None = None
) -> Iterator[Source]:
    """Yield the inputs under `paths` in a fixed order.

    A path that gives nothing becomes a source with an `error`, so that it costs one result and not the run.
    """
    if (left is None) != (right is None):
        raise UsageError("give both --left and --right")
    if left is not None and right is not None:
        yield Source.of(left, right)
    names = list(dict.fromkeys(name for path in paths for name in _expand(os.fspath(path))))
    folders = {name for name in names if name and os.path.isdir(name)}  # noqa: PTH112 (Path raises on long names)
    files = {source.name: source for source in _pair_up([name for name in names if name not in folders])}
    for name in names:
        if name in files:
            yield files[name]
        elif name in folders:
            found = _walk(name, set())
            yield next(found, Source(name, (Path(name),), "the folder holds no pictures or videos"))
            yield from found


def _expand(name: str) -> list[str]:
    """Windows shells leave wildcards to the program."""
    if os.path.lexists(name) or not re.search(r"[*?]", name):
        return [name]
    return sorted(glob.glob(name, recursive=True)) or [name]  # noqa: PTH207 (keeps the path as typed)


def _walk(folder: str, seen: set[str]) -> Iterator[Source]:
    """Links to folders are followed, each real folder once. Hidden files are other programs' business."""
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listing:
            names = sorted(entry.path for entry in listing if not entry.name.startswith("."))
    except OSError as error:
        yield Source(folder, (Path(folder),), f"the folder cannot be read: {error.strerror}")
        return
    folders = dict.fromkeys(filter(os.path.isdir, names))
    suffixes = PICTURE_SUFFIXES | VIDEO_SUFFIXES
    yield from _pair_up([name for name in names if name not in folders and Path(name).suffix.lower() in suffixes])
    for inner in folders:
        if not os.path.lexists(Path(inner, OUTPUT_MARK)):
            yield from _walk(inner, seen)


def _pair_up(names: list[str]) -> Iterator[Source]:
    """Join `x_left.png` with `x_right.png`. A file without a partner stands alone: `turn_left.png` may hold both."""
    eyes: dict[str, dict[tuple[object, ...], str]] = {"l": {}, "r": {}}
    for name in names:
        path = Path(name)
        if match := _EYE_IN_NAME.fullmatch(path.stem):
            key = path.parent, match["before"], len(match["eye"]) > 1, match["after"].lower(), path.suffix.lower()
            eyes[match["eye"][0].lower()].setdefault(key, name)
    partner = {name: eyes["r"][key] for key, name in eyes["l"].items() if key in eyes["r"]}
    taken = set(partner.values())
    for name in names:
        if name not in taken:
            yield Source.of(name, partner[name]) if name in partner else Source.of(name)


def _problem(path: Path) -> str | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return "this is a folder, not a file" if path.is_dir() else "this is not a regular file"
        with path.open("rb") as file:
            head = file.read(32)
    except (FileNotFoundError, ValueError):
        return "no such file or folder"
    except OSError as error:
        return f"the file cannot be read: {error.strerror}"
    if head.startswith(b"version https://git-lfs"):
        return "the file is a Git LFS pointer; fetch its contents with `git lfs pull`"
    return None if head else "the file is empty"

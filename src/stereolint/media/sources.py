"""From what the user typed to the list of inputs."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import PathLike
from stereolint.media.formats.animation import is_animation
from stereolint.media.pairing import are_two_pairs, partners
from stereolint.media.suffixes import INPUT_SUFFIXES, VIDEO_SUFFIXES

OUTPUT_MARK = ".stereolint-output"
"""An empty file of this name marks a folder that stereolint made and fills alone, which a listing leaves out.

Release 0.2.0 put one with text in it into any folder that `adjust` wrote to. Those folders are the user's.
"""
_NOT_A_PICTURE = re.compile(r"\._.*|\.[0-9a-f]{12}\.part\..*", re.S)
"""What macOS keeps beside a file on a foreign disk, and what stereolint is still writing."""
_TYPESCRIPT_TOO = ".ts", ".mts"
_TRANSPORT_STREAM = re.compile(rb"G.{187}G.{187}G|.{4}G.{191}G.{191}G", re.S)
"""Each packet of 188 or 192 bytes has the same first byte."""
_PNG_OR_JPEG = re.compile(rb"\x89PNG|\xff\xd8\xff")


@dataclass(frozen=True)
class Source:
    """One input: a file that holds both eyes, or the left eye's file and the right's."""

    name: str
    """The path as typed, joined with the name inside the folder. For two files, the left one."""
    paths: tuple[Path, ...]
    error: str | None = None
    """Why the input cannot be read, if listing it showed that already."""
    paired_by_name: bool = False

    @classmethod
    def of(cls, *paths: PathLike) -> "Source":
        return cls(os.fspath(paths[0]), tuple(map(Path, paths)))

    @cached_property
    def is_video(self) -> bool:
        """True of an animated picture too."""
        return self.error is None and (_has_video_suffix(self.paths[0]) or is_animation(self.paths[0]))

    @property
    def assumed(self) -> tuple[str, ...]:
        if not self.paired_by_name:
            return ()
        return (f"Took this for the left eye and {self.paths[1]} for the right, going by their names.",)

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
    folders = [name for name in names if name and os.path.isdir(name)]  # noqa: PTH112 (Path raises on long names)
    groups = {group[0]: group for group in _grouped(folders)}
    files = {source.name: source for source in _pair_up(sorted(set(names) - set(folders)))}
    for name in names:
        if name in files:
            yield files[name]
        elif name in groups:
            found = _walk(groups[name], set())
            yield next(found, Source(name, (Path(name),), "the folder holds no pictures or videos"))
            yield from found


def _expand(name: str) -> list[str]:
    """Windows shells leave wildcards to the program."""
    if os.path.lexists(name) or not re.search(r"[*?]", name):
        return [name]
    return sorted(glob.glob(name, recursive=True)) or [name]  # noqa: PTH207 (keeps the path as typed)


def _walk(folders: Sequence[str], seen: set[str]) -> Iterator[Source]:
    """The inputs in one folder, or in a left and a right one. Links are followed, to each real folder once."""
    files, inner = [], []
    for folder in folders:
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                for entry in listing:
                    if os.path.isdir(entry):  # noqa: PTH112 (never raises, unlike the entry's own test)
                        if not (entry.name.startswith(".") or _is_ours(entry.path)):
                            inner.append(entry.path)
                    elif _is_picture_or_video(Path(entry)):
                        files.append(entry.path)
        except OSError as error:
            yield Source(folder, (Path(folder),), f"the folder cannot be read: {error.strerror}")
    yield from _pair_up(sorted(files))
    for group in _grouped(sorted(inner)):
        yield from _walk(group, seen)


def _is_ours(folder: str) -> bool:
    try:
        return Path(folder, OUTPUT_MARK).stat().st_size == 0
    except OSError:
        return False


def _has_video_suffix(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def _is_picture_or_video(path: Path) -> bool:
    """By its suffix. A file without one, or with one that TypeScript also uses, is known by its first bytes."""
    suffix = path.suffix.lower()
    if _NOT_A_PICTURE.fullmatch(path.name):
        return False
    if suffix and suffix not in _TYPESCRIPT_TOO:
        return suffix in INPUT_SUFFIXES
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return False
        with path.open("rb") as file:
            return bool((_TRANSPORT_STREAM if suffix else _PNG_OR_JPEG).match(file.read(512)))
    except OSError:
        return bool(suffix)


def _grouped(names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each name alone, or a left one with its right. One without a partner may hold both eyes."""
    right_of = partners(names)
    taken = set(right_of.values())
    return ((name, right_of[name]) if name in right_of else (name,) for name in names if name not in taken)


def _pair_up(names: Sequence[str]) -> Iterator[Source]:
    """The files as inputs. Of a run of numbered pictures, only the first pair is looked into, to keep this quick."""
    holds_both_eyes: dict[str, bool] = {}
    for group in _grouped(names):
        if len(group) == 2:
            is_video = _has_video_suffix(Path(group[0]))
            run = group[0] if is_video else re.sub(r"\d+", "0", group[0])
            if run not in holds_both_eyes:
                holds_both_eyes[run] = are_two_pairs(*group, is_video=is_video)
            if not holds_both_eyes[run]:
                yield Source(group[0], tuple(map(Path, group)), paired_by_name=True)
                continue
        yield from map(Source.of, group)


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

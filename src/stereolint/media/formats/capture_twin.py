"""All that stands behind a driven app's pair, in a file beside it: its twin, its depth and the app's troubles.

`frame_00000.png` has `frame_00000.twin.zip`. That holds a PNG for each further picture that was kept, depth as 16-bit
PNGs whose values are the bits of half-precision floats, and `about.json`, whose `frames` lists each frame's files.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import cv2
import msgspec
import numpy as np
from isal import isal_zlib

from stereolint.core.boxes import EYES, Box
from stereolint.core.captured import Named, Trouble
from stereolint.core.errors import InputError
from stereolint.core.files import PathLike, atomic
from stereolint.core.pair import StereoPair
from stereolint.core.result import Culprit
from stereolint.geometry.cameras import Cameras, Pose
from stereolint.media.formats import png_chunks

VERSION = 2
_READABLE_VERSIONS = (1, VERSION)
_ABOUT = "about.json"
_DEPTH = "depth"

Eyes = tuple[np.ndarray, np.ndarray]
Kept = tuple[np.ndarray, ...]
"""What is kept of a frame: both eyes in RGB or, if nothing more is needed, the left eye in RGB or in grey."""


@dataclass(frozen=True)
class Blame:
    """The app's answer about one place."""

    box: Box
    """In the twin's left eye."""
    culprit: Culprit


@dataclass(frozen=True)
class About:
    """What is known beside the pixels."""

    cameras: Cameras | None = None
    """Those of the twin, if one was drawn."""
    stepped_head: Pose | None = None
    """Where the head was for the frame `stepped`."""
    blames: list[Blame] = field(default_factory=list)
    near: list[Named] = field(default_factory=list)
    troubles: list[Trouble] = field(default_factory=list)
    """Those that are new since the pair before."""
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Behind:
    about: About = field(default_factory=About)
    frames: dict[str, Kept] = field(default_factory=dict)
    """By their names in `detect.twin.frames`."""
    depth_m: Eyes | None = None
    """Of the pair itself. It may be float16."""
    compared: dict[str, Any] = field(default_factory=dict)
    """What capturing has worked out from the frames, so that judging need not do so again. It is not stored."""


@dataclass(frozen=True, eq=False)
class FreshPair(StereoPair):
    """A pair that has just been saved, with what stands behind it, so that neither is read back."""

    behind: Behind | None = None


def as_stored(depth_m: Eyes) -> Eyes:
    """Depth at half precision, and infinite beyond 65 km."""
    with np.errstate(over="ignore"):
        left, right = (depth.astype(np.float16, copy=False) for depth in depth_m)
    return left, right


def behind_path(picture: PathLike) -> Path:
    return Path(picture).with_suffix(".twin.zip")


def write_behind(picture: PathLike, rgb: np.ndarray, behind: Behind) -> None:
    """Store what stands behind the side-by-side picture `rgb`."""
    pictures: dict[str, np.ndarray] = {}

    def stored_as(name: str, pixels: np.ndarray) -> str:
        """A picture that several frames share is stored under its first name."""
        name = next((earlier for earlier, each in pictures.items() if each is pixels), name)
        pictures[name] = pixels
        return name

    frames = {frame: list(map(stored_as, _file_names(frame), eyes)) for frame, eyes in behind.frames.items()}
    if behind.depth_m:
        bits = (depth.view(np.uint16) for depth in as_stored(behind.depth_m))
        pictures.update(zip(_file_names(_DEPTH), bits, strict=True))
    about = {"version": VERSION, "pair": _checksum(np.hsplit(rgb, 2)), "frames": frames}
    with atomic(behind_path(picture)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(_ABOUT, json.dumps(about | msgspec.to_builtins(behind.about)))
        for name, pixels in pictures.items():
            archive.writestr(name, png_chunks.from_pixels(pixels))


def read_behind(pair: StereoPair) -> Behind | None:
    """What was stored with a pair. None if there is nothing, or if it belongs to other pixels than the pair's."""
    if isinstance(pair, FreshPair):
        return pair.behind
    with _opened(pair) as opened:
        if opened is None:
            return None
        archive, about = opened
        return Behind(msgspec.convert(about, About), _read_frames(archive, about, pair), _read_depth(archive, pair))


def true_depth_m(pair: StereoPair) -> Eyes | None:
    """The depth that the app gave for each eye, along the eye's axis: float32, infinite where nothing was drawn."""
    with _opened(pair) as opened:
        return opened and _read_depth(opened[0], pair)


def near_names(pair: StereoPair) -> list[Named]:
    """The things within a metre of the head, if the app named them."""
    with _opened(pair) as opened:
        return msgspec.convert(opened[1], About).near if opened else []


def head_of(pair: StereoPair) -> Pose | None:
    """Where the head was in the room, if the pair is from a driven app."""
    return _stored_pose(pair, "head")


def hands_m(pair: StereoPair) -> np.ndarray | None:
    """Where the left and the right hand were in the head's axes, if the pair is from a driven app: (2, 3)."""
    head, left, right = head_of(pair), _stored_pose(pair, "left", "pose"), _stored_pose(pair, "right", "pose")
    return head.from_room([left.position_m, right.position_m]) if head and left and right else None


def _stored_pose(pair: StereoPair, *keys: str) -> Pose | None:
    try:
        stored = pair.notes["pose"]
        for key in keys:
            stored = stored[key]
        return Pose.rounded(**stored)
    except (KeyError, TypeError, ValueError):
        return None


@contextmanager
def _opened(pair: StereoPair) -> Iterator[tuple[zipfile.ZipFile, dict] | None]:
    if not (head_of(pair) and pair.source and (path := behind_path(pair.source)).is_file()):
        yield None
        return
    try:
        with zipfile.ZipFile(path) as archive:
            about = json.loads(archive.read(_ABOUT))
            if about["version"] not in _READABLE_VERSIONS:
                raise InputError(f"{path.name} has version {about['version']}, and this stereolint reads {VERSION}")
            yield (archive, about) if about["pair"] == _checksum(pair.eyes) else None
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, cv2.error) as error:
        raise InputError(f"{path.name} is damaged ({error}); remove it to judge the picture alone") from error


def _file_names(frame: str) -> list[str]:
    return [f"{frame}_{eye}.png" for eye in EYES]


def _read_frames(archive: zipfile.ZipFile, about: dict, pair: StereoPair) -> dict[str, Kept]:
    files = about["frames"]
    if about["version"] == 1:  # It listed the frames without their files.
        files = {frame: [name for name in _file_names(frame) if name in archive.namelist()] for frame in files}
    files = msgspec.convert(files, dict[str, Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]])
    pictures = {name: _read_eye(archive, name, pair) for name in set().union(*files.values())}
    return {frame: tuple(pictures[name] for name in names) for frame, names in files.items()}


def _read_depth(archive: zipfile.ZipFile, pair: StereoPair) -> Eyes | None:
    names = _file_names(_DEPTH)
    if names[0] not in archive.namelist():
        return None
    left, right = (_read_eye(archive, name, pair).view(np.float16).astype(np.float32) for name in names)
    return left, right


def _read_eye(archive: zipfile.ZipFile, name: str, pair: StereoPair) -> np.ndarray:
    pixels = cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.shape[1::-1] != pair.size:
        raise ValueError(f"{name} is no picture of an eye's size")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels


def _checksum(eyes: Sequence[np.ndarray]) -> int:
    left, right = (np.ascontiguousarray(eye).data for eye in eyes)
    return isal_zlib.crc32(right, isal_zlib.crc32(left))

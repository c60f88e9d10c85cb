"""Whatever a user has, as a `StereoPair`."""

import os
from typing import Any

import numpy as np
from PIL import Image

from stereolint import media
from stereolint.core.boxes import Box
from stereolint.core.errors import InputError, NotStereoError, UsageError
from stereolint.core.files import PathLike
from stereolint.core.pair import StereoPair
from stereolint.media.cutting import Clues, plan_cutting, require_size
from stereolint.media.eyes.doubles import each_holds_both_eyes
from stereolint.media.formats.containers import Contents, image_contents, read_contents
from stereolint.media.layouts import Layout, layout_in_name, parse_layout
from stereolint.media.pictures import decoding, from_array
from stereolint.media.sources import Source

PictureLike = PathLike | np.ndarray | Image.Image
PairLike = PictureLike | Source | StereoPair


def read(
    source: PairLike, right: PictureLike | None = None, *, layout: str = "auto", crop: Box | None = None
) -> "StereoPair | media.Video":
    """Open any input: a video, or whatever `read_pair` takes."""
    files = as_source(source, right)
    if files and files.is_video:
        return media.Video(files, layout, crop)  # only now is FFmpeg loaded
    return read_pair(source, right, layout=layout, crop=crop)


def as_source(source: PairLike, right: PictureLike | None) -> Source | None:
    """The files that a public call was given, if files are all that it was given."""
    if isinstance(source, str | os.PathLike) and isinstance(right, str | os.PathLike | None):
        return Source.of(source, *([] if right is None else [right]))
    return source if isinstance(source, Source) else None


def files_behind(source: PairLike, right: PictureLike | None) -> list[PathLike]:
    """Every file that the arguments name or were read from, and that must so never be written over."""
    if files := as_source(source, right):
        return list(files.paths)
    names = (
        part.source if isinstance(part, StereoPair) else getattr(part, "filename", part) for part in (source, right)
    )
    return [name for name in names if isinstance(name, str | os.PathLike) and name]


def read_pair(
    source: PairLike, right: PictureLike | None = None, *, layout: str = "auto", crop: Box | None = None
) -> StereoPair:
    """Read a picture that holds both eyes or, given `right`, a picture for each. Arrays are RGB.

    `layout` takes the values of `--layout`, and `crop` is the part of the picture that holds the eyes.
    """
    if isinstance(source, StereoPair):
        require_size(*source.size)
        return source
    asked = parse_layout(layout)
    source = as_source(source, right) or source
    if isinstance(source, Source):
        name, named = source.name, layout_in_name(source.paths[0])
        parts: list[Any] = list(source.readable_paths())
    else:
        name, named = os.fspath(source) if isinstance(source, str | os.PathLike) else "", Layout()
        parts = [source] if right is None else [source, right]

    contents = _contents(parts[0]) if len(parts) == 1 else _two_contents(parts[0], parts[1])
    if contents.tag.not_stereo and not asked.packing:
        raise NotStereoError(f"not a stereo pair: {contents.tag.not_stereo}")
    fields: dict[str, Any] = {"source": name, "player_shift": contents.player_shift}
    if contents.record:
        fields |= {"display": contents.record.headset, "notes": contents.record.notes}
    if contents.container:
        fields["layout"] = contents.container
    clues = Clues(asked, contents.tag.layout, named, crop, contents.projection, gap_px=contents.tag.gap_px)
    pixels = [picture.rgb for picture in contents.pictures]
    plan = plan_cutting(pixels, clues)
    pairing = source.assumed if isinstance(source, Source) else ()
    if pairing and each_holds_both_eyes(pixels, search=False):  # listing does not look into every pair
        raise InputError("this file and its namesake each hold both eyes, so are no pair; give them one at a time")
    return plan.cut(contents.pictures, assumed=pairing + plan.assumed + contents.assumed, **fields)


def _contents(part: Any) -> Contents:
    if isinstance(part, Image.Image):
        with decoding():
            return image_contents(part)
    if isinstance(part, str | os.PathLike):
        (path,) = Source.of(part).readable_paths()
        return read_contents(path)
    if not hasattr(part, "__array__"):
        raise UsageError(f"a picture must be a path, an array or a PIL image, not {type(part).__name__}")
    return Contents((from_array(np.asarray(part)),))


def _two_contents(left: Any, right: Any) -> Contents:
    eyes = []
    for eye, part in (("left", left), ("right", right)):
        try:
            eyes.append(_contents(part))
        except InputError as error:
            raise InputError(f"{eye} eye: {error}") from error
    assumed = tuple(dict.fromkeys(eyes[0].assumed + eyes[1].assumed))
    return Contents((eyes[0].pictures[0], eyes[1].pictures[0]), projection=eyes[0].projection, assumed=assumed)

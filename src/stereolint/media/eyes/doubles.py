"""Telling two files that each hold both eyes from the two eyes of one pair."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from stereolint.core.errors import NotStereoError
from stereolint.media.eyes.finding import find_eyes
from stereolint.media.eyes.halves import whole
from stereolint.media.eyes.likeness import ALIKE
from stereolint.media.eyes.splits import CLEAR_SEAM, Split
from stereolint.media.formats.containers import read_contents


def each_holds_both_eyes(pictures: Iterable[np.ndarray], *, search: bool) -> bool:
    """A wall's corner may pass for a seam in one eye, but parallax takes it off the other eye's middle.

    Without a `search`, which is slow for a single eye, only the plain side-by-side split is tried.
    """
    splits = []
    for rgb in pictures:
        try:
            splits.append(split := find_eyes(rgb, None) if search else Split(rgb, whole(rgb), "sbs"))
        except NotStereoError:
            return False
        if split.seam < CLEAR_SEAM and not _is_two_lenses(split):
            return False
    return any(split.is_convincing or _is_two_lenses(split) for split in splits)


def _is_two_lenses(split: Split) -> bool:
    return split.has_lenses and split.likeness >= ALIKE


def a_frame_of(path: Path, *, is_video: bool) -> np.ndarray:
    """A picture, or a frame from the middle of a video, which is seldom a title."""
    if not is_video:
        return read_contents(path).pictures[0].rgb
    from stereolint.media.video.opening import opened  # only now is FFmpeg loaded

    with opened(path) as container:
        container.seek((container.start_time or 0) + (container.duration or 0) // 2)
        return next(container.decode(video=0)).to_ndarray(format="rgb24")

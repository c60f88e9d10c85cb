"""Finding the two eyes in a screenshot.

Whatever the chrome, the eyes lie symmetrically about the line between them. So nothing is trimmed along the split axis
unless that line shows at the new centre: as a seam, a divider, or the mirror line of two lens masks. This is what
keeps a black eye, or the blank band of a shifted one, from being taken for a margin.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.media import chrome
from stereolint.media.edges import Strip, X, Y, narrowed, window
from stereolint.media.layouts import Packing
from stereolint.pair import Box

MIN_EYE_PX = 16
CLEAR_SEAM = 0.25
"""The share of its length along which the line between the eyes must show. Texture alone reaches about half of this."""
ALIKE = 0.45
"""The likeness above which two views are surely of one scene."""
SURE_SCORE = 0.8
MASK_LEVEL = 12
"""Lens masks are no brighter than this, after compression."""


class Split(NamedTuple):
    packing: Packing
    boxes: tuple[Box, Box]
    seam: float
    likeness: float
    one_blank: bool = False

    @property
    def score(self) -> float:
        return self.likeness + 0.6 * self.seam + 0.3 * self.one_blank

    @property
    def centre(self) -> float:
        axis = X if self.packing == "sbs" else Y
        return (self.boxes[0][axis] + self.boxes[0][2 + axis] + self.boxes[1][axis]) / 2


def halves(area: Box, packing: Packing, gap_px: int = 0) -> tuple[Box, Box]:
    """The two eyes that fill an area, each `gap_px` short of the middle. An odd line there belongs to neither."""
    if packing == "interlaced":
        x, y, width, height = area
        return (x, y, width, height // 2), (x, y + 1, width, height // 2)
    axis = X if packing == "sbs" else Y
    length = area[2 + axis]
    eye = length // 2 - gap_px
    return narrowed(area, axis, 0, eye), narrowed(area, axis, length - eye, length)


def find_eyes(rgb: np.ndarray, packing: Packing | None, hint: Packing | None = None) -> tuple[Packing, tuple[Box, Box]]:
    """The packing, and the boxes of the first and second eye. `hint` yields to clear evidence, `packing` does not."""
    height, width = rgb.shape[:2]
    whole = 0, 0, width, height
    first = packing or hint or ("sbs" if width > height or 0.6 * height < width < height else "tb")
    best = _split(rgb, whole, first)
    if not packing and (best.likeness < ALIKE or best.seam < CLEAR_SEAM):
        other = _split(rgb, whole, "tb" if first == "sbs" else "sbs")
        # A lone lens, cut across, is somewhat like itself and has a mirror line.
        if other.score > best.score + (0.3 if hint else 0.1) and (other.likeness > 0.75 or not best.one_blank):
            best = other
    if (best.likeness < ALIKE or best.score < SURE_SCORE) and not best.one_blank:
        best = _in_window(rgb, best, packing or "sbs")
    return best.packing, best.boxes


def _in_window(rgb: np.ndarray, whole: Split, packing: Packing) -> Split:
    """Look for the pair inside a window. Where the whole picture has a seam, only a window centred on it will do."""
    axis = X if packing == "sbs" else Y
    frames = chrome.frames(rgb)
    if whole.seam >= 2 * CLEAR_SEAM:
        frames = [frame for frame in frames if abs(frame[axis] + frame[2 + axis] / 2 - whole.centre) <= 2]
    splits = (_split(rgb, frame, packing) for frame in frames)
    sure = [
        split for split in splits if split.score >= SURE_SCORE and split.likeness >= max(ALIKE, whole.likeness + 0.1)
    ]
    return max(sure, key=lambda split: split.score, default=whole)


def _split(rgb: np.ndarray, area: Box, packing: Packing) -> Split:
    along, across = (X, Y) if packing == "sbs" else (Y, X)
    if area[2 + along] < 4 * MIN_EYE_PX or area[2 + across] < 2 * MIN_EYE_PX:
        return Split(packing, halves(area, packing), 0, 0)

    def without_margins(box: Box) -> Box:
        start, end = chrome.margins(Strip.through(rgb, box, across))
        return narrowed(box, across, start, box[2 + across] - end)

    inner = without_margins(area)
    start, end, gap_px, seam = _span(Strip.through(rgb, inner, along))
    if end - start < area[2 + along]:  # the bars just left out may have hidden the others
        inner = without_margins(narrowed(area, along, start, end))
    boxes = halves(inner, packing, gap_px)
    if min(boxes[0][2:]) < MIN_EYE_PX:
        boxes = halves(area, packing)
    slopes = np.array([_slopes(rgb[window(box)]) for box in boxes])
    fainter, stronger = sorted(np.abs(slopes[..., 2:-2]).mean(axis=(1, 2)))
    return Split(packing, boxes, seam, _likeness(slopes), fainter < min(0.01, stronger / 10))


def _span(strip: Strip) -> tuple[int, int, int, float]:
    """Where the eyes start and end along the split axis, half the gap between them, and how clearly they part."""
    length, (first, last) = len(strip), chrome.sides(strip)

    def parting(margins: tuple[int, int]) -> tuple[float, int]:
        centre = (margins[0] + length - margins[1]) / 2
        gap_px, cover = chrome.divider(strip, centre)
        return (cover, gap_px) if gap_px else (float(strip.cover[int(centre - 0.5) : int(centre) + 2].max()), 0)

    def centred(margins: tuple[int, int]) -> float:
        twice = margins[0] + length - margins[1]
        return float(strip.cover[[twice // 2, (twice + 1) // 2]].mean())

    margins = chrome.twin_bars(first, last)
    seam, gap_px = parting(margins)
    options = [[0, *(bar.depth_px for bar in side.bars)] for side in (first, last)]
    weak = {bar.depth_px for side in (first, last) for bar in side.bars if bar.cover < 2 * CLEAR_SEAM}
    for option in sorted(product(*options), key=sum):
        if sum(option) > sum(margins) or seam < CLEAR_SEAM:
            cover, gap = parting(option)
            off_centre = abs(option[0] - option[1] - margins[0] + margins[1])
            better_centred = centred(option) > centred(margins) + 0.2
            concentric = off_centre <= 2 and weak.isdisjoint(option) and (min(option) > 0 or better_centred)
            if cover >= CLEAR_SEAM and (concentric or cover > 2 * seam):
                margins, seam, gap_px = option, cover, gap
    start, end = margins[0], length - margins[1]
    if seam < 2 * CLEAR_SEAM:
        bounds = [(start, end), *((a, length - b) for a, b in product(*options))]
        return _mirror_span(strip, bounds, gap_px, seam)
    return start, end, gap_px, seam


def _mirror_span(strip: Strip, bounds: list[tuple[int, int]], gap_px: int, seam: float) -> tuple[int, int, int, float]:
    """Centre the eyes on the mirror line of their lens masks, which a black navigation bar moves without any edge."""
    start, end = bounds[0]
    lit = strip.grey[::2] > MASK_LEVEL
    if lit.mean() > 0.97:
        return start, end, gap_px, seam
    # A mask's edge has several dark pixels on one side and lit ones on the other. Opposed edges vote for their middle.
    runs = cv2.blur(lit.astype(np.float32), (4, 1), anchor=(0, 0))
    rises, falls = runs[:, 4:] - runs[:, :-4] > 0.9, runs[:, :-4] - runs[:, 4:] > 0.9
    middles = [
        np.add.outer(np.flatnonzero(up), np.flatnonzero(down)).ravel() for up, down in zip(rises, falls, strict=True)
    ]
    exact = np.bincount(np.concatenate(middles) + 8, minlength=2 * len(strip) + 1) / len(lit)
    slack = max(len(strip) // 400, 1)
    votes = np.convolve(exact, np.ones(2 * slack + 1), "same")
    for a, b in bounds:
        if votes[a + b] >= max(0.8 * votes.max(), 2 * CLEAR_SEAM):
            return a, b, gap_px if (a, b) == bounds[0] else 0, max(seam, min(votes[a + b] / 2, 1))
    twice = int(np.convolve(votes, np.ones(2 * slack + 1), "same").argmax())
    a, b = max(start, twice - end), min(end, twice - start)
    dropped = np.hstack([lit[:, start:a], lit[:, b:end]])
    if (
        seam >= CLEAR_SEAM
        or votes[twice] < max(2 * votes[start + end], 0.4)
        or not 0 < dropped.shape[1] < 0.2 * len(strip)
    ):
        return start, end, gap_px, seam
    # One object on black has a mirror line too, but fills little and leaves no icons beside it.
    is_lenses = lit[:, a:b].mean() > (0.3 if dropped.any() else 0.55) and dropped.mean() < 0.1
    return (a, b, 0, min(votes[twice] / 2, 1)) if is_lenses else (start, end, gap_px, seam)


def _slopes(eye: np.ndarray) -> np.ndarray:
    """The vertical edges of a thumbnail, from -1 to 1, so that a bright frame counts no more than a dim texture."""
    grey = cv2.cvtColor(cv2.resize(eye, (128, 96)), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (64, 48), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.tanh((small[:, 2:] - small[:, :-2]) / 12)


def _likeness(slopes: np.ndarray) -> float:
    """How well two views correlate, each of six bands at its own sideways shift of up to 40% of the width."""
    first, second = np.fft.rfft(slopes.reshape(2, 6, 8, -1), 96)
    by_shift = np.fft.irfft((first * second.conj()).sum(axis=1))
    best = np.roll(by_shift, 26, axis=1)[:, :53].max(axis=1)
    return float(best.sum() / (np.sqrt(np.square(slopes[0]).sum() * np.square(slopes[1]).sum()) + 1))

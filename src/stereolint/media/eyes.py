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
"""Below this `Split.score`, the pair may lie in a window."""
MASK_LEVEL = 12
"""Lens masks are no brighter than this, after compression."""


class Split(NamedTuple):
    """One way to cut a picture in two, and what speaks for it."""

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
    if whole.seam >= CLEAR_SEAM:  # a band right across both eyes is then part of the scene
        frames = [frame for frame in frames if frame[2 + axis] < rgb.shape[1 - axis] - MIN_EYE_PX]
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
    start, end, gap_px, seam = _span(Strip.through(rgb, inner, along), mirrored=packing == "sbs")
    if end - start < area[2 + along]:  # the bars just left out may have hidden the others
        inner = without_margins(narrowed(area, along, start, end))
    boxes = halves(inner, packing, gap_px)
    if min(boxes[0][2:]) < MIN_EYE_PX:
        boxes = halves(area, packing)
    slopes = np.array([_slopes(rgb[window(box)]) for box in boxes])
    fainter, stronger = sorted(np.abs(slopes[..., 2:-2]).mean(axis=(1, 2)))
    return Split(packing, boxes, seam, _likeness(slopes), fainter < min(0.01, stronger / 10))


class Span(NamedTuple):
    """Where the two eyes lie along the split axis."""

    start: int
    end: int
    gap_px: int
    """Half of what lies between them."""
    seam: float
    """How clearly they part in the middle."""


def _parted(strip: Strip, start: int, end: int) -> Span:
    centre = (start + end) / 2
    gap_px, cover = chrome.divider(strip, centre)
    return Span(start, end, gap_px, cover if gap_px else float(strip.cover[int(centre - 0.5) : int(centre) + 2].max()))


def _span(strip: Strip, *, mirrored: bool) -> Span:
    """Try each way to leave out bars at the ends, from the least to the most. Lens masks are `mirrored` sideways."""
    length, ends = len(strip), chrome.sides(strip)

    def centred(span: Span) -> float:
        twice = span.start + span.end
        return float(strip.cover[[twice // 2, (twice + 1) // 2]].mean())

    before, after = chrome.twin_bars(*ends)
    best = plain = _parted(strip, before, length - after)
    first, last = ([0, *(bar.depth_px for bar in side.bars)] for side in ends)
    faint = {bar.depth_px for side in ends for bar in side.bars if bar.cover < 2 * CLEAR_SEAM}
    options = sorted(product(first, last), key=sum)
    for before, after in options:
        if length - before - after < plain.end - plain.start or plain.seam < CLEAR_SEAM:
            span = _parted(strip, before, length - after)
            # Nested frames share their centre. A line one pixel thick may show on one side only.
            nested = abs(span.start + span.end - best.start - best.end) <= 2 and faint.isdisjoint((before, after))
            nested &= span.end - span.start < best.end - best.start
            nested &= min(before, after) > 0 or centred(span) > centred(best) + 0.2
            if span.seam >= CLEAR_SEAM and (nested or span.seam > max(2 * plain.seam, best.seam)):
                best = span
    if best.seam < CLEAR_SEAM and (frame := chrome.frame_bars(*ends)) > (0, 0):
        best = _parted(strip, frame[0], length - frame[1])
    if mirrored and best.seam < 2 * CLEAR_SEAM:
        return _between_lenses(strip, best, [(before, length - after) for before, after in options])
    return best


def _between_lenses(strip: Strip, span: Span, options: list[tuple[int, int]]) -> Span:
    """Centre the eyes on the mirror line of their lens masks, which a black navigation bar moves without any edge."""
    lit = strip.grey[::2] > MASK_LEVEL
    if lit.mean() > 0.97:
        return span
    lit[:, : span.start] = lit[:, span.end :] = False
    votes, near = _mirror_votes(lit), np.ones(2 * max(len(strip) // 400, 1) + 1)
    votes = np.convolve(votes, near, "same")
    for start, end in [span[:2], *options]:
        if span.start <= start < end <= span.end and votes[start + end] >= max(0.8 * votes.max(), 2 * CLEAR_SEAM):
            gap_px = span.gap_px if (start, end) == span[:2] else 0
            return Span(start, end, gap_px, max(span.seam, min(votes[start + end] / 2, 1)))

    twice = int(np.convolve(votes, near, "same").argmax())
    start, end = max(span.start, twice - span.end), min(span.end, twice - span.start)
    dropped = np.hstack([lit[:, span.start : start], lit[:, end : span.end]])
    is_clear = votes[twice] >= max(2 * votes[span.start + span.end], 2 * span.seam, 0.3)
    if not is_clear or not 0 < dropped.shape[1] < 0.2 * len(strip):
        return span
    # One object on black has a mirror line too, but fills little and leaves no icons beside it.
    is_lenses = lit[:, start:end].mean() > (0.3 if dropped.any() else 0.55) and dropped.mean() < 0.1
    cuts_a_lens = lit[:, (span.start + span.end) // 2].mean() > 0.3 + lit[:, twice // 2].mean()
    return Span(start, end, 0, min(votes[twice] / 2, 1)) if is_lenses or cuts_a_lens else span


def _mirror_votes(lit: np.ndarray) -> np.ndarray:
    """For each half-pixel position, how many pairs of opposed mask edges a scan line has about it."""
    runs = cv2.blur(lit.astype(np.float32), (4, 1), anchor=(0, 0))
    change = runs[:, 4:] - runs[:, :-4]  # 1 or -1 where four dark pixels meet four lit ones
    sums = [np.add.outer(np.flatnonzero(line > 0.9), np.flatnonzero(line < -0.9)).ravel() + 8 for line in change]
    return np.bincount(np.concatenate(sums), minlength=2 * lit.shape[1] + 1) / len(lit)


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

"""Where two eyes lie along the axis that they are split on.

Whatever the chrome, the eyes lie symmetrically about the line between them. So nothing is trimmed along this axis
unless that line shows at the new centre: as a seam, a divider, or the mirror line of two lens masks. This is what
keeps a black eye, or the blank band of a shifted one, from being taken for a margin.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.media.eyes import chrome
from stereolint.media.eyes.edges import Strip

CLEAR_SEAM, SURE_SEAM = 0.25, 0.5
"""Shares of its length along which the line between the eyes shows. Texture alone reaches about half of the first."""
MASK_LEVEL = 12
"""Lens masks are no brighter than this, after compression."""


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


def find_span(strip: Strip, *, mirrored: bool) -> Span:
    """Try each way to leave out bars at the ends, from the least to the most. Lens masks are `mirrored` sideways."""
    length, ends = len(strip), chrome.sides(strip)

    def centred(span: Span) -> float:
        twice = span.start + span.end
        return float(strip.cover[[twice // 2, (twice + 1) // 2]].mean())

    before, after = chrome.twin_bars(*ends)
    best = plain = _parted(strip, before, length - after)
    first, last = ([0, *(bar.depth_px for bar in side.bars)] for side in ends)
    faint = {bar.depth_px for side in ends for bar in side.bars if bar.cover < SURE_SEAM}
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
    if mirrored and best.seam < SURE_SEAM:
        return _between_lenses(strip, best, [(before, length - after) for before, after in options])
    return best


def _between_lenses(strip: Strip, span: Span, options: list[tuple[int, int]]) -> Span:
    """Centre the eyes on the mirror line of their lens masks, which a black navigation bar moves without any edge."""
    lit = strip.grey[::2] > MASK_LEVEL
    if np.count_nonzero(lit) > 0.97 * lit.size:
        return span
    lit[:, : span.start] = lit[:, span.end :] = False
    votes, near = _mirror_votes(lit), np.ones(2 * max(len(strip) // 400, 1) + 1)
    # Text on a dark ground has opposed edges about every line.
    votes = np.convolve(votes - cv2.blur(votes[None], (201, 1))[0], near, "same")
    for start, end in [span[:2], *options]:
        if span.start <= start < end <= span.end and votes[start + end] >= max(0.8 * votes.max(), SURE_SEAM):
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

"""Leaving out what surrounds both eyes: plain margins, bars with text or icons, and a window's frame."""

from itertools import product

import cv2
import numpy as np

from stereolint.media.eyes.edges import FAINTEST_STEP, FRAME_PX, PLAIN_LEVELS, Strip, column_means
from stereolint.media.eyes.halves import MIN_EYE_PX, X, Y, inset, slices
from stereolint.media.eyes.likeness import ALIKE, BAND_ROWS, likeness, slopes
from stereolint.media.eyes.splits import CLEAR_SEAM, SURE_SEAM, Split

RINGING_PX = 8
"""JPEG disturbs a flat margin within one block of its edge."""
WIDEST_BORDER = 0.042
"""As a share of the width. Up to this, black at both ends is the eyes' own border, as a film's floating window is."""
STRAIGHT, FLANK = 0.75, 0.04
"""A margin is straight if the picture beside it is `STRAIGHT` times as long as it is a share `FLANK` further in."""
DEEPEST_BAR = 0.17
"""As a share of the picture. A deeper band is more likely sky or floor."""
BAR_COVER = 0.7
"""The share of the width along which a bar's edge must show. Above a half, so that one eye cannot make it."""
BAR_DETAIL, TEXT_LEVELS = 0.15, 36
"""Text and icons take up less than this share of a bar, and stand out from it by more than so many levels."""
REPEATED = 0.7
"""The likeness from which a band's two halves show the same thing. Text resembles other text, so it is high."""
AS_ALIKE = 0.1
"""Without a seam to go by, trimming may lower the likeness by this much."""
LENS_VOTES, LENS_CUT = 0.3, 0.15
"""Shares of the scan lines: on which two lenses must mirror each other, and on which the middle must cut one."""


def trimmed(split: Split, *, in_window: bool = False) -> Split:
    """The split without whatever surrounds both eyes."""
    split = _without_margins(split)
    bare = _without_bars(split, in_window)
    if in_window or bare is not split:
        bare = _without_frame(bare)
        if (inner := _without_margins(bare)) is not bare:  # a plain wallpaper above a task bar, around a window
            return trimmed(inner)
    return _between_lenses(bare) if bare.axis == X and bare.seam < CLEAR_SEAM else bare


def _may_replace(old: Split, new: Split) -> bool:
    """The line between the eyes never moves off a seam, or a shifted eye's blank band would pass for a margin."""
    if new is old or min(new.area[2:]) < 2 * MIN_EYE_PX or not old.is_crossed_by(new.area):
        return False
    if new.centre == old.centre or new.seam >= max(CLEAR_SEAM, 2 * old.seam):
        return True
    return old.seam < CLEAR_SEAM and new.likeness >= max(ALIKE, old.likeness - AS_ALIKE)


def _without_margins(split: Split) -> Split:
    """Leave out a letterbox, a pillarbox or a mount of one colour."""
    part = split.rgb[slices(split.area)]
    corners = part[[0, 0, -1, -1], [0, -1, 0, -1]]
    if np.ptp(corners, axis=0).max() > PLAIN_LEVELS:
        return split
    colour = corners.mean(axis=0)
    filled = cv2.inRange(part, colour - PLAIN_LEVELS, colour + PLAIN_LEVELS) == 0
    along, across = (_margins(split, filled, axis) for axis in (split.axis, 1 - split.axis))
    border_px = WIDEST_BORDER * len(split.strip) if colour.max() <= PLAIN_LEVELS else 0
    level = split.inset(1 - split.axis, *across) if all(across) else split  # a lone margin may be sky
    for ends in (along, (min(along), min(along))):  # beside a black eye, one margin looks deeper than it is
        inner = level.inset(split.axis, *ends) if max(ends) > border_px else level
        if _may_replace(split, inner) and _eyes_meet(inner, colour):
            return inner
    return split


def _margins(split: Split, filled: np.ndarray, axis: int) -> tuple[int, int]:
    """The depth of the plain margin at each end of an axis. The flank of a lens mask is not straight, and gives 0."""
    lengths = column_means(filled) if axis == X else np.count_nonzero(filled, axis=1) / filled.shape[1]
    heights, depths = Strip(split.rgb, split.area, axis).height, []
    for length, height in ((lengths, heights), (lengths[::-1], heights[::-1])):
        depth = int((length > 0).argmax())
        if depth:  # go on through any ringing, to the edge itself
            depth += int(height[depth : depth + RINGING_PX + 1].argmax())
        inside = length[depth:][: max(round(FLANK * len(length)), 2)]
        is_straight = inside[:2].max(initial=0) >= max(STRAIGHT * inside.max(initial=0), CLEAR_SEAM)
        depths.append(depth if is_straight else 0)
    return depths[0], depths[1]


def _eyes_meet(split: Split, margin: np.ndarray) -> bool:
    """Where the margin's colour also runs between the halves, it is their background, and they are two panels."""
    beside_px = len(split.strip) // 2 - 2  # this leaves two lines of each eye
    middle = split.rgb[slices(inset(split.area, split.axis, beside_px, beside_px))]
    filled = (np.abs(middle - margin).max(axis=2) > PLAIN_LEVELS).mean(axis=split.axis)
    if split.seam < CLEAR_SEAM:
        return bool(filled.min() == 1)
    return bool(filled.min() >= CLEAR_SEAM) or split.one_blank


def _without_bars(split: Split, in_window: bool) -> Split:
    """Leave out title, menu and task bars."""
    height = split.area[3]
    tops, bottoms = split.columns.depths(BAR_COVER, int(DEEPEST_BAR * height))

    def is_bar(before: int, after: int) -> bool:
        return _is_bar(split.rgb[slices(inset(split.area, Y, before, after))], in_window)

    top = next((depth for depth in tops[::-1] if is_bar(0, height - depth)), 0)
    bottom = next((depth for depth in bottoms[::-1] if is_bar(height - depth, 0)), 0)
    inner = split.inset(Y, top, bottom)
    return inner if _may_replace(split, inner) else split


def _is_bar(band: np.ndarray, in_window: bool) -> bool:
    """A bar is smooth, has no seam, and shows its text once. Without text it may be sky, unless it is in a window."""
    grey = cv2.cvtColor(band[:, FRAME_PX:-FRAME_PX], cv2.COLOR_RGB2GRAY)
    steps, middle = cv2.absdiff(grey[:, 1:], grey[:, :-1]), grey.shape[1] // 2
    at_middle = steps[:, middle - 2 : middle + 1].max(axis=1)
    beside = steps[:, [middle - 4, middle + 2]].max(axis=1).astype(int)
    if (at_middle > 2 * beside + FAINTEST_STEP).mean() >= CLEAR_SEAM:
        return False
    is_detail = cv2.absdiff(grey[:, 4:], grey[:, :-4]) > PLAIN_LEVELS
    if is_detail.mean() > BAR_DETAIL:
        return False
    has_text = len(grey) > FRAME_PX and steps.max() > TEXT_LEVELS
    first, second = slopes(grey[:, :middle], BAND_ROWS), slopes(grey[:, -middle:], BAND_ROWS)
    return (has_text or in_window) and likeness(first, second) < REPEATED


def _without_frame(split: Split) -> Split:
    """Leave out the thin lines around a window. Where they differ from side to side, the seam decides."""
    ends = Strip(split.rgb, split.area, 1 - split.axis).depths(BAR_COVER, FRAME_PX)
    split = split.inset(1 - split.axis, *(max(depths, default=0) for depths in ends))
    first, last = split.strip.depths(SURE_SEAM, FRAME_PX)

    def merit(ends: tuple[int, int]) -> tuple[float, int]:
        """The seam in the middle of what these ends leave, and then how much frame they take off."""
        twice_centre = len(split.strip) + ends[0] - ends[1]
        seam = split.strip.cover[[twice_centre // 2, (twice_centre + 1) // 2]].mean()
        return seam if seam >= CLEAR_SEAM / 2 else 0, sum(ends)

    return split.inset(split.axis, *max(product([0, *first], [0, *last]), key=merit))


def _between_lenses(split: Split) -> Split:
    """Leave out a phone's navigation bar, which is as black as the lens masks and so has no edge.

    It shows in that the middle of the picture cuts through a lens, and the masks mirror each other about another line.
    """
    lit = split.strip.grey > PLAIN_LEVELS
    length, lit_share = lit.shape[1], column_means(lit)
    if lit_share[length // 2] < LENS_CUT or min(lit_share[0], lit_share[-1]) > BAR_DETAIL:
        return split
    votes = _mirror_votes(lit)
    twice_centre = int(votes.argmax())
    extra = twice_centre - length
    is_mirrored = votes[twice_centre] >= max(LENS_VOTES, 2 * votes[length])
    cuts_lens = lit_share[length // 2] >= lit_share[twice_centre // 2] + LENS_CUT
    if not (is_mirrored and cuts_lens and abs(extra) <= DEEPEST_BAR * length):
        return split
    bar = lit_share[:extra] if extra > 0 else lit_share[extra:]
    return split.inset(X, max(extra, 0), max(-extra, 0)) if bar.mean() < BAR_DETAIL else split


def _mirror_votes(lit: np.ndarray) -> np.ndarray:
    """For each half-pixel position, how many pairs of mask edges mirror each other about it, in a mean scan line.

    Each edge from dark to lit is paired with each from lit to dark, and the two vote for the point midway.
    """
    runs = cv2.blur(lit.astype(np.float32), (4, 1), anchor=(0, 0))
    change = runs[:, 4:] - runs[:, :-4]  # 1 or -1 where four dark pixels meet four lit ones
    # An edge lies four pixels past its index, so a sum of two gains eight.
    sums = [np.add.outer(np.flatnonzero(line == 1), np.flatnonzero(line == -1)).ravel() + 8 for line in change]
    votes = np.bincount(np.concatenate(sums), minlength=2 * lit.shape[1] + 1) / len(lit)
    return np.convolve(votes, [0.5, 0.8, 1, 0.8, 0.5], "same")  # a pixel off still counts

"""Text that reads differently in the two eyes.

Dense matching bends to fit one word onto another, and the network's cells blur them. But a word is rigid, so it must
be found whole somewhere on the same rows of the other eye.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.detect.closeups.sighting import Sighting
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.loops import compiled
from stereolint.geometry.working_size import HEIGHT, SIZE, WIDTH, grey

STROKE_LEVELS = 40
"""The least contrast of a letter with its paper. Less finds fainter text, and more that is not text."""
HEIGHTS_PX = (5, 44)
"""The heights of a word, with a pixel of paper above and below. Smaller text is a blur, and larger is an object."""
FEWEST_STROKES = 3
"""How many strokes a line through a word must cross."""
PLAIN_PAPER = 0.2
"""How far the paper around a word may vary, as a share of the word's contrast."""
SAME_WORD = 0.8
"""The correlation at which a word counts as found."""
OTHER_WORD = 0.69
"""Below this mean correlation, two lost words are a fault. Raising it reports smaller changes, and more aliasing."""
SMALLEST_WORD_PX = 400
"""The area of the smallest word that is read. Aliasing alone can garble a smaller one."""
PERIPHERY = 0.4
"""Words farther than this share of the eye from its middle are not read, since foveation may garble them."""
_PLAINLY_SAME = 0.93
"""A word that matches this well at the working size is not read again in a larger picture."""
_MOST_ZOOM = 3
_MARGIN_PX = 1
_UNREAD_ROWS = int((0.5 - PERIPHERY) * HEIGHT - HEIGHTS_PX[1] / 2) - 3
"""No word that is read comes near these rows at the top and the bottom."""
_SLANTS = [(stretch, shear) for stretch in (1, 0.94, 1.06, 0.88, 1.13) for shear in (0, -0.12, 0.12)]
"""How a near panel that is turned away stretches and shears a word between the eyes."""
_SQUARE = np.ones((3, 3), np.uint8)


class _Word(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int
    paper: float
    contrast: float
    """Negative for dark ink."""
    likeness: float
    """Its best correlation with anything that the other eye shows on its rows."""


def other_words(geometry: Geometry) -> Iterator[Sighting]:
    """The places where each eye has words that the other lacks, in the same ink on the same paper.

    A word that is merely hidden from the other eye has no such counterpart.
    """
    if not (in_left := _lost_words(geometry, 0)):
        return
    in_right = _lost_words(geometry, 1)
    for word in in_left:
        for other in in_right:
            if _in_one_place(geometry, word, other):
                likeness = (word.likeness + other.likeness) / 2
                yield Sighting(np.array([word[:4], other[:4]], float), (1 - likeness) / (1 - OTHER_WORD))


def _lost_words(geometry: Geometry, side: int) -> list[_Word]:
    return [word for box in _islands(geometry.greys[side]) if (word := _lost_word(geometry, side, box))]


def _islands(picture: np.ndarray) -> list[list[int]]:
    """The corners of the clusters of sharp edges that have a word's shape and touch no other edges."""
    rows = picture[_UNREAD_ROWS:-_UNREAD_ROWS]
    edges = cv2.compare(cv2.morphologyEx(rows, cv2.MORPH_GRADIENT, _SQUARE), STROKE_LEVELS, cv2.CMP_GE)
    # At half the width, a word's letters run together.
    in_either_of_two = edges.view(np.uint16) > 0
    count, labels = cv2.connectedComponents(in_either_of_two.view(np.uint8), ltype=cv2.CV_16U)
    measures = np.tile([WIDTH, HEIGHT, 0, 0, 0], (count, 1))
    _measure_islands(labels, measures)
    left, top, right, bottom, area = (measures[1:] * (2, 1, 2, 1, 2) + (0, _UNREAD_ROWS, 0, _UNREAD_ROWS, 0)).T
    width, height = right - left, bottom - top
    shaped = (height >= HEIGHTS_PX[0]) & (height <= HEIGHTS_PX[1]) & (width >= 1.3 * height)
    shaped &= area > width * height / 2
    corners = np.stack([left, top, right, bottom], 1) + np.multiply(_MARGIN_PX, (-1, -1, 1, 1))
    inside = (corners >= 0).all(1) & (corners[:, 2:] <= picture.shape[::-1]).all(1)
    central = np.hypot((left + width / 2) / WIDTH - 0.5, (top + height / 2) / HEIGHT - 0.5) < PERIPHERY
    return corners[shaped & inside & central].tolist()


@compiled
def _measure_islands(labels: np.ndarray, measures: np.ndarray) -> None:
    """Each one's left, top, right, bottom and area. It goes run by run, where OpenCV would go pixel by pixel."""
    height, width = labels.shape
    for y in range(height):
        x = 0
        while x < width:
            first, label = x, labels[y, np.uint64(x)]
            while x < width and labels[y, np.uint64(x)] == label:
                x += 1
            island = measures[label]
            island[0], island[1] = min(island[0], first), min(island[1], y)
            island[2], island[3] = max(island[2], x), y + 1
            island[4] += x - first


def _lost_word(geometry: Geometry, side: int, box: list[int]) -> _Word | None:
    """The island as a word, if it is strokes on plain paper that the other eye lacks."""
    left, top, right, bottom = box
    patch, zoom = geometry.greys[side][top:bottom, left:right], _zoom(geometry)
    if patch.size * max(zoom, 1) ** 2 < SMALLEST_WORD_PX:
        return None
    border = np.sort(patch[[0, -1]], None)
    paper, outliers = float(border[len(border) // 2]), len(border) // 10
    if border[-1 - outliers] - border[outliers] > PLAIN_PAPER * abs(_contrast(patch, paper)):
        return None
    first, last = _reach(geometry, left, right)
    if last - first < right - left:
        return None
    band_box = [first, max(top - 1, 0), last, min(bottom + 1, HEIGHT)]
    band = geometry.greys[1 - side][band_box[1] : band_box[3], first:last]
    if zoom > 1:
        if _likeness(patch, band, _SLANTS[:1]) >= _PLAINLY_SAME:
            return None
        patch, band = _enlarged(geometry, side, box, zoom), _enlarged(geometry, 1 - side, band_box, zoom)
    contrast = _contrast(patch, paper)
    ink = (patch - paper) / contrast > 0.5
    strokes_by_row = (ink[:, 1:] > ink[:, :-1]).sum(1)
    if (strokes_by_row >= FEWEST_STROKES).sum() < 3:
        return None
    likeness = _likeness(patch, band, _SLANTS)
    return _Word(left, top, right, bottom, paper, contrast, likeness) if likeness < SAME_WORD else None


def _contrast(patch: np.ndarray, paper: float) -> float:
    darkest, brightest = cv2.minMaxLoc(patch)[:2]
    return max(darkest - paper, brightest - paper, 1.0, key=abs)


def _reach(geometry: Geometry, left: int, right: int) -> tuple[int, int]:
    """The columns of the other eye, which is mirrored, in which these may lie at any depth."""
    low, steps = geometry.search
    slack_px = (right - left) // 8 + 2
    return max(WIDTH - right + 2 * low - slack_px, 0), min(WIDTH - left + 2 * (low + steps) + slack_px, WIDTH)


def _zoom(geometry: Geometry) -> int:
    """How many times finer than the working size a word can be read."""
    return min(round(geometry.pair.size[0] / WIDTH), _MOST_ZOOM)


def _enlarged(geometry: Geometry, side: int, box: list[int], zoom: int) -> np.ndarray:
    """A box of `Geometry.straight` in grey, read afresh from the picture as it came."""
    left, top, right, bottom = box
    xs, ys = (np.arange(start * zoom + 0.5, end * zoom) / zoom for start, end in ((left, right), (top, bottom)))
    places = np.dstack(np.meshgrid(WIDTH - xs if side else xs, ys)) - 0.5
    places = (geometry.alignment.restore(places, side) + 0.5) / SIZE * geometry.pair.size - 0.5
    return grey(cv2.remap(geometry.pair.eyes[side], np.float32(places), None, cv2.INTER_LINEAR))


def _likeness(patch: np.ndarray, mirrored_band: np.ndarray, slants: list[tuple[float, float]]) -> float:
    # The blur forgives a word that falls between the other eye's pixels.
    patch, band = (cv2.GaussianBlur(each, (3, 3), 0.7) for each in (patch, cv2.flip(mirrored_band, 1)))
    height, width = patch.shape
    best = -1.0
    for stretch, shear in slants:
        slant = np.array([[stretch, shear, (1 - stretch) * width / 2 - shear * height / 2], [0, 1, 0]])
        slanted = cv2.warpAffine(patch, slant, (width, height), borderMode=cv2.BORDER_REPLICATE)
        best = max(best, float(cv2.matchTemplate(band, slanted, cv2.TM_CCOEFF_NORMED).max()))
        if best >= SAME_WORD:
            break
    return best


def _in_one_place(geometry: Geometry, word: _Word, other: _Word) -> bool:
    """Whether a word of the left eye and one of the mirrored right could be one piece of one panel."""
    heights = word.bottom - word.top, other.bottom - other.top
    shared_rows = min(word.bottom, other.bottom) - max(word.top, other.top)
    in_strip = np.s_[word.top // 4 : word.bottom // 4 + 1, word.left // 2 : word.right // 2]
    disparity_px = 2 * np.median(geometry.rows[0].disparity[in_strip])
    overlap_px = min(word.right, WIDTH - other.left + disparity_px) - max(word.left, WIDTH - other.right + disparity_px)
    return bool(
        shared_rows >= 0.6 * max(heights)
        and overlap_px >= min(heights)
        and abs(word.paper - other.paper) <= PLAIN_PAPER * abs(word.contrast)
        and 0.6 < other.contrast / word.contrast < 1 / 0.6
    )

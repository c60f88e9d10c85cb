"""What a finding looks like, in a few numbers that outlast a change of viewpoint. Bugs are told apart by these."""

from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.boxes import EYES, Eye
from stereolint.core.pair import StereoPair
from stereolint.core.result import Colour, Finding, Look

PATCH_PX = 16
"""A finding's box is averaged down to this many pixels a side, which forgives a slight misplacement."""
DIFFERING_SHARE = 0.5
"""A pixel is part of the fault if it differs by this share of what the most differing ones do. Higher takes fewer."""
SCENE_CELLS = (2, 2)
_SAMPLE_STEP_PX = 8


def look_of(left: np.ndarray, right: np.ndarray, mask: np.ndarray | None = None) -> Look:
    """From two aligned pictures of one size, and where they differ if that is known."""
    if mask is None:
        gaps = cv2.absdiff(left, right).max(axis=2)
        mask = gaps >= DIFFERING_SHARE * np.quantile(gaps, 0.95)
    return Look(_median(left[mask > 0]), _median(right[mask > 0]))


def with_looks(pair: StereoPair, findings: list[Finding]) -> list[Finding]:
    """The findings, each with its place in the eye, its look and the colours of its scene."""
    if not findings:
        return findings
    cells = cv2.resize(pair.left[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX], SCENE_CELLS, interpolation=cv2.INTER_AREA)
    scene = [_median(cell[None]) for cell in cells.reshape(-1, 3)]
    described = []
    for finding in findings:
        look = finding.look or look_of(*(_patch(pair, finding, eye) for eye in EYES))
        place = place_in_eye(pair, finding, "left")
        described.append(replace(finding, place=place, look=replace(look, scene=scene)))
    return described


def place_in_eye(pair: StereoPair, finding: Finding, eye: Eye) -> tuple[float, float, float, float]:
    """A finding's box as shares of the eye's width and height."""
    origin, (x, y, w, h) = pair.placements[EYES.index(eye)], finding.boxes[eye]
    width, height = pair.size[0] * origin.scale_x, pair.size[1] * origin.scale_y
    return (x - origin.x) / width, (y - origin.y) / height, w / width, h / height


def _patch(pair: StereoPair, finding: Finding, eye: Eye) -> np.ndarray:
    x, y, width, height = np.multiply(place_in_eye(pair, finding, eye), pair.size * 2).round().astype(int)
    x, y = np.clip((x, y), 0, np.subtract(pair.size, 1))
    pixels = pair.eyes[EYES.index(eye)][y : y + max(height, 1), x : x + max(width, 1)]
    return cv2.resize(pixels, (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA)


def _median(pixels: np.ndarray) -> Colour:
    red, green, blue = (round(channel) for channel in np.median(pixels, axis=0))
    return red, green, blue

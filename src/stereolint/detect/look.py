"""What a finding looks like, in a few numbers that outlast a change of viewpoint. Bugs are told apart by these."""

from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.boxes import EYES, Eye
from stereolint.core.pair import StereoPair
from stereolint.core.result import Colour, Finding, Look
from stereolint.geometry.quantiles import median, quantiles
from stereolint.geometry.working_size import brightest

PATCH_PX = 24
"""A finding's box is averaged down to this many pixels a side, which forgives a slight misplacement."""
DIFFERING_SHARE = 0.5
"""A pixel is part of the fault if it differs by this share of what the most differing ones do. Higher takes fewer."""
MARGIN = 0.25
"""How much of the surroundings a patch takes on each side, as a share of the box."""
STANDING_OUT, NOISE_LEVELS = 1.5, 10
"""How many times more, and by how many levels, the pixels must be unlike their surroundings in one eye."""
_RING_PX = (3, 7)
SCENE_CELLS = (2, 2)
_SAMPLE_STEP_PX = 8
_SAMPLES_A_SIDE = 6 * PATCH_PX
"""A larger box is sampled at no fewer than this before it is averaged."""


def look_of(left: np.ndarray, right: np.ndarray, mask: np.ndarray | None = None) -> Look:
    """From two aligned pictures of one size, and where they differ if that is known."""
    if mask is None:
        differences = brightest(cv2.absdiff(left, right))
        mask = differences >= DIFFERING_SHARE * quantiles(differences, 0.95)
    inside = np.ascontiguousarray(mask > 0)
    colours = [_median(eye[inside]) for eye in (left, right)]
    near, farther = (cv2.dilate(inside.view(np.uint8), np.ones((side, side))) for side in _RING_PX)
    if not (ring := farther > near).any():
        return Look(colours[0], colours[1])
    # The surroundings may have several colours, and it is enough for a background to resemble some of them.
    unlikeness = [
        quantiles(np.linalg.norm(eye[ring] - np.array(colour), axis=1), 0.25)
        for eye, colour in zip((left, right), colours, strict=True)
    ]
    is_plain = max(unlikeness) > STANDING_OUT * min(unlikeness) + NOISE_LEVELS
    return Look(colours[0], colours[1], EYES[int(np.argmax(unlikeness))] if is_plain else None)


def with_looks(pair: StereoPair, findings: list[Finding]) -> list[Finding]:
    """The findings, each with its place in the eye, its look and the colours of its scene."""
    if not findings:
        return findings
    cells = cv2.resize(pair.left[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX], SCENE_CELLS, interpolation=cv2.INTER_AREA)
    scene = [(red, green, blue) for red, green, blue in cells.reshape(-1, 3).tolist()]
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
    corner, size = np.reshape(place_in_eye(pair, finding, eye), (2, 2)) * pair.size
    left, top = np.clip(corner - MARGIN * size, 0, np.subtract(pair.size, 1)).astype(int)
    right, bottom = np.maximum(np.ceil(corner + (1 + MARGIN) * size), (left + 1, top + 1)).astype(int)
    pixels = pair.eyes[EYES.index(eye)][top:bottom, left:right]
    step = max(1, min(pixels.shape[:2]) // _SAMPLES_A_SIDE)
    return cv2.resize(pixels[::step, ::step], (PATCH_PX, PATCH_PX), interpolation=cv2.INTER_AREA)


def _median(pixels: np.ndarray) -> Colour:
    red, green, blue = (round(channel) for channel in median(pixels))
    return red, green, blue

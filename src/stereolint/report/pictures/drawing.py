"""Drawing findings on their pair. Everything here takes and gives arrays."""

import cv2
import numpy as np

from stereolint.core.boxes import EYES, Box, Eye
from stereolint.core.judgement import Evidence
from stereolint.core.pair import StereoPair
from stereolint.core.result import Colour, Finding
from stereolint.detect.look import place_in_eye

EYE_PX = 960
"""The longer side of an eye in a report, at most."""
ZOOM_PX = 320
ZOOM_CONTEXT, LEAST_ZOOMED_PX = 1.6, 48
"""A zoom shows this many times the finding's longer side, and at least so many pixels."""
GAP_PX = 6
MARK = (255, 214, 10)
INK = (16, 18, 22)
_LEVELS = np.linspace(0, 1, 256).reshape(256, 1, 1)
_GLOW = np.uint8(cv2.applyColorMap(np.uint8(235 * _LEVELS), cv2.COLORMAP_INFERNO)[..., ::-1] * (0.5 + 0.35 * _LEVELS))
_GREY_SHARE = np.uint8(255 * (0.5 - 0.35 * _LEVELS))
"""For each of 256 levels of heat: the colour to add, and how much of the eye's grey shows through."""


def annotated(pair: StereoPair, findings: list[Finding], eye_px: int = EYE_PX) -> np.ndarray:
    """Both eyes side by side, with each finding's boxes and name."""
    eyes = []
    for eye, picture in zip(EYES, pair.eyes, strict=True):
        canvas = shown(pair, picture, eye_px)
        height, width = canvas.shape[:2]
        for finding in reversed(findings):  # the strongest ends on top
            x, y, w, h = map(round, _box_at_size(pair, finding, eye, width, height))
            outline(canvas, (x, y, w, h))
            label(canvas, f"{finding.category} {finding.confidence:.2f}", x - 3, y - 3 if y > 24 else y + h + 24)
        label(canvas, f"{eye} eye", 0, height, colours=(INK, (235, 235, 235)))
        eyes.append(canvas)
    return beside(eyes)


def zoomed(pair: StereoPair, finding: Finding) -> np.ndarray:
    """The surroundings of the finding in both eyes, from the full-size pixels."""
    width, height = pair.size
    boxes = [_box_at_size(pair, finding, eye, width, height) for eye in EYES]
    side = max(LEAST_ZOOMED_PX, ZOOM_CONTEXT * max(max(w * pair.pixel_aspect, h) for _, _, w, h in boxes))
    crop_w, crop_h = min(width, round(side / pair.pixel_aspect)), min(height, round(side))
    scale = ZOOM_PX / max(crop_w * pair.pixel_aspect, crop_h)
    size = max(1, round(crop_w * pair.pixel_aspect * scale)), max(1, round(crop_h * scale))
    crops = []
    for picture, (x, y, w, h) in zip(pair.eyes, boxes, strict=True):
        x0 = int(np.clip(x + (w - crop_w) / 2, 0, width - crop_w))
        y0 = int(np.clip(y + (h - crop_h) / 2, 0, height - crop_h))
        crops.append(_resized(picture[y0 : y0 + crop_h, x0 : x0 + crop_w], size))
    return beside(crops)


def _box_at_size(pair: StereoPair, finding: Finding, eye: Eye, width: int, height: int) -> list[float]:
    return np.multiply(place_in_eye(pair, finding, eye), (width, height, width, height)).tolist()


def heat_map(pair: StereoPair, evidence: Evidence) -> np.ndarray:
    """Both eyes in dim grey, glowing where they are suspect."""
    eyes = []
    for picture, heat in zip(pair.eyes, evidence.heat, strict=True):
        grey = shown(pair, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        level = cv2.resize(cv2.convertScaleAbs(heat, alpha=255), grey.shape[::-1])
        dim = cv2.multiply(grey, cv2.LUT(level, _GREY_SHARE), scale=1 / 255)
        eyes.append(cv2.add(cv2.applyColorMap(level, _GLOW), cv2.cvtColor(dim, cv2.COLOR_GRAY2RGB)))
    return beside(eyes)


def telling_colour(zoom: np.ndarray) -> Colour:
    """The colour at the middle of a finding's zoom, in the eye where that stands out more from what is around it."""
    # Each eye becomes 9×9 cells. The middle nine are compared with cells along the top and the bottom.
    halves = np.array_split(cv2.resize(zoom[::4, ::4], (18, 9), interpolation=cv2.INTER_AREA), 2, axis=1)
    middles = [np.median(half[3:6, 3:6], axis=(0, 1)) for half in halves]
    contrasts = [np.abs(half[::8, ::2] - middle).mean() for half, middle in zip(halves, middles, strict=True)]
    red, green, blue = (round(channel) for channel in middles[int(np.argmax(contrasts))])
    return red, green, blue


def shown(pair: StereoPair, picture: np.ndarray, eye_px: int = EYE_PX) -> np.ndarray:
    """A copy of a picture of one eye, in the shape and size that a report shows."""
    width, height = pair.size[0] * pair.pixel_aspect, pair.size[1]
    scale = min(1, eye_px / max(width, height))
    return _resized(picture, (max(1, round(width * scale)), max(1, round(height * scale))))


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """OpenCV averages quickly only when it halves, so a large picture is first halved as often as it can be."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        even = picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2]
        picture = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR if size[0] < picture.shape[1] else cv2.INTER_CUBIC)


def overlapping(left: np.ndarray, right: np.ndarray, offset_px: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns that both eyes have, once the right one is slid by a frustum offset."""
    start, end = max(offset_px, 0), left.shape[1] + min(offset_px, 0)
    return left[:, start:end], right[:, start - offset_px : end - offset_px]


def beside(pictures: list[np.ndarray]) -> np.ndarray:
    gap = np.full((pictures[0].shape[0], GAP_PX, 3), INK, np.uint8)
    return np.hstack([pictures[0], gap, pictures[1]])


def outline(canvas: np.ndarray, box: Box) -> None:
    """Just outside the box, so that it hides nothing, and edged in dark, so that it shows on any colour."""
    x, y, width, height = box
    far_x, far_y = min(x + width + 2, canvas.shape[1] - 2), min(y + height + 2, canvas.shape[0] - 2)
    for colour, thickness in ((INK, 4), (MARK, 2)):
        cv2.rectangle(canvas, (max(x - 2, 1), max(y - 2, 1)), (far_x, far_y), colour, thickness)


def label(canvas: np.ndarray, text: str, x: int, bottom: int, colours: tuple[Colour, Colour] = (MARK, INK)) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.5
    width = cv2.getTextSize(text, *font, 1)[0][0] + 10
    x, bottom = max(0, min(x, canvas.shape[1] - width)), bottom if bottom <= canvas.shape[0] else 22
    cv2.rectangle(canvas, (x, bottom - 21), (x + width, bottom), colours[0], cv2.FILLED)
    cv2.putText(canvas, text, (x + 5, bottom - 6), *font, colours[1], 1, cv2.LINE_AA)

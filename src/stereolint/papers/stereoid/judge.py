"""Judging one pair with a trained StereoID model."""

from pathlib import Path

import cv2
import numpy as np

from stereolint.core.boxes import EYES, Box, Eye
from stereolint.core.categories import UNCLASSIFIED
from stereolint.core.judgement import Evidence, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, PaintingError
from stereolint.papers.stereoid.depth import load_estimator
from stereolint.papers.stereoid.distance import score
from stereolint.papers.stereoid.model import Model
from stereolint.papers.stereoid.views import Views, make_views
from stereolint.training.modelfile import find_device

MESSAGE = "The right eye differs unusually from the one that was painted from the left eye, most of all here."


class PaintingJudge:
    """Has the call of `detect.judge`."""

    def __init__(self, folder: Path, depth_model: str | None, device: str) -> None:
        self.model = Model.load(folder, find_device(device))
        name = depth_model or self.model.preset.depth_model
        self.estimator = load_estimator(name, find_device(device)) if self.model.translator.uses_depth else None

    def __call__(self, pair: StereoPair, *, sensitivity: float = 0.5, **_: object) -> Judgement:
        views = make_views(pair, self.model.preset)
        parts, error = self.model.measure(views.stacked(self.model.preset, self.estimator))
        distance = parts.total(self.model.weights)
        confidence = score(distance, self.model.threshold)
        error = cv2.GaussianBlur(error, (0, 0), error.shape[1] / 40)
        findings = []
        if confidence >= 1 - sensitivity:
            place = worst_place(error)
            boxes = {eye: pair.source_box(eye, _in_eye(place, views, eye, pair.size)) for eye in EYES}
            measured = PaintingError(distance, *parts)
            findings.append(Finding(UNCLASSIFIED, confidence, boxes, MESSAGE, painting_error=measured))
        return Judgement(confidence, findings, lambda: _evidence(pair, views, error))


def worst_place(error: np.ndarray) -> np.ndarray:
    """The box around the map's peak, out to half its height above the calm parts, in shares of the map's sides."""
    high = error >= (error.max() + np.quantile(error, 0.1)) / 2
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(high.astype(np.uint8))
    return boxes[labels.flat[error.argmax()], :4] / np.tile(error.shape[::-1], 2)


def _margin(views: Views, eye: Eye) -> float:
    """The share of an eye's width that was cut off its left side."""
    return max(0.0, views.offset if eye == "left" else -views.offset)


def _in_eye(place: np.ndarray, views: Views, eye: Eye, size: tuple[int, int]) -> Box:
    kept = 1 - abs(views.offset)
    x, y, width, height = (place * (kept, 1, kept, 1) + (_margin(views, eye), 0, 0, 0)) * np.tile(size, 2)
    return int(x), int(y), max(1, int(width)), max(1, int(height))


def _evidence(pair: StereoPair, views: Views, error: np.ndarray) -> Evidence:
    def heat(eye: Eye) -> np.ndarray:
        """The map, with the margins that were cut off this eye put back."""
        margins = np.array([_margin(views, eye), abs(views.offset) - _margin(views, eye)])
        margins_px = np.rint(margins * error.shape[1] / (1 - abs(views.offset))).astype(int)
        return np.pad(error.clip(0, 1), ((0, 0), margins_px))

    shift = np.array([[1, 0, views.offset * pair.size[0]], [0, 1, 0]])
    # The band that the right eye lacks is black in both pictures, so that it does not flash in a blink.
    moved, shared = (cv2.warpAffine(eye, shift, pair.size) for eye in (pair.right, np.ones_like(pair.right)))
    return Evidence(pair.left * shared, moved, (heat("left"), heat("right")))

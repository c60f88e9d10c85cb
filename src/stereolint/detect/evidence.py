"""The pictures that show why a pair was judged as it was."""

import cv2
import numpy as np

from stereolint.detect.subject import Subject
from stereolint.geometry.frame import SIZE, resize
from stereolint.result import Evidence

LONGEST_SIDE_PX = 1280


def draw_evidence(subject: Subject) -> Evidence:
    geometry, heat = subject.geometry, subject.prediction.heat
    pair, alignment = geometry.pair, geometry.alignment
    shrink = min(1, LONGEST_SIDE_PX / max(pair.size))
    size = (max(1, round(pair.size[0] * shrink)), max(1, round(pair.size[1] * shrink)))
    heats = [alignment.unrectify(cv2.resize(heat[side, :, :: 1 - 2 * side], SIZE), side) for side in (0, 1)]

    # Inside a fault, matching is a guess that would smear what the blink should show. Take the depth around it.
    disparity = geometry.rows[0].disparity
    trust = cv2.resize(1 - cv2.dilate(heat[0], np.ones((3, 3))), disparity.shape[::-1]).clip(1e-3, 1) ** 4
    around = cv2.blur(disparity * trust, (61, 35)) / cv2.blur(trust, (61, 35)).clip(1e-9)
    smooth = np.where(trust > 0.3, cv2.medianBlur(disparity, 5), around.clip(disparity.min(), disparity.max()))
    disparity_px = alignment.unrectify(2 * cv2.resize(smooth, size), 0)

    places = alignment.straighten((np.dstack(np.meshgrid(*map(np.arange, size))) + 0.5) / size * SIZE - 0.5, 0)
    places[..., 0] -= disparity_px
    in_right = (alignment.restore(places, 1) + 0.5) / SIZE * size - 0.5
    left, right = (resize(eye, size) for eye in pair.eyes)
    return Evidence(left, cv2.remap(right, np.float32(in_right), None, cv2.INTER_LINEAR), (heats[0], heats[1]))

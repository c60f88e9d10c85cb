"""One pair under examination: what the checks share, and how they state a finding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Finding
from stereolint.detect.features import channels_for, features
from stereolint.detect.network import MAIN, open_session
from stereolint.detect.thresholds import DOUBT_LOGITS, EVIDENCE_THRESHOLD, VIEW_THRESHOLDS
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import SIZE

Corners = Sequence[float] | np.ndarray
"""Left, top, right and bottom, in working pixels."""
WHOLE_EYE = (0, 0, *SIZE)
HEAT_STRIDE_PX = 8
WIDEST_OUTER_BAND = 0.33
"""The share of an eye's width that a headset may show to that eye alone. The PSVR2's is 32%."""


class _Look(NamedTuple):
    """A change to a pair that leaves its faults as they are."""

    up_px: int
    outward_px: tuple[int, int]
    is_upside_down: bool
    colours: tuple[int, int, int]


_FURTHER_LOOKS = (
    _Look(2, (1, 0), is_upside_down=True, colours=(0, 1, 2)),
    _Look(4, (2, 3), is_upside_down=False, colours=(2, 0, 1)),
    _Look(6, (4, 4), is_upside_down=True, colours=(1, 2, 0)),
)


class Prediction(NamedTuple):
    """What the network says, for the eyes of `Geometry.straight`."""

    heat: np.ndarray
    """How surely each place is part of a fault, from 0 to 1, at stride 8."""
    evidence: np.ndarray
    """The logit of a fault near each place, at stride 16."""
    names: np.ndarray
    """The logits of `LOCAL_CATEGORIES`, at stride 16."""
    view_logits: dict[str, float]
    """For each of `VIEW_CATEGORIES`."""
    forms: np.ndarray | None = None
    """The logits of `FORMS`, at stride 16. A model of format 1 has none."""

    @property
    def view(self) -> dict[str, float]:
        """The confidence in each."""
        return {name: float(sigmoid(logit - VIEW_THRESHOLDS[name])) for name, logit in self.view_logits.items()}


def beyond(size: float, limit: float) -> float:
    """The confidence that a measured size is a fault: one half at the limit, and 0.94 at twice the limit."""
    ratio = (max(size, 0.0) / limit) ** 4
    return float(ratio / (1 + ratio))


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _agreed(looks: list[np.ndarray]) -> np.ndarray:
    """The mean of several looks' evidence, which may peak in neighbouring cells."""
    nearby = np.mean([[cv2.dilate(eye, None) for eye in look] for look in looks], axis=0)
    return np.minimum(nearby, np.max(looks, axis=0))


def _span(start: float, end: float, length_px: int) -> tuple[int, int]:
    """The first pixel and the number of pixels between two shares of a length, kept inside it."""
    first = min(max(math.floor(start * length_px), 0), length_px - 1)
    return first, min(max(math.ceil(end * length_px), first + 1), length_px) - first


@dataclass(frozen=True, eq=False)
class Subject:
    geometry: Geometry
    model: Path | None = None
    device: str = "cpu"

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray]:
        return features(self.geometry)

    def run(self, network: str, **inputs: np.ndarray) -> list[np.ndarray]:
        return open_session(self.model, self.device, network).run(None, inputs)

    @cached_property
    def prediction(self) -> Prediction:
        planes, columns = self.features
        heat, evidence, names, view, *forms = self.run(MAIN, planes=planes, columns=columns)
        view_logits = dict(zip(VIEW_THRESHOLDS, view[0].tolist(), strict=True))
        return Prediction(sigmoid(heat), evidence, names, view_logits, *forms)

    @cached_property
    def confidence(self) -> np.ndarray:
        """How surely there is a fault near each place, from 0 to 1, at stride 16.

        A pair gets further looks while it stays doubtful, each matched afresh. A fault shows again, and an accident of
        matching seldom does.
        """
        evidence = self.prediction.evidence
        looks = [evidence]
        for doubt, look in zip(DOUBT_LOGITS, _FURTHER_LOOKS, strict=True):
            if abs(evidence.max() - EVIDENCE_THRESHOLD) >= doubt:
                break
            looks.append(self._evidence_from(look))
            evidence = _agreed(looks)
        confidence = sigmoid(evidence - EVIDENCE_THRESHOLD)
        if not self.geometry.has_known_offset:
            confidence[..., : round(WIDEST_OUTER_BAND * confidence.shape[2])] = 0
        return confidence

    def _evidence_from(self, look: _Look) -> np.ndarray:
        planes, columns = features(self.geometry.nudged(look.up_px, look.outward_px))
        rows = np.s_[..., :: -1 if look.is_upside_down else 1, :]
        planes = planes[:, channels_for(look.colours)]
        return self.run(MAIN, planes=planes[rows].copy(), columns=columns[rows].copy())[1][rows]

    def finding(
        self,
        category: str,
        confidence: float,
        message: str,
        places: Sequence[Corners] = (WHOLE_EYE, WHOLE_EYE),
        **fields: Any,
    ) -> Finding:
        """A finding at these places of the two eyes as they came."""
        pair, boxes = self.geometry.pair, {}
        for eye, (left, top, right, bottom) in zip(EYES, places, strict=True):
            x, width = _span(left / SIZE[0], right / SIZE[0], pair.size[0])
            y, height = _span(top / SIZE[1], bottom / SIZE[1], pair.size[1])
            boxes[eye] = pair.source_box(eye, (x, y, width, height))
        return Finding(category, round(float(confidence), 4), boxes, message, **fields)

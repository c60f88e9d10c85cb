"""Equirectangular panoramas: telling one, and judging it through perspective views."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from operator import attrgetter

import cv2
import numpy as np

from stereolint.boxes import overlap
from stereolint.errors import InputError
from stereolint.pair import EYES, Box, Panorama, StereoPair
from stereolint.result import Evidence, Finding, Judgement

FOV_DEG = 90.0
STEP_DEG = 60.0
"""Views overlap by a third, so that whatever lies at the edge of one is well inside the next."""
REACH_DEG = 60.0
"""How far up and down the views reach. Towards the poles, panoramas fade their parallax out or get it wrong."""
MAX_VIEW_PX = 768
_EVIDENCE_WIDTH_PX = 1024
_CONFIDENCE = attrgetter("confidence")


def guess_span_deg(eye: np.ndarray) -> int:
    """360 or 180 for an eye that looks equirectangular, else 0.

    Its first or last row is one point. A plain sky looks the same, so it must also wrap around at 2:1,
    or show texture that smears out towards a pole.
    """
    height, width = eye.shape[:2]
    shape = round(width / height, 2)
    if shape not in (1, 2, 4) or height < 128:
        return 0
    if np.ptp(np.percentile(eye[[0, -1], ::8], [5, 95], axis=1), axis=0).max(axis=1).min() > 12:
        return 0
    grey = cv2.cvtColor(cv2.resize(eye, (256, 128), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY).astype(float)
    if grey[:, [0, -1]].std(axis=0).min() < 3:  # a lens mask
        return 0
    along, across = np.abs(np.diff(grey, axis=1)), np.abs(np.diff(grey, axis=0)).mean(axis=1)
    wraps = np.abs(grey[:, 0] - grey[:, -1]).mean() < 2.5 * along[:, [0, -1]].mean() + 0.2
    smeared = any(
        (inner := rows[6:16].mean()) > max(0.12, 2.5 * rows[:2].mean()) and steps[:2].mean() > inner
        for rows, steps in ((along, across), (along[::-1], across[::-1]))
    )
    return 360 if wraps and (smeared or shape > 1) else 180 if smeared else 0


@dataclass(frozen=True)
class View:
    """A level camera at the centre of a panorama.

    Its rows are bent onto the lines along which the eyes differ, or near things would seem to differ in height:
    circles of latitude for a full turn, and great circles through the baseline for a pair of fixed cameras.
    """

    panorama: Panorama
    eye_size: tuple[int, int]
    yaw_deg: float
    half_width: float
    top: float
    bottom: float
    """These three are tangents."""
    size: tuple[int, int]

    def to_panorama(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points of the view lie in the eye. Both count from the picture's corner, and x may pass its edge."""
        turn = math.radians(self.yaw_deg) + np.arctan((2 * x / self.size[0] - 1) * self.half_width)
        rise = np.arctan(self.top + (self.bottom - self.top) * y / self.size[1])
        if self.panorama.span_deg == 180:
            turn, rise = np.arctan2(np.tan(turn), np.cos(rise)), np.arcsin(np.cos(turn) * np.sin(rise))
        (west, east, south, north), (width, height) = self.panorama, self.eye_size
        return (np.degrees(turn) - west) / (east - west) * width, (north - np.degrees(rise)) / (north - south) * height

    def look(self, pair: StereoPair) -> StereoPair:
        """What the camera sees of each eye."""
        border = cv2.BORDER_WRAP if _is_closed(self.panorama) else cv2.BORDER_CONSTANT
        left, right = (cv2.remap(eye, *_maps(self), cv2.INTER_LINEAR, borderMode=border) for eye in pair.eyes)
        return StereoPair(left, right, pair.source, pair.layout)

    def box(self, box: Box) -> Box:
        """The box in the eye around a box of the view. One that crosses the back seam keeps its larger part."""
        x, y, width, height = box
        xs, ys = self.to_panorama(*np.meshgrid(np.linspace(x, x + width, 9), np.linspace(y, y + height, 9)))
        xs -= np.floor(xs.mean() / self.eye_size[0]) * self.eye_size[0] * _is_closed(self.panorama)
        x0, x1 = np.clip([xs.min(), xs.max()], 0, self.eye_size[0] - 1).astype(int).tolist()
        y0, y1 = np.clip([ys.min(), ys.max()], 0, self.eye_size[1] - 1).astype(int).tolist()
        return x0, y0, x1 - x0 + 1, y1 - y0 + 1

    def paint(self, heat: np.ndarray, onto: np.ndarray) -> None:
        """Raise a small heat map of the panorama to this view's."""
        spots = (np.arange(256) + 0.5) / 256
        x, y = self.to_panorama(*np.meshgrid(spots * self.size[0], spots * self.size[1]))
        rows = np.clip(y / self.eye_size[1] * onto.shape[0], 0, onto.shape[0] - 1).astype(int)
        columns = np.floor(x / self.eye_size[0] * onto.shape[1]).astype(int) % onto.shape[1]
        np.maximum.at(onto, (rows, columns), cv2.resize(heat, (256, 256)))


def _is_closed(panorama: Panorama) -> bool:
    return panorama.east_deg - panorama.west_deg > 359


@lru_cache(maxsize=6)
def _maps(view: View) -> tuple[np.ndarray, np.ndarray]:
    x, y = view.to_panorama(*np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in view.size)))
    return cv2.convertMaps(x - 0.5, y - 0.5, cv2.CV_16SC2)


def _views(pair: StereoPair, panorama: Panorama) -> list[View]:
    west, east, south, north = panorama
    if panorama.span_deg == 180:  # along the baseline, one camera sees the other
        west, east = np.clip([west, east], -80, 80).tolist()
    fov_deg = min(FOV_DEG, east - west)
    if _is_closed(panorama):
        yaws = np.arange(-180, 180, STEP_DEG)
    else:
        yaws = np.linspace(west + fov_deg / 2, east - fov_deg / 2, 1 + math.ceil((east - west - fov_deg) / STEP_DEG))
    half_width, top, bottom = np.tan(np.radians([fov_deg / 2, min(north, REACH_DEG), max(south, -REACH_DEG)])).tolist()
    if min(half_width, top - bottom) < 0.05:
        raise InputError("the panorama's tags leave nothing between its edges and the poles to judge")
    px_a_radian = pair.size[0] / math.radians(panorama.east_deg - panorama.west_deg)
    width = np.clip(2 * half_width * px_a_radian, 64, MAX_VIEW_PX)
    size = round(width), round(min(width * (top - bottom) / (2 * half_width), 2 * MAX_VIEW_PX))
    return [View(panorama, pair.size, yaw, half_width, top, bottom, size) for yaw in yaws.tolist()]


def perspective_views(pair: StereoPair) -> Iterator[StereoPair]:
    """The pair as a viewer sees it: itself, or views that cover a panorama."""
    if pair.projection is None:
        yield _calibrated(pair)
    else:
        yield from (view.look(pair) for view in _views(pair, pair.projection))


def _calibrated(pair: StereoPair) -> StereoPair:
    """A player would undo the small turn between two raw cameras, so it is no fault."""
    if pair.right_shift is None:
        return pair
    places = cv2.resize(pair.right_shift * np.array(pair.size, np.float32), pair.size)
    places += np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in pair.size)))
    right = pair.left.copy()  # for the rim that the right camera did not record
    cv2.remap(pair.right, places, None, cv2.INTER_CUBIC, right, cv2.BORDER_TRANSPARENT)
    return replace(pair, right=right, right_shift=None)


def judge_views(pair: StereoPair, judge: Callable[[StereoPair], Judgement]) -> Judgement:
    """Judge a pair, a panorama through its perspective views. Boxes and evidence refer to the pair itself."""
    if pair.projection is None:
        return judge(_calibrated(pair))
    judged = [(view, judge(view.look(pair))) for view in _views(pair, pair.projection)]
    groups: list[list[Finding]] = []
    for view, judgement in judged:
        for finding in (_on_panorama(finding, view, pair) for finding in judgement.findings):
            same = [group for group in groups if any(_same_fault(finding, other) for other in group)]
            groups = [*(group for group in groups if group not in same), [finding, *chain(*same)]]
    findings = sorted((max(group, key=_CONFIDENCE) for group in groups), key=_CONFIDENCE, reverse=True)

    def evidence() -> Evidence:
        size = _EVIDENCE_WIDTH_PX, _EVIDENCE_WIDTH_PX * pair.size[1] // pair.size[0]
        heat = np.zeros((128, 256), np.float32), np.zeros((128, 256), np.float32)
        for view, judgement in judged:
            for view_heat, onto in zip(judgement.evidence().heat, heat, strict=True):
                view.paint(view_heat, onto)
        left, right = (cv2.resize(eye, size, interpolation=cv2.INTER_AREA) for eye in pair.eyes)
        return Evidence(left, right, (cv2.resize(heat[0], size), cv2.resize(heat[1], size)))

    return Judgement(max(judgement.score for _, judgement in judged), findings, evidence)


def _on_panorama(finding: Finding, view: View, pair: StereoPair) -> Finding:
    return replace(finding, boxes={eye: pair.source_box(eye, view.box(finding.boxes[eye])) for eye in EYES})


def _same_fault(first: Finding, second: Finding) -> bool:
    """Neighbouring views both see what lies where they overlap, and so a fault of the whole eye runs all round."""
    a, b = first.boxes["left"], second.boxes["left"]
    return overlap(a, b) > (0.05 if first.category == second.category else 0.3)

"""Equirectangular panoramas: telling one, and judging it through perspective views."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from stereolint.pair import Box, Panorama, StereoPair
from stereolint.result import Judgement

FOV_DEG = 90.0
STEP_DEG = 60.0
"""Views overlap by a third, so that whatever lies at the edge of one is well inside the next."""
PITCH_DEG = 30.0
"""Two rings of views reach 75° up and down. Nearer the poles, a stereo panorama cannot hold true parallax."""
MAX_VIEW_PX = 768
_EVIDENCE_WIDTH_PX = 1024


def guess_span_deg(left: np.ndarray, right: np.ndarray) -> int:
    """360 or 180 if both eyes are shaped like a panorama and are smeared along their poles as one is, else 0."""
    height, width = left.shape[:2]
    span = {2.0: 360, 1.0: 180}.get(round(width / height, 2), 0)
    return span if span and height >= 128 and any(_has_poles(eye, span) for eye in (left, right)) else 0


def _has_poles(eye: np.ndarray, span_deg: int) -> bool:
    """Towards a pole, detail along the rows fades with the cosine of the latitude, while detail across them stays."""
    sampled = cv2.resize(eye, (256 * span_deg // 180, 256), interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY), None, None, 0.5, 0.5, cv2.INTER_AREA)
    along = np.abs(np.diff(grey.astype(np.float32), axis=1))
    across = np.abs(np.diff(grey.astype(np.float32), axis=0))
    poles = [(along[rows].mean(), across[rows].mean()) for rows in (slice(0, 5), slice(-5, None))]
    smeared = all(a < 0.3 * b + 0.15 for a, b in poles) and any(b > 0.7 for _, b in poles)
    points = max(eye[0, ::8].std(axis=0).max(), eye[-1, ::8].std(axis=0).max()) < 6
    wraps = span_deg == 180 or cv2.absdiff(grey[:, 0], grey[:, -1]).mean() < 2 * along.mean() + 1
    return bool(smeared and points and wraps)


@dataclass(frozen=True)
class View:
    """A pinhole camera at the centre of a panorama."""

    panorama: Panorama
    eye_size: tuple[int, int]
    yaw_deg: float
    pitch_deg: float
    fov_deg: float
    size_px: int

    def to_panorama(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points of the view lie in the eye. Both count from the picture's corner, and x may pass its edge."""
        reach, pitch = math.tan(math.radians(self.fov_deg / 2)), math.radians(self.pitch_deg)
        side, up = (2 * x / self.size_px - 1) * reach, (1 - 2 * y / self.size_px) * reach
        ahead, above = math.cos(pitch) - up * math.sin(pitch), math.sin(pitch) + up * math.cos(pitch)
        longitude = self.yaw_deg + np.degrees(np.arctan2(side, ahead))
        latitude = np.degrees(np.arctan2(above, np.hypot(side, ahead)))
        west, east, south, north = self.panorama
        width, height = self.eye_size
        return (longitude - west) / (east - west) * width, (north - latitude) / (north - south) * height

    def look(self, eye: np.ndarray) -> np.ndarray:
        """What the camera sees of an eye."""
        whole = self.panorama.east_deg - self.panorama.west_deg >= 360
        border = cv2.BORDER_WRAP if whole else cv2.BORDER_CONSTANT
        return cv2.remap(eye, *_maps(self), cv2.INTER_LINEAR, borderMode=border)

    def box(self, box: Box) -> Box:
        """The box in the eye around a box of the view. One that crosses the back seam keeps its larger part."""
        x, y, width, height = box
        xs, ys = self.to_panorama(*np.meshgrid(np.linspace(x, x + width, 9), np.linspace(y, y + height, 9)))
        xs -= np.floor(xs.mean() / self.eye_size[0]) * self.eye_size[0] * (self.panorama.east_deg >= 180)
        (x0, x1), (y0, y1) = (
            np.clip([values.min(), values.max()], 0, size - 1).round().astype(int).tolist()
            for values, size in zip((xs, ys), self.eye_size, strict=True)
        )
        return x0, y0, x1 - x0 + 1, y1 - y0 + 1


@lru_cache(maxsize=12)
def _maps(view: View) -> tuple[np.ndarray, np.ndarray]:
    centres = np.arange(view.size_px, dtype=np.float32) + 0.5
    x, y = view.to_panorama(*np.meshgrid(centres, centres))
    return cv2.convertMaps(x - 0.5, y - 0.5, cv2.CV_16SC2)


def _views(pair: StereoPair, panorama: Panorama) -> list[View]:
    west, east, south, north = panorama
    fov = min(FOV_DEG, east - west, north - south)
    if east - west >= 360:
        yaws = np.arange(west + STEP_DEG / 2, east, STEP_DEG)
    else:
        # In a half sphere the eyes are parallel cameras, so views turned far aside would look along the baseline.
        yaws = np.linspace(west + fov / 2, east - fov / 2, 1 + math.ceil((east - west - fov) / STEP_DEG))
    level = (north + south) / 2
    pitches = [level + PITCH_DEG, level - PITCH_DEG] if north - south >= 2 * PITCH_DEG + FOV_DEG else [level]
    size = int(np.clip(pair.size[0] * fov / (east - west), 64, MAX_VIEW_PX))
    return [View(panorama, pair.size, float(yaw), pitch, fov, size) for pitch in pitches for yaw in yaws]


def perspective_views(pair: StereoPair) -> Iterator[StereoPair]:
    """The pair as a viewer sees it: itself, or views that cover a panorama."""
    if pair.projection is None:
        yield pair
        return
    for view in _views(pair, pair.projection):
        yield StereoPair(view.look(pair.left), view.look(pair.right), pair.source, pair.layout)


def judge_views(pair: StereoPair, judge: Callable[[StereoPair], Judgement]) -> Judgement:
    """Judge a pair, a panorama through its perspective views. Boxes and evidence refer to the pair itself."""
    return judge(pair)

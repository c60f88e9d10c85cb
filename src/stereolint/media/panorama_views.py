"""The views through which an equirectangular panorama is seen."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama, StereoPair
from stereolint.geometry.sparse_matching import match_points

FOV_DEG = 90.0
"""The width of a level view."""
REACH_DEG = 60.0
"""How far up and down the level views reach."""
CAP_DEG = 35.0, 85.0
"""Where a cap's views begin and end. Nearer the pole, a point may lie between the eyes, and then has no one place."""
HALF_TURN_REACH_DEG = 80
"""How far sideways a 180° picture is judged. Beyond, one camera sees the other."""
MIN_VIEW_PX, MAX_VIEW_PX = 64, 768
"""Bounds on a view's width. Its height may be half the least and twice the most. Larger is slower."""
MIN_TANGENT = 0.05
"""A view that is narrower or lower than this holds nothing to judge."""
ON_ROW_DEG = 0.2
"""How far apart across the lines along which the eyes should differ a match may lie, and still bear them out."""
FEW_MATCHES = 5
"""So many matches may do that by chance."""
HEAT_PX = 256
"""The side of the grid on which a view's heat is carried over to the panorama."""


@dataclass(frozen=True)
class View:
    """A camera at the centre of a panorama.

    Its rows are bent onto the lines along which the eyes differ, or near things would seem to differ in height:
    circles of latitude where the eyes turn with the view, and great circles through the baseline for fixed cameras.
    """

    panorama: Panorama
    eye_size: tuple[int, int]
    yaw_deg: float
    half_width: float
    top: float
    bottom: float
    """`half_width`, `top` and `bottom` are tangents of the angles to the view's edges."""
    size: tuple[int, int]
    has_fixed_cameras: bool = False
    pitch_rad: float = 0
    mercator: bool = False
    """Whether the three are longitude and height on Mercator's map instead, which keeps shapes near a pole."""

    def to_panorama(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where points of the view lie in the eye. Both count from the picture's corner, and x may pass its edge."""
        across = (2 * x / self.size[0] - 1) * self.half_width
        up = self.top + (self.bottom - self.top) * y / self.size[1]
        turn = math.radians(self.yaw_deg) + (across if self.mercator else np.arctan(across))
        rise = self.pitch_rad + np.arctan(np.sinh(up) if self.mercator else up)
        if self.has_fixed_cameras:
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
        if _is_closed(self.panorama):  # bring its middle into the picture, by whole turns
            xs -= np.floor(xs.mean() / self.eye_size[0]) * self.eye_size[0]
        x0, x1 = np.clip([xs.min(), xs.max()], 0, self.eye_size[0] - 1).astype(int).tolist()
        y0, y1 = np.clip([ys.min(), ys.max()], 0, self.eye_size[1] - 1).astype(int).tolist()
        return x0, y0, x1 - x0 + 1, y1 - y0 + 1

    def paint(self, heat: np.ndarray, onto: np.ndarray) -> None:
        """Draw this view's heat onto a small heat map of the panorama, keeping the greater value at each point."""
        spots = (np.arange(HEAT_PX) + 0.5) / HEAT_PX
        x, y = self.to_panorama(*np.meshgrid(spots * self.size[0], spots * self.size[1]))
        rows = np.clip(y / self.eye_size[1] * onto.shape[0], 0, onto.shape[0] - 1).astype(int)
        columns = np.floor(x / self.eye_size[0] * onto.shape[1]).astype(int) % onto.shape[1]
        spread = np.zeros_like(onto)
        np.maximum.at(spread, (rows, columns), cv2.resize(heat, (HEAT_PX, HEAT_PX)))
        np.maximum(onto, cv2.morphologyEx(spread, cv2.MORPH_CLOSE, np.ones((1, 7))), out=onto)  # gaps open near a pole


def _is_closed(panorama: Panorama) -> bool:
    return panorama.east_deg - panorama.west_deg > 359


@lru_cache(maxsize=12)
def _maps(view: View) -> tuple[np.ndarray, np.ndarray]:
    x, y = view.to_panorama(*np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in view.size)))
    return cv2.convertMaps(x - 0.5, y - 0.5, cv2.CV_16SC2)


def all_views(pair: StereoPair, panorama: Panorama) -> tuple[list[View], list[View]]:
    """The level views, and those of what lies above and below them."""
    level = level_views(pair, panorama)
    return level, _cap_views(pair, level[0].panorama, level[0].has_fixed_cameras)


def level_views(pair: StereoPair, panorama: Panorama) -> list[View]:
    """Views all round the horizon."""
    _, _, south, north = panorama = _centred(panorama)
    yaws, fov_deg = _yaws(panorama, FOV_DEG)
    half_width, top, bottom = np.tan(np.radians([fov_deg / 2, min(north, REACH_DEG), max(south, -REACH_DEG)])).tolist()
    if min(half_width, top - bottom) < MIN_TANGENT:
        raise InputError("the panorama's tags leave nothing between its edges and the poles to judge")
    size = _size(pair, panorama, half_width, top - bottom)
    fixed = _has_fixed_cameras(pair, panorama)
    return [View(panorama, pair.size, yaw, half_width, top, bottom, size, fixed) for yaw in yaws]


def _has_fixed_cameras(pair: StereoPair, panorama: Panorama) -> bool:
    """Half a turn is usually shot by two fixed cameras, but may be cut from a full turn. The matches tell which."""
    if panorama.span_deg == 360:
        return False
    west, east, south, north = np.radians(panorama)
    points = np.array(match_points(*pair.eyes)) / pair.size
    longitude, latitude = west + points[..., 0] * (east - west), north - points[..., 1] * (north - south)
    about_baseline = np.arctan2(np.sin(latitude), np.cos(latitude) * np.cos(longitude))
    turning, fixed = (np.abs(left - right) < math.radians(ON_ROW_DEG) for left, right in (latitude, about_baseline))
    return bool(np.sum(turning & ~fixed) <= 2 * np.sum(fixed & ~turning) + FEW_MATCHES)


def _cap_views(pair: StereoPair, panorama: Panorama, fixed: bool) -> list[View]:
    views: list[View] = []
    for sign, edge_deg in ((1, panorama.north_deg), (-1, -panorama.south_deg)):
        if edge_deg <= REACH_DEG:
            continue
        bottom, top = np.sort(sign * np.radians([CAP_DEG[0], min(CAP_DEG[1], edge_deg)])).tolist()
        if not fixed:
            yaws, fov_deg = _yaws(panorama, 2 * FOV_DEG)
            half_width, top, bottom = math.radians(fov_deg / 2), math.asinh(math.tan(top)), math.asinh(math.tan(bottom))
            size = _size(pair, panorama, half_width, top - bottom, scale=0.5)
            views += [View(panorama, pair.size, yaw, half_width, top, bottom, size, mercator=True) for yaw in yaws]
        else:
            _, fov_deg = _yaws(panorama, FOV_DEG)
            half_width, half_height = math.tan(math.radians(fov_deg / 2)), math.tan((top - bottom) / 2)
            size = _size(pair, panorama, half_width, 2 * half_height)
            pitch_rad = (top + bottom) / 2
            views.append(View(panorama, pair.size, 0, half_width, half_height, -half_height, size, fixed, pitch_rad))
    return views


def _centred(panorama: Panorama) -> Panorama:
    """Fixed cameras face the middle of their picture, wherever on the compass the tags put it."""
    half_deg = (panorama.east_deg - panorama.west_deg) / 2
    return panorama._replace(west_deg=-half_deg, east_deg=half_deg)


def _yaws(panorama: Panorama, fov_deg: float) -> tuple[list[float], float]:
    """Directions, and their views' width. These overlap by a third, so that one's edge is well inside the next."""
    step_deg = fov_deg * 2 / 3
    if _is_closed(panorama):
        return np.arange(-180, 180, step_deg).tolist(), fov_deg
    reach_deg = min(panorama.east_deg, HALF_TURN_REACH_DEG if panorama.span_deg == 180 else 180)
    fov_deg = min(fov_deg, 2 * reach_deg)
    last_deg = reach_deg - fov_deg / 2
    return np.linspace(-last_deg, last_deg, 1 + math.ceil(2 * last_deg / step_deg)).tolist(), fov_deg


def _size(pair: StereoPair, panorama: Panorama, half_width: float, height: float, scale: float = 1) -> tuple[int, int]:
    px_a_radian = scale * pair.size[0] / math.radians(panorama.east_deg - panorama.west_deg)
    width = np.clip(2 * half_width * px_a_radian, MIN_VIEW_PX, MAX_VIEW_PX)
    return round(width), round(np.clip(width * height / (2 * half_width), MIN_VIEW_PX // 2, 2 * MAX_VIEW_PX))

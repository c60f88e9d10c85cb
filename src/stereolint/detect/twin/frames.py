"""The further frames that stand behind a pair, and the cameras that draw them.

| Frame | Drawn with | Shows |
|---|---|---|
| `twin` | both eyes at one point, each with its own frustum | whatever the eyes draw differently |
| `as_left`, `as_right` | the same, with that eye's frustum for both | whether an eye depends on the other's camera |
| `again` | the twin's cameras, after those | what moves although time is held |
| `stepped` | the twin's cameras, with the head moved and turned | how far away things really are |
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from stereolint.core.displays import Headset
from stereolint.detect.twin.pixels.comparing import differing
from stereolint.detect.twin.pixels.homographies import pulled, shift
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.geometry.cameras import Cameras, Pose, cameras_of
from stereolint.media.formats.capture_twin import Eyes, Kept

T = TypeVar("T")

TWIN, AGAIN, STEPPED = "twin", "again", "stepped"
ONE_FRUSTUM = ("as_left", "as_right")

SEPARATION_M = 0.001
"""Godot draws only the sky once its eyes are 0.2 mm apart or less."""
LEAST_OFFSET = 0.08
"""As a share of an eye's width. With equal frusta, an eye that used the other's projection would look right."""
SIDESTEP_M = 0.12
SIDESTEP_TURN_DEG = 3.0
"""The turn tells what is fixed to the head from a sky, which only follows its position."""


def twin_cameras(headset: Headset, width_px: int) -> Cameras:
    """The headset's eyes at one point and parallel, with frusta that lie a whole number of pixels apart."""
    left = replace(cameras_of(headset)[0], offset_m=-SEPARATION_M / 2, yaw_deg=0.0)
    offset_px = round(width_px * max(headset.offset, LEAST_OFFSET))
    span = headset.right - headset.left
    inner = span * (1 - offset_px / width_px) / 2
    return (
        replace(left, left=inner - span, right=inner),
        replace(left, offset_m=SEPARATION_M / 2, left=-inner, right=span - inner),
    )


def cameras_for(frame: str, twin: Cameras) -> Cameras:
    if frame not in ONE_FRUSTUM:
        return twin
    shared = twin[ONE_FRUSTUM.index(frame)]
    return replace(shared, offset_m=twin[0].offset_m), replace(shared, offset_m=twin[1].offset_m)


def stepped_head(head: Pose) -> Pose:
    position_m = head.to_room([SIDESTEP_M, 0, 0])
    return Pose.rounded(position_m, head.yaw_deg - SIDESTEP_TURN_DEG, head.pitch_deg, head.roll_deg)


@dataclass(frozen=True, eq=False)
class Frames:
    """A pair and all that was drawn behind it. A frame that showed nothing new is left out of `drawn`."""

    pair: Eyes
    headset: Headset
    head: Pose
    cameras: Cameras
    """The twin's."""
    drawn: dict[str, Kept]
    stepped_head: Pose | None = None
    depth_m: Eyes | None = None
    compared: dict[str, Any] = field(default_factory=dict)
    """What `once` has worked out. Capturing hands it on to judging."""

    @property
    def size(self) -> tuple[int, int]:
        return self.pair[0].shape[1], self.pair[0].shape[0]

    @property
    def focal_px(self) -> float:
        return self.headset.focal * self.size[0]

    @property
    def offset_px(self) -> int:
        """How much further left the twin's right eye shows everything."""
        return round((self.cameras[1].left - self.cameras[0].left) * self.focal_px)

    @cached_property
    def twin(self) -> Eyes:
        """Of eyes that agreed, the right was not kept. Where both look, it shows what the left does."""
        left, *right = self.drawn[TWIN]
        return left, right[0] if right else pulled(left, shift(self.offset_px))

    @property
    def overlay(self) -> Overlay:
        """The twin's eyes, as they should lie on each other."""
        return self.once("overlay", lambda: Overlay(self.twin, shift(-self.offset_px)))

    def changed_in(self, frame: str, side: int) -> np.ndarray:
        """Where an eye of a frame differs from that eye of the twin."""
        return self.once(f"{frame} {side}", lambda: differing(self.twin[side], self.drawn[frame][side]))

    def once(self, name: str, work: Callable[[], T]) -> T:
        if name not in self.compared:
            self.compared[name] = work()
        return self.compared[name]

    def exchanged(self) -> "Frames":
        """With each frame's two pictures the other way round."""
        drawn = {name: eyes[::-1] for name, eyes in self.drawn.items()}
        depth_m = self.depth_m and self.depth_m[::-1]
        return replace(self, pair=self.pair[::-1], drawn=drawn, depth_m=depth_m, compared={})

    def twin_to_pair(self, side: int) -> np.ndarray:
        """The homography from an eye of the twin to that eye of the pair, for what is far away."""
        real = cameras_of(self.headset)[side]
        return real.matrix(self.size) @ np.linalg.inv(self.cameras[side].matrix(self.size))

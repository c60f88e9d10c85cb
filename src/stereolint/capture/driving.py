"""What the agent needs of an app whose headset it is. `webxr` and `openxr` each implement this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stereolint.capture.steps import Step
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError
from stereolint.core.result import Culprit


@dataclass(frozen=True)
class EyeCamera:
    """What an app is told of one eye."""

    offset_m: float
    """How far to the right of the head's centre the eye is."""
    yaw_deg: float
    """How far it is turned to the left."""
    left: float
    right: float
    bottom: float
    top: float
    """These four are the tangents of its frustum."""


Cameras = tuple[EyeCamera, EyeCamera]


def cameras_of(headset: Headset) -> Cameras:
    """A headset's own two eyes."""
    half_m, vertical = headset.ipd_m / 2, (headset.bottom, headset.top)
    return (
        EyeCamera(-half_m, headset.cant_deg, headset.left, headset.right, *vertical),
        EyeCamera(half_m, -headset.cant_deg, -headset.right, -headset.left, *vertical),
    )


@dataclass(frozen=True)
class Drawn:
    """One frame of the app, as a headset would show it."""

    left: np.ndarray
    right: np.ndarray
    depth_m: tuple[np.ndarray, np.ndarray] | None = None
    """Along each eye's axis, if the app gives it: float32, and infinite where nothing was drawn."""


class DrivenApp(Protocol):
    """An app that is in VR, and draws only when asked. Any call raises `InputError` once the app stops or hangs."""

    def look(self, step: Step) -> Drawn:
        """Take a step, and read the frame that the headset's own cameras then see.

        The head is turning as that frame is drawn, or an eye that runs late would not show.
        """

    def pass_through(self, step: Step) -> None:
        """Take a step just as `look` does, without reading its picture."""

    def redraw(self, cameras: Cameras, *, read: bool = True) -> Drawn | None:
        """Draw one more frame of the last step through other cameras, with time held as far as the app allows."""

    def blame(self, masks: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Culprit | None]:
        """For each place in the last frame, given as a mask of each eye, what was drawn differently there."""

    def troubles(self) -> list[str]:
        """What has gone wrong in the app so far, in sentences: its errors, failed loads and unsupported features."""

    def failure(self, cause: str) -> InputError:
        """An error that adds the app's own last complaint, which is often the real cause."""

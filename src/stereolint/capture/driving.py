"""What the agent needs of an app whose headset it is. `webxr` and `openxr` each implement this."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from stereolint.capture.steps import Step
from stereolint.core.captured import Named, Trouble
from stereolint.core.displays import HEADSETS, Headset, find_display
from stereolint.core.errors import InputError, UsageError
from stereolint.core.result import Culprit
from stereolint.geometry.cameras import TURN_DEG, Cameras, EyeCamera, Pose, cameras_of

__all__ = [
    "TURN_DEG",
    "AppSource",
    "Cameras",
    "Drawn",
    "DrivenApp",
    "EyeCamera",
    "Named",
    "Setup",
    "Trouble",
    "cameras_of",
    "headset_to_wear",
]


@dataclass(frozen=True)
class Setup:
    """How a run is driven, whatever the kind of app."""

    headset: Headset = HEADSETS["quest3"]
    eye_width_px: int = 512
    seed: int = 0
    """Seeds the agent and, where the source can, the app's own chance."""
    timeout_s: float = 30.0
    """The limit on each of starting, entering VR and drawing one frame."""
    twin: bool = True
    """Whether each pair's twin is drawn too."""
    sparse: bool = False
    """Whether the app rightly shows very little, so that this is no error."""

    @property
    def eye_size(self) -> tuple[int, int]:
        return self.headset.eye_size(self.eye_width_px)


def headset_to_wear(asked: str | Headset | None, configured: str | None, *, option: str) -> Headset:
    """A screen in the settings is meant for other commands and gives the default headset. Asking for one is refused."""
    display = find_display(asked or configured or Setup.headset)
    if isinstance(display, Headset):
        return display
    if asked:
        raise UsageError(f"a VR app needs a headset as its {option}: {', '.join(HEADSETS)}")
    return Setup.headset


@dataclass(frozen=True)
class Drawn:
    """One frame of the app, as a headset would show it."""

    left: np.ndarray
    right: np.ndarray
    depth_m: tuple[np.ndarray, np.ndarray] | None = None
    """Along each eye's axis, if the app gives it: float32, and infinite where nothing was drawn."""
    near: Sequence[Named] = ()
    """From `look`, if the app names its things: those in view that come within a metre of the head."""


class DrivenApp(Protocol):
    """An app that is in VR, and draws only when asked. Any call raises `InputError` once the app stops or hangs."""

    held_frames: int
    """How many frames `redraw` and `blame` have drawn since the last step."""

    def look(self, step: Step) -> Drawn:
        """Take a step, and read the frame that the headset's own cameras then see.

        The frame before it is drawn with the head `TURN_DEG` short of the step's, or a late eye would not show.
        """

    def pass_through(self, step: Step) -> None:
        """Take a step just as `look` does, without reading its picture."""

    def redraw(
        self, cameras: Cameras, *, read: bool = True, head: Pose | None = None, only: int | None = None
    ) -> Drawn | None:
        """Draw one more frame of the last step through other cameras, with time held as far as the app allows.

        With `head`, the head is there for this one frame. The hands stay where they are.
        With `only`, just that eye is wanted (0 is the left), and the other's picture may be anything.
        """

    def blame(self, masks: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Culprit | None]:
        """For each place in the last frame, given as a mask of each eye, what was drawn differently there."""

    def troubles(self) -> list[Trouble]:
        """What has gone wrong in the app so far: its errors, failed loads and unsupported features."""

    def failure(self, cause: str) -> InputError:
        """An error that adds the app's own last complaint, which is often the real cause."""


class AppSource(Protocol):
    """Which app to drive, and how to start it."""

    kind: ClassVar[str]
    """Its word after `stereolint capture`."""

    @property
    def name(self) -> str:
        """The app's name, which is the same in every run and on every machine."""

    def arguments(self) -> list[str]:
        """The last words of a command that starts this app again. They are stored in each picture."""

    def notes(self) -> dict[str, Any]:
        """What else a replay needs, as JSON. It is stored in each picture."""

    def replaying(self, notes: dict[str, Any]) -> Self:
        """This source, as the run that stored these notes had it."""

    def start(self, setup: Setup) -> AbstractContextManager[DrivenApp]:
        """The app in VR. Leaving the block stops it, whatever happened."""

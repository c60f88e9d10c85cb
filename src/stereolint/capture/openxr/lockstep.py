"""The app draws a frame only when the agent asks for one."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property

from stereolint.capture.driving import Cameras
from stereolint.capture.openxr.compositing import Layer
from stereolint.capture.openxr.rigid import Rigid
from stereolint.capture.steps import Hand, Step
from stereolint.geometry.cameras import Pose

REFRESH_RATE_HZ = 72
FRAME_NS = 10**9 // REFRESH_RATE_HZ
HELD_NS = 1000
"""How far display time moves while it is held. OpenXR does not let it stand still."""
FIRST_PATIENCE_S = 0.25
"""Some engines end a frame only once they have been given the next. After this long they are given a spare one."""
PROVEN_PATIENCE_S = 5.0
"""The same, once an engine has ended a frame without one. It is then probably just slow, and a spare frame would
advance its world."""


@dataclass(frozen=True)
class Moment:
    """All that the app is told for one frame. Poses are in the room's axes, which are those of OpenXR's stage."""

    step: Step
    cameras: Cameras
    elapsed_ns: int = FRAME_NS
    """Display time since the frame before."""

    @cached_property
    def head(self) -> Rigid:
        return _rigid(self.step.head)

    @cached_property
    def eyes(self) -> list[Rigid]:
        return [self.head @ Rigid.at(camera.offset_m, 0, 0, camera.yaw_deg) for camera in self.cameras]

    def hand(self, side: str) -> Hand:
        return self.step.left if side == "left" else self.step.right

    @cached_property
    def aims(self) -> dict[str, Rigid]:
        return {"left": _rigid(self.step.left.pose), "right": _rigid(self.step.right.pose)}


def _rigid(pose: Pose) -> Rigid:
    x, y, z = pose.position_m
    return Rigid.at(x, y, z, pose.yaw_deg, pose.pitch_deg, pose.roll_deg)


@dataclass(eq=False)
class Request:
    """A frame that the agent wants drawn."""

    moment: Moment
    read_eyes: tuple[int, ...] = ()
    """The eyes whose pictures are wanted. 0 is the left."""
    reads_depth: bool = False
    layers: list[list[Layer]] | None = None
    """What each eye is shown, from back to front, once the frame has ended. Empty for an eye that was not read."""
    has_layers: bool = False


class Lockstep:
    """Hands requests from the agent's thread to the app's."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: deque[Request] = deque()
        self._awaited: Request | None = None
        self._patience_s = FIRST_PATIENCE_S
        self._takers = 0
        """How many of the app's threads are waiting in `take`."""
        self.is_over = False

    def ask(self, requests: list[Request]) -> None:
        with self._changed:
            self._waiting = deque(requests)
            self._awaited = requests[-1]
            self._changed.notify_all()

    def wait(self, timeout_s: float) -> bool:
        """Whether the last frame that was asked for ended in time."""
        with self._changed:
            return self._changed.wait_for(lambda: self._awaited is None, timeout_s)

    def end(self) -> None:
        """Let the app run freely, so that it can leave."""
        with self._changed:
            self.is_over = True
            self._changed.notify_all()

    def take(self) -> Request | None:
        """For the app: wait for the next request. None means that it is to go on with a spare frame."""
        with self._changed:
            self._takers += 1
            started_s = time.monotonic()
            while not self._waiting and not self.is_over:
                left_s = started_s + self._patience_s - time.monotonic() if self._awaited else None
                if left_s is not None and left_s <= 0:
                    break
                self._changed.wait(left_s)
            self._takers -= 1
            return self._waiting.popleft() if self._waiting and not self.is_over else None

    def finish(self, request: Request, layers: list[list[Layer]]) -> None:
        with self._changed:
            request.layers = layers
            if self._takers:  # It ended a frame while it was still waiting for the next.
                self._patience_s = PROVEN_PATIENCE_S
            if request is self._awaited:
                self._awaited = None
                self._changed.notify_all()

    def give_back(self, request: Request) -> None:
        """The app dropped a frame. If it is the one that the agent waits for, it is drawn again."""
        with self._changed:
            if request is self._awaited:
                self._waiting.append(request)
                self._changed.notify_all()

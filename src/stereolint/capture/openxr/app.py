"""A native app, wearing our headset."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stereolint.capture.driving import TURN_DEG, Cameras, Drawn, Setup, Trouble, cameras_of
from stereolint.capture.openxr.compositing import Frustum, compose
from stereolint.capture.openxr.lockstep import FRAME_NS, HELD_NS, Moment, Request
from stereolint.capture.openxr.log import AppLog
from stereolint.capture.openxr.runtime import Runtime
from stereolint.capture.openxr.system import ProcessTree
from stereolint.capture.steps import Hand, Step
from stereolint.core.errors import InputError
from stereolint.core.result import Culprit
from stereolint.geometry.cameras import Pose

STEP_NS = 250_000_000
"""The display time that passes as the agent moves from one step to the next."""
POLL_S = 0.05
LEAVING_S = 2.0
"""How long the app has to leave by itself, once it is told to."""
NEXT_SESSION_S = 10.0
"""How long it has to start another session. A launcher or an editor lives on when the app itself has gone."""
AT_REST = Step(
    Pose((0.01, 1.6, 0.02), 0.4, -3.0), Hand(Pose((-0.25, 0.85, 0.2), 2, -80)), Hand(Pose((0.25, 0.85, 0.2), -2, -80))
)
"""Until the agent's first step. Nothing is quite level, since engines divide by the sines of such angles."""


class NativeApp:
    """A `DrivenApp`. It has no processes and no log if the user started it."""

    def __init__(self, setup: Setup, settle_frames: int) -> None:
        self._setup, self._settle_frames = setup, settle_frames
        self._cameras, self._step = cameras_of(setup.headset), AT_REST
        self.runtime = Runtime(setup.eye_size, Moment(AT_REST, self._cameras))
        self.processes: ProcessTree | None = None
        self.log: AppLog | None = None
        self.held_frames = 0

    def enter_vr(self) -> None:
        """Wait for the first frame that shows anything. A user who is to press Play may take any time."""
        deadline_s = time.monotonic() + self._setup.timeout_s if self.processes else math.inf
        while True:
            request = Request(Moment(AT_REST, self._cameras))
            self._draw([request], deadline_s)
            if request.has_layers:
                return

    def leave_vr(self) -> None:
        """Ask the app to end its session, so that an editor stops playing and a game can save its state."""
        deadline_s = time.monotonic() + (LEAVING_S if self.runtime.session else 0)
        self.runtime.lockstep.end()
        while time.monotonic() < deadline_s and self._is_still_there():
            time.sleep(POLL_S)

    def look(self, step: Step) -> Drawn:
        return self._drawn(self._take(step, read=True))

    def pass_through(self, step: Step) -> None:
        self._take(step, read=False)

    def redraw(
        self, cameras: Cameras, *, read: bool = True, head: Pose | None = None, only: int | None = None
    ) -> Drawn | None:
        request = Request(Moment(replace(self._step, head=head or self._step.head), cameras, HELD_NS))
        if read:
            request.read_eyes = (0, 1) if only is None else (only,)
        self._draw([request])
        self.held_frames += 1
        return self._drawn(request) if read else None

    def blame(self, masks: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Culprit | None]:
        """OpenXR shows us the finished pictures, and nothing of what drew them."""
        return [None] * len(masks)

    def troubles(self) -> list[Trouble]:
        return [*map(Trouble, self.runtime.complaints), *(self.log.errors() if self.log else ())]

    def failure(self, cause: str) -> InputError:
        message = cause
        if self.runtime.complaints:
            message += f". The runtime's last complaint: {self.runtime.complaints[-1]}"
        if self.log and (quotation := self.log.quotation()):
            message += f". From its log, {self.log.path}: {quotation}"
        return InputError(message)

    def _is_still_there(self) -> bool:
        """Of an app that the user started, we know only the session."""
        return not self.processes.ending() if self.processes else self.runtime.session is not None

    def _take(self, step: Step, *, read: bool) -> Request:
        """The head turns steadily through the frames that lead up to the one that may be read."""
        self._step, self.held_frames = step, 0
        requests: list[Request] = []
        for frames_left in range(self._settle_frames, -1, -1):
            yaw_left_deg, pitch_left_deg = np.multiply(TURN_DEG, frames_left)
            yaw_deg, pitch_deg = step.head.yaw_deg - yaw_left_deg, step.head.pitch_deg - pitch_left_deg
            turning = replace(step, head=replace(step.head, yaw_deg=yaw_deg, pitch_deg=pitch_deg))
            requests.append(Request(Moment(turning, self._cameras, FRAME_NS if requests else STEP_NS)))
        if read:
            requests[-1].read_eyes, requests[-1].reads_depth = (0, 1), True
        self._draw(requests)
        return requests[-1]

    def _draw(self, requests: list[Request], deadline_s: float | None = None) -> None:
        """`deadline_s` is given only while the app starts."""
        runtime, timeout_s = self.runtime, self._setup.timeout_s
        is_starting = deadline_s is not None
        session_seen_s = time.monotonic()
        deadline_s = deadline_s or session_seen_s + timeout_s
        runtime.lockstep.ask(requests)
        while time.monotonic() < deadline_s:
            is_drawn = runtime.lockstep.wait(POLL_S)
            if runtime.failure:
                raise runtime.failure
            if is_drawn:
                return
            if ending := self.processes and self.processes.ending():
                raise self.failure(f"the app {runtime.progress}: it {ending}")
            if runtime.session or is_starting:
                session_seen_s = time.monotonic()
            elif time.monotonic() - session_seen_s > NEXT_SESSION_S:
                raise self.failure(f"the app {runtime.progress}: its session is gone, and no other began")
        raise self.failure(f"the app {runtime.progress} (waited {timeout_s:g} s; see --timeout)")

    def _drawn(self, request: Request) -> Drawn:
        assert request.layers is not None
        (left, left_m), (right, right_m) = (
            compose(layers, eye, Frustum(camera.left, camera.right, camera.bottom, camera.top), self._setup.eye_size)
            for layers, eye, camera in zip(request.layers, request.moment.eyes, request.moment.cameras, strict=True)
        )
        return Drawn(left, right, None if left_m is None or right_m is None else (left_m, right_m))

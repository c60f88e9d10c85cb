"""Scripted routes: playing a driven app from Python, as a test does."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stereolint.api import check
from stereolint.capture.agent import START, Agent
from stereolint.capture.driving import AppSource, Setup, headset_to_wear
from stereolint.capture.exploring import explore_from
from stereolint.capture.hands import hanging_hand
from stereolint.capture.recording import Album, earlier_capture
from stereolint.capture.shot import Shot
from stereolint.capture.steps import BUTTONS, Hand, Step
from stereolint.capture.visit import Visit
from stereolint.core.boxes import EYES, Eye
from stereolint.core.displays import Headset
from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike
from stereolint.core.result import Result
from stereolint.geometry.cameras import Pose
from stereolint.testing import assert_stereo_ok
from stereolint.triage.settings import Settings, load_settings

AIMING_HAND_M = (0.15, -0.25, -0.3)
"""Where the right hand is held to aim, from the head. The left is its mirror image."""


@contextmanager
def drive(
    app: AppSource,
    output: PathLike | None = None,
    *,
    display: str | Headset | None = None,
    eye_width: int = Setup.eye_width_px,
    seed: int = 0,
    timeout_s: float = Setup.timeout_s,
    twin: bool = True,
    settings: Settings | PathLike | None = None,
    overwrite: bool = False,
) -> Iterator["Player"]:
    """Start a `WebXR` or an `OpenXR` app, and give the player who wears its headset.

    Pairs are saved in `output`, or else in a temporary folder that is kept only if the block raises. The other
    arguments are the command's options, and the project's settings are followed as the command does. Raises
    `InputError` if the app fails or hangs.
    """
    settings = settings if isinstance(settings, Settings) else load_settings(settings)
    setup = Setup(headset_to_wear(display, settings.display, option="display"), eye_width, seed, timeout_s, twin)
    folder = Path(tempfile.mkdtemp(prefix="stereolint-") if output is None else output)
    album = Album(folder, earlier_capture(folder, overwrite=overwrite))
    with app.start(setup) as driven:
        yield Player(Visit(driven, app, setup), album, replace(settings, layout="auto"), seed)
    if output is None:
        shutil.rmtree(folder, ignore_errors=True)


class Player:
    """Places are in metres in the room: x right, y up from the floor, z backward. The player starts facing -z."""

    def __init__(self, visit: Visit, album: Album, settings: Settings, seed: int) -> None:
        self._visit, self._album, self._settings, self._seed = visit, album, settings, seed
        self.head = START
        self._aims: dict[Eye, Sequence[float]] = {}

    def wait_until_ready(self, is_ready: Callable[[np.ndarray], bool] | None = None) -> None:
        """Let the app run until it shows something or, given a test of the left eye's RGB picture, until that holds."""

        def attempt() -> bool:
            sight = self._visit.look(self._step())
            return bool(is_ready(sight.drawn.left)) if is_ready else not sight.is_blank

        self._visit.wait_for(attempt, "the app was not ready after {tries} views")

    def wait(self, steps: int = 1) -> None:
        """Let the app run. Every action is one step, which is about a quarter of a second of its time."""
        self._hold(self._step(), steps)

    def move_to(self, place_m: Sequence[float]) -> None:
        """Put the head there."""
        self.head = Pose.rounded(place_m, self.head.yaw_deg, self.head.pitch_deg)
        self.wait()

    def look_at(self, place_m: Sequence[float]) -> None:
        self.head = Pose.facing(self.head.position_m, place_m)
        self.wait()

    def aim(self, place_m: Sequence[float], *, hand: Eye = "right") -> None:
        """Point a controller at a place. It stays on it as the head moves."""
        self._aims[_one_of(hand, EYES)] = place_m
        self.wait()

    def press(self, button: str = "trigger", *, hand: Eye = "right", steps: int = 1) -> None:
        """Hold a button for so many steps, and let go: trigger, squeeze, stick, lower (A, X) or upper (B, Y)."""
        self._use(hand, steps, buttons=(_one_of(button, BUTTONS),))

    def push_stick(self, right: float, forward: float, *, hand: Eye = "left", steps: int = 1) -> None:
        """Hold a stick, from -1 to 1 each way, for so many steps, and let go."""
        if not math.isfinite(right + forward) or max(abs(right), abs(forward)) > 1:
            raise UsageError("a stick goes from -1 to 1")
        self._use(hand, steps, stick=(float(right), -float(forward)))

    def take(self) -> Result:
        """Save and judge the pair that the player sees now. A view that shows nothing is an error."""
        sight = self._visit.look(self._step())
        shot = self._visit.shoot(sight)
        return self._judge(shot.spoilt("both eyes show nothing") if sight.is_blank else shot)

    def explore(
        self, frames: int = 20, *, roam_m: float = 3.0, buttons: bool = True, sparse: bool = False
    ) -> list[Result]:
        """Let the agent take so many pairs around where the player stands, and come back."""
        if frames < 1:
            raise UsageError("explore at least one frame")
        agent = Agent(self._seed + self._album.count, start=self.head, roam_m=roam_m, buttons=buttons)
        shots = explore_from(self._visit, agent, frames, sparse=sparse)
        results = [self._judge(next(shots))]
        while len(results) < frames:
            results.append(self._judge(shots.send(results[-1])))
        return results

    def assert_ok(self, results: Result | Sequence[Result] | None = None) -> None:
        """Raise `AssertionError` unless the results are all ok. Without any, a pair is taken now."""
        __tracebackhide__ = True  # pytest then points at the test's own line
        results = self.take() if results is None else results
        for result in [results] if isinstance(results, Result) else results:
            if not result.ok:
                assert_stereo_ok(result.source, settings=self._settings)

    def _judge(self, shot: Shot) -> Result:
        return shot.describe(check(shot.as_saved(self._album.add(shot)), settings=self._settings))

    def _use(self, hand: Eye, steps: int, **controls: Any) -> None:
        step = self._step()
        self._hold(replace(step, **{hand: replace(getattr(step, _one_of(hand, EYES)), **controls)}), steps)
        self.wait()

    def _hold(self, step: Step, steps: int) -> None:
        for _ in range(steps):
            self._visit.pass_through(step)

    def _step(self) -> Step:
        return Step(self.head, self._hand("left", -1), self._hand("right", 1))

    def _hand(self, hand: Eye, side: int) -> Hand:
        if hand not in self._aims:
            return hanging_hand(self.head, side)
        return Hand(Pose.facing(self.head.to_room(np.multiply(AIMING_HAND_M, (side, 1, 1))), self._aims[hand]))


def _one_of(choice: Any, choices: Sequence[str]) -> Any:
    if choice not in choices:
        raise UsageError(f"{choice!r} is not one of {', '.join(choices)}")
    return choice

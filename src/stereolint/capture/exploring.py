"""The agent in the app, as a source of shots."""

import itertools
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from stereolint.capture.agent import Agent
from stereolint.capture.recording import Shot, Shots
from stereolint.capture.sight import is_blank, surface_points
from stereolint.capture.steps import Step
from stereolint.capture.trail import HEADER, Replay
from stereolint.capture.webxr.setup import Setup
from stereolint.core.captured import Captured
from stereolint.core.errors import needs_extra

with needs_extra("capture"):
    from stereolint.capture.webxr.app import App, in_vr

SECOND_LOOKS = 2
SECOND_LOOKS_PER_FIRST = 0.5
"""So that a fault that shows everywhere does not use up the run in one corner."""
BLANK_PAUSE_S = 0.1
BLANK_VIEWS = 8
"""An app is given at least this many views to show something, however slowly it draws."""


class _Visit:
    """Takes steps in the app, and keeps the trail and the agent's memory up to date."""

    def __init__(self, app: App, agent: Agent, setup: Setup) -> None:
        self._app, self._agent, self._setup = app, agent, setup
        self._steps = 0
        self._unsaved: list[dict[str, Any]] = [HEADER]

    def pass_through(self, step: Step) -> None:
        self._app.pass_through(step)
        self._log(step)

    def shoot(self, step: Step, about: Captured | None = None) -> Shot | None:
        """The shot from this step, or None if it shows nothing."""
        rgb, shows = self._look(step)
        return self._shot(step, rgb, about or Captured()) if shows else None

    def shoot_even_if_blank(self, step: Step, about: Captured) -> Shot:
        return self._shot(step, self._look(step)[0], about)

    def find_view(self) -> tuple[Step, Shot]:
        """The agent's next view that shows something. There is nothing to judge in the others."""
        deadline_s, tries = time.monotonic() + self._setup.timeout_s, 0
        while tries < BLANK_VIEWS or time.monotonic() < deadline_s:
            step = self._agent.explore()
            if shot := self.shoot(step):
                return step, shot
            tries += 1
            time.sleep(BLANK_PAUSE_S)
        raise self._app.failure(
            f"the app stopped drawing, or never began: both eyes were blank in {tries} views on end "
            f"(waited {self._setup.timeout_s:g} s; see --timeout)"
        )

    def _look(self, step: Step) -> tuple[np.ndarray, bool]:
        rgb = self._app.look(step)
        self._log(step)
        left, right = np.hsplit(rgb, 2)
        shows = not is_blank(left, right)
        self._agent.observe(step, surface_points(left, right, self._setup.headset) if shows else None)
        return rgb, shows

    def _log(self, step: Step) -> None:
        self._unsaved.append(asdict(step))
        self._steps += 1

    def _shot(self, step: Step, rgb: np.ndarray, about: Captured) -> Shot:
        """The latest step's shot, which carries the trail since the one before."""
        setup, pose = self._setup, {"pose": asdict(step)}
        notes = {"step": self._steps - 1, **pose, "seed": setup.seed, "enter": setup.enter, "epoch_ms": setup.epoch_ms}
        trail, self._unsaved = self._unsaved, []
        return Shot(rgb, setup.headset, notes=notes, captured=replace(about, pose=asdict(step)), trail=trail)


def explore(setup: Setup, agent: Agent) -> Shots:
    """Shots of the app for as long as they are wanted, with second looks at those in which something was found."""
    with in_vr(setup) as app:
        visit, second_looks = _Visit(app, agent, setup), 0
        for first_looks in itertools.count(1):
            step, shot = visit.find_view()
            result = yield shot
            if result and result.findings and second_looks < SECOND_LOOKS_PER_FIRST * first_looks:
                for _ in range(SECOND_LOOKS):
                    if again := visit.shoot(agent.look_again(step), Captured(second_look_at=str(result.source))):
                        second_looks += 1
                        yield again


def replay(earlier: Replay, agent: Agent) -> Shots:
    """The earlier run's steps again, with a shot at each chosen one, and then shots from near the last of them."""
    with in_vr(earlier.setup) as app:
        visit = _Visit(app, agent, earlier.setup)
        for number, step in enumerate(earlier.steps):
            if number in earlier.pictures:
                yield visit.shoot_even_if_blank(step, Captured(replay_of=str(earlier.pictures[number])))
            else:
                visit.pass_through(step)
        while True:
            yield visit.shoot_even_if_blank(
                agent.look_again(step), Captured(second_look_at=str(earlier.pictures[number]))
            )

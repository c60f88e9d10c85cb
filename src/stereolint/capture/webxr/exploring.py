"""The agent in the app, as a source of shots."""

import itertools
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from stereolint.capture.recording import Shot, Shots
from stereolint.capture.webxr.agent import Agent
from stereolint.capture.webxr.setup import Setup
from stereolint.capture.webxr.sight import is_blank, surface_points
from stereolint.capture.webxr.steps import Step
from stereolint.capture.webxr.trail import Replay, add_to_trail
from stereolint.errors import needs_extra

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

    def __init__(self, app: App, agent: Agent, setup: Setup, folder: Path) -> None:
        self._app, self._agent, self._setup, self._folder = app, agent, setup, folder
        self._steps = 0

    def pass_through(self, step: Step) -> None:
        self._app.pass_through(step)
        self._log(step)

    def shoot(self, step: Step, **extra: Any) -> tuple[Shot, bool]:
        """The shot from this step, and whether it shows anything."""
        setup, rgb = self._setup, self._app.look(step)
        left, right = np.hsplit(rgb, 2)
        shows = not is_blank(left, right)
        self._agent.observe(step, surface_points(left, right, setup.headset) if shows else None)
        notes = {"step": self._log(step), "pose": asdict(step), "seed": setup.seed, "enter": setup.enter}
        return Shot(rgb, setup.headset, notes=notes, extra={"pose": notes["pose"], **extra}), shows

    def find_view(self) -> tuple[Step, Shot]:
        """The agent's next view that shows something. There is nothing to judge in the others."""
        deadline_s, tries = time.monotonic() + self._setup.timeout_s, 0
        while tries < BLANK_VIEWS or time.monotonic() < deadline_s:
            step = self._agent.explore()
            shot, shows = self.shoot(step)
            if shows:
                return step, shot
            tries += 1
            time.sleep(BLANK_PAUSE_S)
        raise self._app.failure(
            f"the app stopped drawing, or never began: both eyes were blank in {tries} views on end "
            f"(waited {self._setup.timeout_s:g} s; see --timeout)"
        )

    def _log(self, step: Step) -> int:
        add_to_trail(self._folder, step)
        self._steps += 1
        return self._steps - 1


def explore(setup: Setup, agent: Agent, folder: Path) -> Shots:
    """Shots of the app for as long as they are wanted, with second looks at those in which something was found."""
    with in_vr(setup) as app:
        visit, second_looks = _Visit(app, agent, setup, folder), 0
        for first_looks in itertools.count(1):
            step, shot = visit.find_view()
            result = yield shot
            if result and result.findings and second_looks < SECOND_LOOKS_PER_FIRST * first_looks:
                for _ in range(SECOND_LOOKS):
                    shot, shows = visit.shoot(agent.look_again(step), **_about("second_look_at", result.source))
                    if shows:
                        second_looks += 1
                        yield shot


def replay(earlier: Replay, agent: Agent, folder: Path) -> Shots:
    """The earlier run's steps again, with a shot at each chosen one, and then shots from near the last of them."""
    with in_vr(earlier.setup) as app:
        visit = _Visit(app, agent, earlier.setup, folder)
        for number, step in enumerate(earlier.steps):
            if number in earlier.pictures:
                yield visit.shoot(step, **_about("replay_of", earlier.pictures[number]))[0]
            else:
                visit.pass_through(step)
        while True:
            yield visit.shoot(agent.look_again(step), **_about("second_look_at", earlier.pictures[number]))[0]


def _about(relation: str, picture: str | Path) -> dict[str, str]:
    """A result's field that points to another picture, and the same in words."""
    return {relation: str(picture), "summary": f"{relation.replace('_', ' ')} {picture}"}

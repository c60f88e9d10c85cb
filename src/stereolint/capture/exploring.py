"""The agent in the app, as a source of shots."""

import itertools
import time
from dataclasses import asdict
from typing import Any

import numpy as np

from stereolint.capture.agent import Agent
from stereolint.capture.driving import AppSource, Drawn, DrivenApp, Setup
from stereolint.capture.recording import Shot, Shots
from stereolint.capture.sight import is_blank, surface_points
from stereolint.capture.steps import Step
from stereolint.capture.trail import HEADER, Replay, Taken
from stereolint.media.formats.capture_twin import About, Behind

SECOND_LOOKS = 2
SECOND_LOOKS_PER_FIRST = 0.5
"""So that a fault that shows everywhere does not use up the run in one corner."""
BLANK_PAUSE_S = 0.1
BLANK_VIEWS = 8
"""An app is given at least this many views to show something, however slowly it draws."""


class _Visit:
    """Takes steps in the app, and keeps the trail and the agent's memory up to date."""

    def __init__(self, app: DrivenApp, source: AppSource, setup: Setup, agent: Agent) -> None:
        self._app, self._source, self._setup, self._agent = app, source, setup, agent
        self._steps = 0
        self._unsaved: list[dict[str, Any]] = [HEADER]

    def pass_through(self, step: Step) -> None:
        self._app.pass_through(step)
        self._log(step)

    def shoot(self, step: Step, **links: str) -> Shot | None:
        """The shot from this step, or None if it shows nothing."""
        drawn, shows = self._look(step)
        return self._shot(step, drawn, links) if shows else None

    def shoot_even_if_blank(self, step: Step, **links: str) -> Shot:
        return self._shot(step, self._look(step)[0], links)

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

    def _look(self, step: Step) -> tuple[Drawn, bool]:
        drawn = self._app.look(step)
        self._log(step)
        left, right = drawn.left, drawn.right
        shows = not is_blank(left, right)
        self._agent.observe(step, surface_points(left, right, self._setup.headset) if shows else None)
        return drawn, shows

    def _log(self, step: Step) -> None:
        self._unsaved.append(Taken(step).to_json())
        self._steps += 1

    def _shot(self, step: Step, drawn: Drawn, links: dict[str, str]) -> Shot:
        """The latest step's shot, which carries the trail since the one before."""
        source, setup = self._source, self._setup
        notes = {"step": self._steps - 1, "pose": asdict(step), "seed": setup.seed, **source.notes()}
        notes |= {"source": source.kind, "app": source.name, "arguments": source.arguments()}
        trail, self._unsaved = self._unsaved, []
        rgb, behind = np.hstack([drawn.left, drawn.right]), Behind(About(near=list(drawn.near)), depth_m=drawn.depth_m)
        return Shot(rgb, setup.headset, notes=notes, behind=behind, links=links, trail=trail)


def explore(source: AppSource, setup: Setup, agent: Agent) -> Shots:
    """Shots of the app for as long as they are wanted, with second looks at those in which something was found."""
    with source.start(setup) as app:
        visit, second_looks = _Visit(app, source, setup, agent), 0
        for first_looks in itertools.count(1):
            step, shot = visit.find_view()
            result = yield shot
            if result and (result.findings or result.ignored) and second_looks < SECOND_LOOKS_PER_FIRST * first_looks:
                for _ in range(SECOND_LOOKS):
                    if again := visit.shoot(agent.look_again(step), second_look_at=str(result.source)):
                        second_looks += 1
                        yield again


def replay(earlier: Replay, agent: Agent) -> Shots:
    """The earlier run's steps again, with a shot at each chosen one, and then shots from near the last of them."""
    with earlier.source.start(earlier.setup) as app:
        visit = _Visit(app, earlier.source, earlier.setup, agent)
        for number, (step, _) in enumerate(earlier.steps):
            if number in earlier.pictures:
                yield visit.shoot_even_if_blank(step, replay_of=str(earlier.pictures[number]))
            else:
                visit.pass_through(step)
        while True:
            yield visit.shoot_even_if_blank(agent.look_again(step), second_look_at=str(earlier.pictures[number]))

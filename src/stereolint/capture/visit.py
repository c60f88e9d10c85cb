"""One stay in a driven app: taking steps in it, and making shots of them."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TypeVar

import numpy as np

from stereolint.capture.driving import AppSource, DrivenApp, Setup, Trouble
from stereolint.capture.questioning import Questioning
from stereolint.capture.shot import Shot
from stereolint.capture.sight import Sight
from stereolint.capture.steps import Step
from stereolint.capture.trail import HEADER, Taken
from stereolint.media.formats.capture_twin import Behind, as_stored

T = TypeVar("T")

WAIT_PAUSE_S = 0.1
FEWEST_TRIES = 8
"""An app is given at least this many views to show something, however slowly it draws."""


class Visit:
    """Keeps the trail, so that every shot can be replayed."""

    def __init__(self, app: DrivenApp, source: AppSource, setup: Setup) -> None:
        self._app, self._source, self._setup = app, source, setup
        self._count = 0
        self._unsaved: list[Taken] = []
        self._header: list[dict[str, Any]] = [HEADER]
        self._troubles: list[Trouble] = []
        """Those that a shot has carried."""

    def pass_through(self, step: Step, redraws: tuple[str, ...] = ()) -> None:
        self._app.pass_through(step)
        Questioning(self._app, self._setup, step.head).repeat(redraws)
        self._log(Taken(step, redraws))

    def look(self, step: Step) -> Sight:
        sight = Sight(self._app.look(step), self._setup.headset)
        self._log(Taken(step))
        return sight

    def wait_for(self, attempt: Callable[[], T | None], failure: str) -> T:
        """Repeat an attempt until it gives something. `failure` is the error's text, and may name the `{tries}`."""
        deadline_s, tries = time.monotonic() + self._setup.timeout_s, 0
        while tries < FEWEST_TRIES or time.monotonic() < deadline_s:
            if outcome := attempt():
                return outcome
            tries += 1
            time.sleep(WAIT_PAUSE_S)
        raise self._app.failure(f"{failure.format(tries=tries)} (waited {self._setup.timeout_s:g} s; see --timeout)")

    def shoot(self, sight: Sight, *, redraws: tuple[str, ...] = (), **links: str) -> Shot:
        """The shot of the latest `look`, with the trail since the shot before. `redraws` are an earlier run's."""
        step, drawn, source, setup = self._unsaved[-1].step, sight.drawn, self._source, self._setup
        questioning = Questioning(self._app, setup, step.head)
        behind = questioning.ask(drawn) if setup.twin else Behind()
        questioning.repeat(redraws)
        self._unsaved[-1] = Taken(step, tuple(questioning.redraws))

        troubles = [trouble for trouble in self._app.troubles() if trouble not in self._troubles]
        self._troubles += troubles
        about = replace(behind.about, near=list(drawn.near), troubles=troubles)
        behind = replace(behind, about=about, depth_m=drawn.depth_m and as_stored(drawn.depth_m))
        notes = {"step": self._count - 1, "pose": asdict(step), "seed": setup.seed, "twin": setup.twin}
        notes |= source.notes() | {"source": source.kind, "app": source.name, "arguments": source.arguments()}
        trail = self._header + [taken.to_json() for taken in self._unsaved]
        self._header, self._unsaved = [], []
        rgb = np.hstack([drawn.left, drawn.right])
        return Shot(rgb, setup.headset, notes=notes, behind=behind, links=links, trail=trail)

    def _log(self, taken: Taken) -> None:
        self._unsaved.append(taken)
        self._count += 1

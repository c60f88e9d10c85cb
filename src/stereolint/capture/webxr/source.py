"""A WebXR app, as a source for the agent."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

import numpy as np

from stereolint.capture.driving import Drawn, DrivenApp, Setup
from stereolint.capture.steps import Step
from stereolint.capture.webxr import setup as page
from stereolint.core.errors import needs_extra


@dataclass(frozen=True)
class WebXR:
    kind: ClassVar[str] = "webxr"

    target: str
    enter: tuple[str, ...] = ()
    browser: str | None = None
    gpu: bool = False
    epoch_ms: int = field(default_factory=lambda: int(1000 * time.time()))

    @property
    def name(self) -> str:
        address = urlsplit(self.target)
        return f"{address.hostname}{address.path}" if address.hostname else Path(address.path).absolute().name

    def arguments(self) -> list[str]:
        return [self.target]

    def notes(self) -> dict[str, Any]:
        return {"enter": self.enter, "epoch_ms": self.epoch_ms}

    def replaying(self, notes: dict[str, Any]) -> Self:
        enter = self.enter or tuple(map(str, notes["enter"]))
        return replace(self, enter=enter, epoch_ms=int(notes.get("epoch_ms", self.epoch_ms)))

    @contextmanager
    def start(self, setup: Setup) -> Iterator[DrivenApp]:
        with needs_extra("capture"):
            from stereolint.capture.webxr.app import in_vr

        shared = setup.headset, setup.eye_width_px, setup.seed, self.enter, setup.timeout_s
        with in_vr(page.Setup(self.target, *shared, self.browser, self.gpu, self.epoch_ms)) as app:
            yield _Driven(app)  # type: ignore[misc]


class _Driven:
    def __init__(self, app: Any) -> None:
        self._app, self.pass_through, self.failure = app, app.pass_through, app.failure

    def look(self, step: Step) -> Drawn:
        left, right = np.hsplit(self._app.look(step), 2)
        return Drawn(left, right)

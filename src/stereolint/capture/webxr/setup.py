"""Which app to open, and how."""

import time
from dataclasses import dataclass, field

from stereolint.core.displays import HEADSETS, Headset


@dataclass(frozen=True)
class Setup:
    target: str
    """A URL, a folder or an HTML file."""
    headset: Headset = HEADSETS["quest3"]
    eye_width_px: int = 512
    seed: int = 0
    """Seeds the agent and the page's `Math.random`."""
    enter: tuple[str, ...] = ()
    """Selectors to click in turn, before the app's own VR button is looked for."""
    timeout_s: float = 30.0
    """The limit on each of loading, entering VR and drawing one pair."""
    browser: str | None = None
    gpu: bool = False
    epoch_ms: int = field(default_factory=lambda: int(1000 * time.time()))
    """The page's date as it starts. Many apps animate by it, so a replay takes the earlier run's."""

    @property
    def eye_size(self) -> tuple[int, int]:
        return self.headset.eye_size(self.eye_width_px)

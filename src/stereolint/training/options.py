"""What every recipe is told. Imports nothing heavy, so that the command line can build it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

Progress = Callable[[str, float, Mapping[str, float]], None]
"""Called with a stage's name, the share of it that is done, and its latest figures."""


def quiet(stage: str, done: float, figures: Mapping[str, float]) -> None:
    """The progress of a caller who does not care."""


@dataclass(frozen=True)
class Options:
    """How to run a training."""

    steps: int | None = None
    minutes: float | None = None
    """Training ends at whichever of `steps` and `minutes` comes first. With neither, the recipe chooses."""
    seed: int = 0
    device: str = "auto"
    progress: Progress = quiet
    checkpoint_s: float = 60.0
    """The most work, in seconds, that a kill may lose."""

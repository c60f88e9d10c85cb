"""What a fault is, and the registry of the ways to cause each category."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from stereolint.core.boxes import Box
from stereolint.detect.thresholds import Form
from stereolint.synth.eye_view import EyeView


@dataclass(frozen=True)
class Fault:
    """A change to one eye's view. It can be applied again to the later frames of a clip."""

    cause: str
    apply: Callable[[EyeView], EyeView]
    box: Box | None = None
    """Where on screen it can show, if that is known."""
    both: bool = False
    """Whether it applies to both eyes."""
    adds: bool = False
    """Whether the faulty eye shows something more than the other."""
    redraws: bool = True
    """False where only a pass over the drawn picture changes."""
    form: Form = "thing"
    """What a person would say that the difference is."""


Cause = Callable[[EyeView, Generator], Fault | None]
"""Makes a fault for a view, or gives None if the view has nothing that it could affect."""

CAUSES: dict[str, list[Cause]] = defaultdict(list)
MODERN_CAUSES: dict[str, list[Cause]] = defaultdict(list)
"""Further causes, for modern scenes only."""


def cause(category: str, weight: int = 1, *, modern: bool = False) -> Callable[[Cause], Cause]:
    """Register a way to cause a category. Its weight says how often it is drawn, against the others."""

    def register(function: Cause) -> Cause:
        (MODERN_CAUSES if modern else CAUSES)[category] += [function] * weight
        return function

    return register

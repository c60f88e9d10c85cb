"""What the user asks of `adjust`, and the plan that a method makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from stereolint.core.comfort import CameraMove, Limit
from stereolint.core.errors import UsageError
from stereolint.viewing.inputs.choice import require_within

if TYPE_CHECKING:
    import numpy as np

    from stereolint.viewing.window import Window


@dataclass(frozen=True)
class Plan:
    """What to do to the left eye."""

    scale: float
    """The new baseline over the old."""
    shift: float = 0.0
    """What is then added to every disparity, as a share of the width. Negative pushes the scene back."""
    trace: list[CameraMove] | None = None
    summary: str | None = None
    """How the method came to this plan."""
    pictures: "list[tuple[str, np.ndarray]]" = field(default_factory=list)
    """Captions and RGB pictures for the report."""
    window: "Window | None" = None
    """The bars to draw, if the pair needs more than it has."""
    blur_share: float = 0.0
    """If not 0, the depth is blurred by this share of the width, so that the render cannot tear."""
    limit: Limit | None = None
    """What kept the baseline from the one that was wanted."""

    @property
    def moves(self) -> bool:
        return (self.scale, self.shift) != (1, 0)

    def at_scale(self, scale: float) -> "Plan":
        """With another baseline, and the screen plane at the same place in the scene."""
        return replace(self, scale=float(scale), shift=self.shift * scale / self.scale)


Planner = Callable[..., Plan]
"""A method of `adjust`, called as `planner(scene, *, target, converge)`."""


@dataclass(frozen=True)
class Goal:
    """What the user asked of `adjust`."""

    target: float = 3.0
    converge: bool = True
    baseline_scale: float | None = None
    """If given, this is all that changes, and neither `target` nor `converge` applies."""
    align: bool = False
    method: str = "solver"

    def __post_init__(self) -> None:
        require_within("--target", self.target, 1.1, 4.9)
        require_within("--baseline-scale", self.baseline_scale, 0, 4)
        if self.baseline_scale is not None and (self.method, self.target) != (Goal.method, Goal.target):
            raise UsageError("--baseline-scale fixes the baseline, so it goes with neither --target nor --method")

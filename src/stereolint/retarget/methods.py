"""The ways to choose a new baseline, by the name that `adjust --method` takes."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

    from stereolint.viewing.scene import Scene

# Each is "module:function", called as `function(scene, target=, converge=)` for a Plan.
PLANNERS = {
    "solver": "stereolint.retarget.methods:plan_by_solver",
}


@dataclass(frozen=True)
class Plan:
    """What to do to the left eye."""

    scale: float
    """The new baseline over the old."""
    shift: float = 0.0
    """What is then added to every disparity, as a share of the width. Negative pushes the scene back."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further fields for the result's JSON."""
    pictures: "list[tuple[str, np.ndarray]]" = field(default_factory=list)
    """Captions and RGB pictures for the report."""


def plan_by_solver(scene: "Scene", *, target: float, converge: bool) -> Plan:
    from stereolint.viewing.solver import solve

    return Plan(*solve(scene.profile, target, converge=converge))

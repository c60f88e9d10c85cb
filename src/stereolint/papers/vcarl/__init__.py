"""VCA-RL (Kim et al. 2021) as published: a comfort network, and an agent that moves the left camera step by step.

This file imports no PyTorch. The rest of the package needs the `train` extra.
"""

from typing import TYPE_CHECKING

from stereolint.core.errors import needs_extra

if TYPE_CHECKING:
    from stereolint.retarget.goal import Plan
    from stereolint.viewing.scene import Scene


def score_by_network(scene: "Scene") -> float:
    """The scorer behind `comfort --method network`."""
    with needs_extra("train"):
        from stereolint.papers.vcarl.methods import score

    return score(scene)


def plan_by_agent(scene: "Scene", *, target: float, converge: bool) -> "Plan":
    """The planner behind `adjust --method agent`. It never shifts the screen plane, whatever `converge` says."""
    with needs_extra("train"):
        from stereolint.papers.vcarl.methods import plan

    return plan(scene, target)

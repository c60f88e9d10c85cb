"""The deep Q-network, and an episode of adjusting with it."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from stereolint.core.comfort import CameraMove
from stereolint.core.errors import UsageError
from stereolint.core.stamps import digest
from stereolint.papers.vcarl import network as comfort
from stereolint.papers.vcarl.environment import ETA, MOVES_MM, STOP, TARGET, BaselineEnv
from stereolint.training.modelfile import open_weights

FILE, KIND = "agent.safetensors", "depth-adjusting agent"
Policy = Callable[[np.ndarray], np.ndarray]
"""From a state to the value of each action."""


class Trace(NamedTuple):
    steps: list[CameraMove]
    ending: str


def scaled(states: torch.Tensor) -> torch.Tensor:
    """States as the Q-network takes them: the feature at length 1, lest it drown the score, and the score in η."""
    return torch.cat([nn.functional.normalize(states[:, :-1], dim=1), (states[:, -1:] - TARGET) / ETA], dim=1)


def q_network(state_size: int, widths: tuple[int, ...]) -> nn.Sequential:
    """Four fully connected layers, given three widths."""
    layers = [layer for sizes in pairwise((state_size, *widths)) for layer in (nn.Linear(*sizes), nn.ReLU())]
    return nn.Sequential(*layers, nn.Linear(widths[-1], len(MOVES_MM)))


def comfort_id(folder: Path) -> str:
    """Tells one comfort network from another. An agent can read only the features of its own."""
    return digest([folder / comfort.FILE])[:12]


def load_policy(folder: Path) -> Policy:
    """The agent that `train agent` wrote in `folder`."""
    network = comfort.load_network(folder)
    with open_weights(folder / FILE, KIND) as (tensors, info):
        if info["comfort"] != comfort_id(folder):
            raise UsageError(f"the agent in {folder} learnt with another comfort network; run `train agent` again")
        values = q_network(network.feature_size + 1, network.preset.q_widths).requires_grad_(False)
        values.load_state_dict(tensors)
    return lambda state: values(scaled(torch.from_numpy(state)[None]))[0].numpy()


def run_episode(environment: BaselineEnv, policy: Policy, *, may_revisit: bool = False) -> Trace:
    """Take the best action until one of the rules for stopping holds."""
    state, info = environment.reset()
    steps = [CameraMove(0, **info)]
    while True:
        values = policy(state)
        action = int(values.argmax())
        if action == STOP or values.max() < 0:
            return Trace(steps, "it chose to stop" if action == STOP else "every value was negative")
        state, _, _, out_of_steps, info = environment.step(action)
        visited = [step.baseline_mm for step in steps]
        if info["baseline_mm"] in visited and not may_revisit:
            # The same state brings the same action, so this round would go on until the step limit.
            circle = range(visited.index(info["baseline_mm"]), len(steps))
            best = min(circle, key=lambda index: abs(steps[index].score - TARGET))
            return Trace(steps[: best + 1], "no move led anywhere new")
        steps.append(CameraMove(visited[-1] - info["baseline_mm"], **info))
        if out_of_steps:
            return Trace(steps, "it reached the step limit")

"""The detector's second network, which says from one eye whether a view looks near enough to have parallax."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from stereolint.detect.checks.no_stereo import glance
from stereolint.geometry.working_size import CELLS, resize
from stereolint.synth.rigs import random_rig
from stereolint.synth.samples import make_take
from stereolint.synth.scenery.backdrops import backdrop
from stereolint.training.cache import Cache, tracked
from stereolint.training.detector.network import layer
from stereolint.training.loop import Run
from stereolint.training.options import Options

VIEWS, STEPS, BATCH = 10_000, 2500, 32


class NearnessNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        shapes = ((1, 12, 2), (12, 24, 2), (24, 24, 1), (24, 32, 2), (32, 48, 2), (48, 48, 2))
        self.layers = nn.Sequential(*(layer(before, after, stride=stride) for before, after, stride in shapes))
        self.verdict = nn.Linear(48 * 5, 1)

    def forward(self, glances: torch.Tensor) -> torch.Tensor:
        """A logit for each picture. Rows stay apart, since what is near mostly lies below."""
        return self.verdict(self.layers(glances).mean(3).flatten(1))[:, 0]


def view(seed: int, number: int) -> np.ndarray:
    """One eye at the size of `CELLS`: near for an odd number, and else distant or flat."""
    rng = np.random.default_rng([seed, number, 2])
    rig = random_rig(rng).resized((CELLS[0] * 3 // 2, CELLS[1] * 3 // 2))
    if number % 2 == 0 and rng.random() < 0.6:
        picture = resize(backdrop(rng), rig.size)
    else:
        picture = make_take(rng, rig=rig, world=None if number % 2 else "distant").shots[0].draw()
    return resize(rig.photograph("left", picture), CELLS)


def train_nearness(folder: Path, options: Options, views: int = VIEWS) -> tuple[NearnessNetwork, Run]:
    def render() -> np.ndarray:
        return np.array([view(options.seed, number) for number in tracked("rendering views", range(views), options)])

    pictures = np.load(Cache(folder).file(render, "nearness", options.seed, views))
    run = Run(folder, "nearness", options, steps=STEPS, recipe={"views": views})
    network = NearnessNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = run.add("network", network, torch.optim.AdamW(network.parameters(), 4e-3, weight_decay=0.1))
    for _ in run:
        drawn = run.rng.integers(views, size=BATCH)
        # Mirrored, and grey by any mix of the channels.
        shown = [glance(pictures[i][:, :: run.rng.choice([-1, 1]), run.rng.permutation(3)].copy()) for i in drawn]
        logits = network(torch.from_numpy(np.concatenate(shown)).to(run.device))
        near = torch.from_numpy(drawn % 2).to(logits)
        run.descend(optimizer, functional.binary_cross_entropy_with_logits(logits, near))
    return network, run

"""The detector's second network, which says from one eye whether a view looks near enough to have parallax."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional

from stereolint.detect.checks.no_stereo import glance
from stereolint.detect.network import NEARNESS
from stereolint.geometry.working_size import CELLS, resize
from stereolint.synth.eye_view import EyeView
from stereolint.synth.rigs import Rig, random_rig
from stereolint.synth.scenery.backdrops import backdrop, photo_sky
from stereolint.synth.scenery.scene import Scenery
from stereolint.synth.scenery.worlds import make_scene
from stereolint.training.cache import Cache, tracked
from stereolint.training.detector.network import fold, layer
from stereolint.training.detector.onnx_file import export, load_layers, read_layers
from stereolint.training.detector.tuning import tuning
from stereolint.training.loop import Run
from stereolint.training.options import Options

FRESH_BUDGET, TUNING_BUDGET = (10_000, 2500), (2400, 500)
"""Views and steps."""
BATCH = 32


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
    if number % 2:
        picture = _drawn(_near_scene(rng), rig)
    elif rng.random() < 0.75:
        picture = resize((photo_sky if rng.random() < 0.35 else backdrop)(rng), rig.size)
    else:
        picture = _drawn(make_scene(rng, "distant"), rig)
    return resize(rig.photograph("left", picture), CELLS)


def _near_scene(rng: Generator) -> Scenery:
    """Half are bare, so that the network learns from floors, walls and shading, and not just from hands and clutter."""
    if rng.random() < 0.5:
        return make_scene(rng, modern=rng.random() < 0.5)
    scene = make_scene(rng, rng.choice(["room", "landscape", "demo"]), modern=True)
    share = rng.uniform(0.2, 0.7)
    kept = (
        thing
        for thing in scene.things
        if thing.role == "sky"
        or (thing.blend == "opaque" and thing.role == "scenery")
        or (thing.blend == "opaque" and thing.role == "object" and rng.random() < share)
    )
    return replace(scene, things=tuple(kept))


def _drawn(scene: Scenery, rig: Rig) -> np.ndarray:
    left = EyeView(scene, rig, "left")
    return left.develop(left.draw())


def train_nearness(folder: Path, options: Options, most_views: int, start: Path | None = None) -> None:
    """Train the network into `folder`, afresh or from the one in `start`."""
    views, steps = TUNING_BUDGET if start else FRESH_BUDGET
    views = min(views, most_views)

    def render() -> np.ndarray:
        return np.array([view(options.seed, number) for number in tracked("rendering views", range(views), options)])

    pictures = np.load(Cache(folder).file(render, "nearness", options.seed, views))
    # This small network needs no more than its own budget, however large the other's is.
    options = replace(options, steps=min(options.steps or steps, steps))
    run = Run(folder, "nearness", options, steps=steps, recipe={"views": views})
    network, started_from = NearnessNetwork(), {}
    if start:
        layers, started_from["started_from"] = read_layers(start / NEARNESS)
        fold(network)
        load_layers(network, layers)
        with tuning(network) as optimizer:
            _fit(run, network, optimizer, pictures)
    else:
        _fit(run, network, torch.optim.AdamW(network.parameters(), 4e-3, weight_decay=0.1), pictures)
    export(network, [torch.zeros(1, 1, *CELLS[::-1])], folder / NEARNESS, run.provenance() | started_from)


def _fit(run: Run, network: NearnessNetwork, optimizer: torch.optim.Optimizer, pictures: np.ndarray) -> None:
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    stepper = run.add("network", network, optimizer)
    for _ in run:
        drawn = run.draw(len(pictures), BATCH)
        # Mirrored, and grey by any mix of the channels.
        shown = [glance(pictures[i][:, :: run.rng.choice([-1, 1]), run.rng.permutation(3)].copy()) for i in drawn]
        logits = network(torch.from_numpy(np.concatenate(shown)).to(run.device))
        near = torch.from_numpy(drawn % 2).to(logits)
        run.descend(stepper, functional.binary_cross_entropy_with_logits(logits, near))

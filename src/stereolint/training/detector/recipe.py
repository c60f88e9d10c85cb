"""The recipe for the default detector: render examples, train on them, and export to ONNX."""

import json
import logging
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file
from torch.nn import functional

from stereolint.core.categories import FAMILIES
from stereolint.core.files import atomic
from stereolint.detect.network import FORMAT, MAIN, NEARNESS
from stereolint.detect.thresholds import LOCAL_CATEGORIES
from stereolint.geometry.working_size import CELLS
from stereolint.training.detector.examples import MOST_FAULTS, examples
from stereolint.training.detector.nearness import STEPS, VIEWS, train_nearness
from stereolint.training.detector.network import DetectorNetwork, widths_of
from stereolint.training.loop import KIND, Run
from stereolint.training.modelfile import open_weights, part
from stereolint.training.options import Options

SHARD_SCENES = 25
KEPT_BACK = 0.03
SETTLING_PASSES, SETTLING_BATCH, SETTLING_RATE = 2, 16, 1.5e-4
Batch = dict[str, torch.Tensor]


def train_detector(folder: Path, options: Options, *, scenes: int, batch: int, jobs: int | None = None) -> None:
    """Train both networks into `folder`, taking up whatever an earlier call left there."""
    run = Run(folder, "detector", options, steps=20_000, recipe={"scenes": scenes, "batch": batch})
    shards = render_examples(folder / "examples", options, scenes, jobs)
    kept_back = shards[: round(len(shards) * KEPT_BACK)]
    network = _network_for(run).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit(run, network, load_examples(shards[len(kept_back) :], run.device), batch)
    provenance = run.provenance() | ({"settling": settle(run, network, kept_back)} if kept_back else {})
    example = load_examples(shards[:1], run.device)
    export(network, [example["planes"][0], example["columns"][0]], folder / MAIN, provenance)
    # The small network needs no more than its own budget, however large the other's is.
    budget = replace(options, steps=min(options.steps or STEPS, STEPS))
    nearness, run = train_nearness(folder, budget, min(VIEWS, 4 * scenes))
    export(nearness, [torch.zeros(1, 1, *CELLS[::-1])], folder / NEARNESS, run.provenance())


def _network_for(run: Run) -> DetectorNetwork:
    """A run that has begun goes on with the widths that it began with."""
    if not run.path.exists():
        return DetectorNetwork()
    with open_weights(run.path, KIND) as (tensors, _):
        weights = {name.removeprefix("network."): each for name, each in part("weights", tensors).items()}
        return DetectorNetwork(widths_of(weights))


def settle(trained: Run, network: DetectorNetwork, unseen: list[Path]) -> dict[str, Any]:
    """A few gentle passes over scenes that the network has not seen, which take back its overconfidence."""
    data = load_examples(unseen, trained.device)
    steps = min(SETTLING_PASSES * len(data["view"]) // SETTLING_BATCH, trained.step) or 1
    options, recipe = replace(trained.options, steps=steps, minutes=None), {"scenes": SHARD_SCENES * len(unseen)}
    run = Run(trained.path.parent, f"settling-{trained.step}", options, steps=steps, recipe=recipe)
    before = [weight.detach().clone() for weight in network.parameters()]
    network.eval()  # so few pairs in a step would upset the statistics of batch normalisation
    fit(run, network, data, SETTLING_BATCH, rate=SETTLING_RATE)
    # Halfway keeps most of what they taught, and little of their noise (Wortsman et al., 2022).
    for weight, earlier in zip(network.parameters(), before, strict=True):
        weight.data.lerp_(earlier, 0.5)
    return run.provenance()


def fit(run: Run, network: DetectorNetwork, data: Batch, batch: int, *, rate: float = 3e-3) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
    stepper = run.add("network", network, optimizer)
    for _ in run:
        drawn = torch.from_numpy(run.rng.integers(len(data["view"]), size=batch)).to(run.device)
        chosen = _augment({name: values[drawn] for name, values in data.items()}, run.rng)
        planes = chosen["planes"].flatten(0, 1).contiguous(memory_format=torch.channels_last)
        with run.autocast():
            outputs = network(planes, chosen["columns"].flatten(0, 1))
        run.descend(stepper, sum(losses(outputs, chosen).values(), torch.zeros((), device=run.device)), clip=2)


def render_examples(folder: Path, options: Options, scenes: int, jobs: int | None) -> list[Path]:
    """Shards of examples, about 2 MB a scene. Those that exist are kept."""
    firsts = range(0, scenes, SHARD_SCENES)
    os.environ.setdefault("LP_NUM_THREADS", "0")  # each worker has one core, so Mesa's threads would only compete
    shards = []
    with ProcessPoolExecutor(jobs, get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        for shard in pool.map(partial(render_shard, folder, options.seed), firsts):
            shards.append(shard)
            options.progress("rendering", len(shards) / len(firsts), {})
    return shards


def render_shard(folder: Path, seed: int, first: int) -> Path:
    path = folder / f"{seed}-{first:07}.safetensors"
    if not path.exists():
        made = [example for scene in range(first, first + SHARD_SCENES) for example in examples(seed, scene)]
        with atomic(path) as scratch:
            save_file({name: np.array([example[name] for example in made]) for name in made[0]}, scratch)
    return path


def load_examples(shards: list[Path], device: torch.device) -> Batch:
    loaded = [load_file(shard) for shard in shards]  # mapped, not read
    total = sum(len(shard["view"]) for shard in loaded)
    data = {name: like.new_empty((total, *like.shape[1:]), device=device) for name, like in loaded[0].items()}
    while loaded:
        shard = loaded.pop()
        total -= len(shard["view"])
        for name, values in shard.items():
            data[name][total : total + len(values)] = values
    return data


def _augment(batch: Batch, rng: np.random.Generator) -> Batch:
    """Turn half of the batch upside down, roll its rows and shuffle its colours. It then says nothing of the view."""
    half = len(batch["view"]) // 2
    order = rng.permutation(3)
    batch["planes"][:half, :, :6] = batch["planes"][:half, :, [*order, *(order + 3)]]
    roll = int(rng.integers(-2, 3))
    for name, rows_a_step in (("planes", 4), ("faults", 2), ("columns", 1)):
        batch[name][:half] = batch[name][:half].flip(-2).roll(roll * rows_a_step, -2)
    return batch


def losses(outputs: tuple[torch.Tensor, ...], batch: Batch) -> Batch:
    heat, evidence, names = (output.float().unflatten(0, (-1, 2)) for output in outputs[:3])
    faults, half = batch["faults"], len(batch["view"]) // 2
    numbers = torch.arange(1, MOST_FAULTS + 1, device=faults.device)
    inside = (faults[:, None] == numbers[:, None, None, None]).float()  # example, fault, eye, row, column
    areas = inside.sum((2, 3, 4))
    present, clean = (areas > 0).float(), (faults == 0).float()
    count = present.sum().clamp(min=1)

    # Every fault counts alike, however small.
    missed = (inside * functional.softplus(-heat)[:, None]).sum((2, 3, 4)) / (areas + 4)
    extent = missed.sum() / count + 60 * (clean * functional.softplus(heat)).mean()

    # A verdict rests on the strongest place, so that is what is trained: in each fault, and in all that is clean.
    inside, clean = functional.max_pool3d(inside, (1, 2, 2)), -functional.max_pool2d(-clean, 4, 2, 1)
    strongest = (evidence[:, None] - 100 * (1 - inside)).flatten(2).logsumexp(2)
    strongest = strongest - 0.5 * inside.sum((2, 3, 4)).clamp(min=1).log()
    false = (evidence - 100 * (1 - clean)).flatten(1).logsumexp(1)
    # The floor under the probability keeps faults that cannot be seen from teaching the network to guess.
    found = -(0.03 + 0.97 * strongest.sigmoid()).log() + 0.05 * functional.softplus(-strongest)
    verdict = (found * present).sum() / count + 2 * functional.softplus(false).mean()

    weights = inside * functional.max_pool2d(heat.detach(), 2).sigmoid()[:, None]
    weights = weights / (weights.sum((2, 3, 4), keepdim=True) + 0.2)
    named = torch.einsum("bfeyx,becyx->bfec", weights, names)
    logs = named[..., :-1].sum(2).log_softmax(-1)
    families = [next(i for i, family in enumerate(FAMILIES.values()) if name in family) for name in LOCAL_CATEGORIES]
    family = torch.tensor(families).to(faults.device, non_blocking=True)
    in_family = family[batch["categories"]][..., None] == family
    naming = -logs.gather(2, batch["categories"][..., None])[..., 0] - (logs - 100 * ~in_family).logsumexp(2)
    holder = functional.cross_entropy(named[..., -1].transpose(1, 2), batch["holders"], reduction="none")
    naming = naming + holder * (batch["categories"] < len(FAMILIES["presence"]))

    view = outputs[3].float()[half:]
    wrong = batch["view"][half:] * functional.softplus(-view) + 2 * (1 - batch["view"][half:]) * functional.softplus(
        view
    )
    return {
        "extent": 0.5 * extent,
        "verdict": verdict,
        "naming": 0.4 * (naming * present).sum() / count,
        "view": wrong.sum(1).mean(),
    }


def export(network: torch.nn.Module, example: list[torch.Tensor], path: Path, provenance: dict[str, object]) -> None:
    inputs = tuple(each.cpu().clone() for each in example)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # else it lists every torchvision operator that it lacks
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(network, inputs, opset_version=18, dynamo=True, verbose=False)
    assert program is not None
    model = program.model_proto
    # The exporter notes where each layer was written, with this machine's paths.
    for piece in (
        model.graph,
        *model.graph.node,
        *model.graph.input,
        *model.graph.output,
        *model.graph.value_info,
        *model.graph.initializer,
    ):
        piece.ClearField("metadata_props")
    model.metadata_props.add(
        key="stereolint", value=json.dumps({"format": FORMAT, "trained_on": "stereolint synth", **provenance})
    )
    with atomic(path) as scratch:
        scratch.write_bytes(model.SerializeToString())

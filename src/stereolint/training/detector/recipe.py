"""The recipe for the default detector: render examples, train on them, and export to ONNX."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from stereolint.core.errors import UsageError
from stereolint.core.stamps import digest
from stereolint.detect.network import FORMAT, MAIN, NEARNESS, model_files, open_session
from stereolint.training.detector.losses import augment, losses
from stereolint.training.detector.nearness import train_nearness
from stereolint.training.detector.network import DetectorNetwork, fold
from stereolint.training.detector.onnx_file import export, read_layers
from stereolint.training.detector.shards import SHARD_SCENES, Examples, render_examples
from stereolint.training.detector.tuning import tuning
from stereolint.training.loop import KIND as CHECKPOINT
from stereolint.training.loop import Run
from stereolint.training.modelfile import nested, open_weights, save_weights
from stereolint.training.options import Options

FRESH_STEPS, FRESH_RATE = 20_000, 3e-3
KEPT_BACK = 0.03
"""The share of the scenes that a fresh network is not trained on, and is then tuned on."""
TUNING_PASSES = 2
TYPICAL_SHARDS = 2
"""How many shards show the range of each layer's output, for eight-bit arithmetic."""


def train_detector(
    folder: Path, options: Options, *, scenes: int, batch: int, jobs: int | None = None, start: Path | None = None
) -> None:
    """Train both networks into `folder`, afresh or from the detector in `start`. A second call resumes."""
    recipe: dict[str, Any] = {"format": FORMAT, "scenes": scenes, "batch": batch}
    if start:
        _require_usable(start, folder)
        recipe["start"] = digest(model_files(start))
    run = Run(folder, "detector", options, steps=FRESH_STEPS, recipe=recipe)
    if not start and run.is_main:
        _migrate_checkpoint(run.path)
    shards = render_examples(folder / "examples", options, scenes, jobs)
    if start:
        layers, earlier = read_layers(start / MAIN)
        network = DetectorNetwork.from_layers(layers)
        provenance = tune(network, Examples(shards, run.device), folder, "detector", options, recipe)
        provenance["started_from"] = earlier
    else:
        network, provenance = _train_afresh(run, shards, batch)
    some = Examples(shards[:TYPICAL_SHARDS], torch.device("cpu"))
    typical = [some.inputs(number) for number in range(len(some))]
    export(network, [torch.from_numpy(each) for each in typical[0].values()], folder / MAIN, provenance, typical)

    train_nearness(folder, options, 4 * scenes, start)


def _migrate_checkpoint(path: Path) -> None:
    """A run of format 1 goes on with the layers that it lacks, which start out saying nothing."""
    if not path.exists():
        return
    with open_weights(path, CHECKPOINT) as (tensors, info):
        if "format" in info["recipe"]:
            return
        info["recipe"]["format"] = FORMAT
    added = {f"network.describer.{name}": each for name, each in DetectorNetwork().describer.state_dict().items()}
    save_weights(path, CHECKPOINT, tensors | nested("weights", added), info)


def _require_usable(start: Path, folder: Path) -> None:
    if start.resolve() == folder.resolve():
        raise UsageError("the new detector would replace the one that it starts from; choose another --output")
    for name in (MAIN, NEARNESS):
        open_session(start, name=name)


def _train_afresh(run: Run, shards: list[Path], batch: int) -> tuple[DetectorNetwork, dict[str, Any]]:
    """Tuning on scenes that the network has not seen takes back its overconfidence."""
    unseen, network = shards[: round(len(shards) * KEPT_BACK)], DetectorNetwork()
    optimizer = torch.optim.AdamW(network.parameters(), FRESH_RATE, weight_decay=0.1, fused=True)
    fit(run, network, optimizer, Examples(shards[len(unseen) :], run.device), batch)
    fold(network)
    if not unseen:
        return network, run.provenance()
    examples, recipe = Examples(unseen, run.device), {"scenes": SHARD_SCENES * len(unseen), "batch": batch}
    options = replace(run.options, steps=min(_tuning_steps(examples, batch), run.step), minutes=None)
    tuned = tune(network, examples, run.path.parent, f"tuning-{run.step}", options, recipe)
    return network, run.provenance() | {"tuning": tuned}


def _tuning_steps(examples: Examples, batch: int) -> int:
    return max(TUNING_PASSES * len(examples) // batch, 1)


def tune(
    network: DetectorNetwork, examples: Examples, folder: Path, name: str, options: Options, recipe: dict[str, Any]
) -> dict[str, Any]:
    """Gently teach a folded network more, and give the provenance of that."""
    run = Run(folder, name, options, steps=_tuning_steps(examples, recipe["batch"]), recipe=recipe)
    earlier = deepcopy(network).requires_grad_(False).to(run.device)
    with tuning(network, new=network.describer) as optimizer:
        fit(run, network, optimizer, examples, recipe["batch"], earlier)
    return run.provenance()


def fit(
    run: Run,
    network: DetectorNetwork,
    optimizer: torch.optim.Optimizer,
    examples: Examples,
    batch: int,
    earlier: DetectorNetwork | None = None,
) -> None:
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    stepper = run.add("network", network, optimizer)
    for _ in run:
        chosen = augment(examples.batch(run.draw(len(examples), batch)), run.rng)
        planes = chosen["planes"].flatten(0, 1).contiguous(memory_format=torch.channels_last)
        with run.autocast():
            inputs = planes, chosen["columns"].flatten(0, 1)
            outputs, remembered = network(*inputs), earlier(*inputs) if earlier else None
        run.descend(stepper, torch.stack(list(losses(outputs, chosen, remembered).values())).sum(), clip=2)

"""Training the comfort network, and measuring it on scenes that it did not see."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from scipy.stats import pearsonr, spearmanr

from stereolint.core.errors import UsageError
from stereolint.papers.vcarl.network import ComfortNetwork
from stereolint.papers.vcarl.presets import Preset
from stereolint.papers.vcarl.training.examples import Example
from stereolint.training.cache import fingerprint
from stereolint.training.loop import Run
from stereolint.training.options import Options


def agreement(predicted: np.ndarray, rated: np.ndarray) -> dict[str, float]:
    """PLCC, SROCC and RMSE, with no curve fitted in between."""
    figures = pearsonr(predicted, rated)[0], spearmanr(predicted, rated)[0], np.sqrt(np.mean((predicted - rated) ** 2))
    return {name: round(float(value), 4) for name, value in zip(("PLCC", "SROCC", "RMSE"), figures, strict=True)}


def split_by_scene(examples: Sequence[Example], folds: int, seed: int) -> np.ndarray:
    """Each example's fold, at random, with all of a scene in one."""
    scenes, scene_of = np.unique([example.scene for example in examples], return_inverse=True)
    if len(scenes) < folds:
        raise UsageError(f"{folds} folds take at least {folds} scenes, and there are {len(scenes)}")
    return np.random.default_rng(seed).permutation(len(scenes))[scene_of] % folds


def train_comfort(
    examples: Sequence[Example],
    folder: Path,
    preset: Preset,
    options: Options,
    *,
    labels: str,
    folds: int,
    cross_validate: bool,
) -> dict[str, float]:
    """Save a network in `folder`, and return how well unseen scenes are scored.

    With `cross_validate`, every fold is held out in turn and the saved network then learns from all. Otherwise one
    fold is held out, and the network that did not see it is saved.
    """
    fold_of, results = split_by_scene(examples, folds, options.seed), []
    for fold in range(folds if cross_validate else 1):
        seen = [example for example, own in zip(examples, fold_of, strict=True) if own != fold]
        network, run = _fit(f"fold-{fold + 1}" if cross_validate else "comfort", seen, folder, preset, options)
        rng = np.random.default_rng(fold)
        for index in np.flatnonzero(fold_of == fold).tolist():
            maps, score = examples[index].draw(rng)
            results.append((network.score(maps), score))
    if cross_validate:
        network, run = _fit("comfort", examples, folder, preset, options)
    figures = agreement(*np.transpose(results))
    if run.is_main:
        network.save(folder, run.provenance() | {"labels": labels, "on_unseen_scenes": figures})
    return figures


def _fit(
    name: str, examples: Sequence[Example], folder: Path, preset: Preset, options: Options
) -> tuple[ComfortNetwork, Run]:
    pairs = fingerprint(example.file for example in examples)
    recipe = {"preset": asdict(preset), "examples": len(examples), "pairs": pairs}
    run = Run(folder, name, options, steps=preset.steps, recipe=recipe)
    network = ComfortNetwork(preset, from_imagenet=True).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    adam = torch.optim.Adam(network.parameters(), preset.learning_rate, betas=(0.9, 0.999))
    optimizer = run.add("network", network, adam)
    for _ in run:
        drawn = [examples[index].draw(run.rng) for index in run.rng.integers(len(examples), size=preset.batch)]
        maps = torch.from_numpy(np.stack([one.both for one, _ in drawn])).to(run.device)
        scores = torch.tensor([score for _, score in drawn], device=run.device)
        with run.autocast():
            predicted = network(maps.flip(3) if run.rng.random() < 0.5 else maps)
        run.descend(optimizer, (predicted - scores).square().mean(), clip=1.0)  # L_VC
    return network.eval(), run

"""The examples on disk: rendered once by many processes, and mapped into memory for training."""

import os
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.numpy import save_file
from safetensors.torch import load_file

from stereolint.core.files import atomic
from stereolint.core.stamps import PACKAGE, digest
from stereolint.training.detector.examples import examples
from stereolint.training.options import Options

SHARD_SCENES = 25
_SOURCES = (
    *("core/categories.py", "core/displays.py", "synth/**/*.py", "synth/opengl/scene.*", "geometry/**/*.py"),
    *("detect/features/*.py", "detect/thresholds.py", "training/detector/examples.py", "training/detector/flaws.py"),
)
_ONLY_FOR_DEPTH = ("geometry/dense/**/*.py", "geometry/warp/**/*.py")
Batch = dict[str, torch.Tensor]


def example_sources() -> list[Path]:
    """The code that decides what an example holds."""
    used, unused = ({path for each in globs for path in PACKAGE.glob(each)} for globs in (_SOURCES, _ONLY_FOR_DEPTH))
    return sorted(used - unused)


def render_examples(folder: Path, options: Options, scenes: int, jobs: int | None) -> list[Path]:
    """Shards of examples, about 2 MB a scene. Those that the same code left in `folder` are kept."""
    folder /= digest(example_sources())[:12]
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


class Examples:
    """On a CPU the shards stay mapped, so they need not fit in memory. A GPU gets a copy of them all."""

    def __init__(self, shards: list[Path], device: torch.device) -> None:
        loaded = [{name: values.to(device) for name, values in load_file(shard).items()} for shard in shards]
        self._rows = [(shard, row) for shard in loaded for row in range(len(shard["view"]))]

    def __len__(self) -> int:
        return len(self._rows)

    def inputs(self, number: int) -> dict[str, np.ndarray]:
        """One example, as an exported network takes it."""
        shard, row = self._rows[number]
        return {name: shard[name][row].cpu().numpy() for name in ("planes", "columns")}

    def batch(self, numbers: Iterable[int]) -> Batch:
        chosen = [self._rows[number] for number in numbers]
        return {name: torch.stack([shard[name][row] for shard, row in chosen]) for name in chosen[0][0]}

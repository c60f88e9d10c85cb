"""A team's unlabelled captures, as StereoID's training, validation and test sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from stereolint import media
from stereolint.core.boxes import Box
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import StereoPair
from stereolint.papers.stereoid.depth import estimator_id, load_estimator
from stereolint.papers.stereoid.presets import Preset
from stereolint.papers.stereoid.views import Views, as_tensors, make_views
from stereolint.training.cache import Cache, fingerprint, tracked
from stereolint.training.loop import Run, accelerator_for
from stereolint.training.options import Options

HELD_OUT = 0.05
"""The share for validation, and again for testing (section 4.3)."""


class Stacker:
    """Turns views into files of stacks: both eyes with their depth maps."""

    def __init__(self, folder: Path, preset: Preset, options: Options, *, with_depth: bool = True) -> None:
        self.cache, self.preset = Cache(folder), preset
        self.estimator = load_estimator(preset.depth_model, accelerator_for(options).device) if with_depth else None
        self.ingredients = preset.eye_width, preset.eye_height, with_depth and estimator_id(preset.depth_model)

    def __call__(self, views: Views) -> Path:
        return self.cache.file(partial(views.stacked, self.preset, self.estimator), views.eyes, *self.ingredients)


@dataclass(frozen=True)
class Captures:
    """Files of stacks, split 90/5/5."""

    training: list[Path]
    validation: list[Path]
    test: list[Path]
    skipped: dict[str, str]
    """Why each input that could not be read was left out."""
    origin: str = ""
    """What the captures are, for the model's metadata."""

    def describe(self) -> dict[str, object]:
        """Sizes and a fingerprint, which tell one set from another."""
        sizes = [len(self.training), len(self.validation), len(self.test)]
        return {"split": sizes, "captures": fingerprint(self.training)}

    def draw(self, run: Run, preset: Preset, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Random square crops of training pairs: their nine channels and their right eyes."""
        crops = []
        for index in run.rng.integers(len(self.training), size=count):
            stack = np.load(self.training[index])
            y, x = (run.rng.integers(side - preset.crop + 1) for side in stack.shape[1:3])
            crop = stack[:, y : y + preset.crop, x : x + preset.crop]
            crops.append(crop[::-1, :, ::-1] if preset.mirrors and run.rng.random() < 0.5 else crop)
        return as_tensors(np.stack(crops), run.device)


def read_captures(
    sources: Sequence[media.Source],
    stacker: Stacker,
    options: Options,
    *,
    layout: str = "auto",
    crop: Box | None = None,
) -> Captures:
    """Prepare every picture, and one frame a second of every video. Copies count once, so none is in two sets."""
    files, skipped = set(), {}
    for source in tracked("depth maps", sources, options):
        try:
            for pair in _pairs(source, layout, crop):
                files.add(stacker(make_views(pair, stacker.preset)))
        except InputError as error:
            skipped[source.name] = str(error)
    return split(files, skipped, stacker.preset, options.seed)


def split(files: set[Path], skipped: dict[str, str], preset: Preset, seed: int) -> Captures:
    """Deal the files out at random."""
    if len(files) < 3:
        causes = "".join(f"\n{name}: {why}" for name, why in islice(skipped.items(), 5))
        raise UsageError(f"training takes at least 3 different pairs, and there are {len(files)}{causes}")
    shuffled = sorted(files)
    np.random.default_rng(seed).shuffle(shuffled)
    held = max(1, round(HELD_OUT * len(shuffled)))
    training = shuffled[2 * held :][: preset.max_training_pairs]
    return Captures(training, shuffled[:held], shuffled[held : 2 * held], skipped)


def _pairs(source: media.Source, layout: str, crop: Box | None) -> Iterator[StereoPair]:
    if not source.is_video:
        yield media.read_pair(source, layout=layout, crop=crop)
        return
    video = media.Video(source, layout, crop)
    yield from (frame.pair for frame in islice(video, 0, None, max(1, round(video.fps))))

"""Training one of StereoID's translators, and fitting its forest (section 4.3)."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from stereolint import media
from stereolint.core.files import write_text
from stereolint.media.sources import OUTPUT_MARK
from stereolint.papers.stereoid.baselines import Deep3D
from stereolint.papers.stereoid.distance import Distance
from stereolint.papers.stereoid.forest import fit_threshold
from stereolint.papers.stereoid.model import BUILDERS, Model
from stereolint.papers.stereoid.presets import CONTAMINATION, EQUAL, TREES, Preset, Weights
from stereolint.papers.stereoid.training.captures import Captures
from stereolint.papers.stereoid.training.steps import UPDATES
from stereolint.training.loop import Run
from stereolint.training.options import Options

VALIDATIONS, PATIENCE = 10, 4
MOST_FOR_VALIDATION = 500
FOREST_SAMPLE = 256
"""A tree sees no more distances than this."""


def train_translator(
    name: str,
    captures: Captures,
    folder: Path,
    preset: Preset,
    options: Options,
    *,
    weights: Weights = EQUAL,
    trees: int = TREES,
    contamination: float = CONTAMINATION,
) -> Model:
    """Train, or go on training, the translator `name` in `folder`, and save it there with its forest's decision."""
    run = Run(folder, name, options, steps=preset.steps, recipe={"preset": asdict(preset), **captures.describe()})
    model = Model(name, preset, BUILDERS[name](preset), weights)
    if isinstance(model.translator, Deep3D):
        model.translator.start_from_imagenet()
    step = UPDATES[name](run, model.translator, preset)

    def measure(files: list[Path]) -> list[Distance]:
        return [model.measure(np.load(file))[0] for file in files]

    def validate() -> None:
        distances = measure(captures.validation[:MOST_FOR_VALIDATION])
        run.validate(float(np.mean([distance.total() for distance in distances])), patience=PATIENCE)
        if run.is_main:
            write_text(folder / "samples" / OUTPUT_MARK, [])
            media.save_picture(folder / "samples" / f"{name}-{run.step:06}.png", _samples(model, captures))

    for _ in run:
        model.translator.train()
        step(partial(captures.draw, run, preset))
        if run.due(VALIDATIONS):
            validate()
    validate()
    run.restore_best()

    on_test = measure(captures.test)
    # A translator errs less on what it trained on, so those pairs only make up a shortage of others.
    shortage = max(0, FOREST_SAMPLE - len(captures.test) - len(captures.validation))
    distances = [d.total(weights) for d in on_test + measure(captures.validation + captures.training[:shortage])]
    model.threshold = fit_threshold(distances, trees=trees, contamination=contamination, seed=options.seed)
    model.provenance = run.provenance() | {
        "trained_on": captures.origin,
        "forest": {"trees": trees, "contamination": contamination, "pairs": len(distances)},
        "test": dict(zip(Distance._fields, np.mean(on_test, axis=0).round(4).tolist(), strict=True)),
    }
    if run.is_main:
        model.save(folder)
    return model


def _samples(model: Model, captures: Captures) -> np.ndarray:
    """A row for each of a few validation pairs: left eye, its depth, the painted right eye, the real one, the error."""
    rows = []
    for file in captures.validation[:4]:
        stack = np.load(file)
        left, depth, real = stack[0, ..., :3], stack[0, ..., 3:].repeat(3, axis=2), stack[1, ..., :3]
        painted = 255 * model.paint(stack)
        rows.append(np.hstack([left, depth, painted, real, 4 * abs(painted - real)]))
    return np.vstack(rows).clip(0, 255).astype(np.uint8)

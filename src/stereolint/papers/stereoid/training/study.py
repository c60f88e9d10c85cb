"""The StereoID paper's experiments (section 5), on any labelled pictures."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from stereolint import media
from stereolint.batch.jobs import Job, attempt
from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import write_text
from stereolint.core.pair import StereoPair
from stereolint.evaluation import scoring
from stereolint.evaluation.labels import Label
from stereolint.papers.markdown import table
from stereolint.papers.stereoid.distance import Distance, compare
from stereolint.papers.stereoid.model import Model
from stereolint.papers.stereoid.presets import FILE, TRANSLATORS, Preset
from stereolint.papers.stereoid.training import tables
from stereolint.papers.stereoid.training.captures import Captures, Stacker
from stereolint.papers.stereoid.training.tables import Measured
from stereolint.papers.stereoid.training.translators import train_translator
from stereolint.papers.stereoid.views import make_views
from stereolint.training.cache import tracked
from stereolint.training.modelfile import find_device
from stereolint.training.options import Options

COPY, SHIFTED_COPY, DEFAULT = "Left eye", "Left eye, offset removed", "Default detector"
FEWEST_PICTURES = 5


def check_labels(labels: Sequence[Label]) -> None:
    """Refuse, before any training, labels from which the tables cannot be made."""
    if len(labels) < FEWEST_PICTURES or len({label.fault for label in labels}) < 2:
        raise UsageError(f"the tables take at least {FEWEST_PICTURES} readable pictures, both clean and faulty ones")


def translators(folder: Path, captures: Callable[[], Captures], preset: Preset, options: Options) -> dict[str, Model]:
    """All seven, by title. One that `folder`/NAME does not hold yet is trained there."""
    for name in TRANSLATORS:
        if not (folder / name / FILE).exists():
            train_translator(name, captures(), folder / name, preset, options)
    return {title: Model.load(folder / name, find_device(options.device)) for name, title in TRANSLATORS.items()}


def write_report(
    models: Mapping[str, Model],
    labels: Sequence[Label],
    read: Callable[[media.Source], StereoPair],
    check: Job,
    folder: Path,
    options: Options,
) -> str:
    """Measure the models and the default method's `check`, and write `tables.md` and `figure5.png` in `folder`."""
    stackers = {model.preset: Stacker(folder, model.preset, options) for model in models.values()}
    distances, judged, usable, left_out = defaultdict(list), [], [], []
    for label in tracked("labelled pictures", labels, options):
        try:
            pair = read(label.source)
        except InputError as error:
            left_out.append([label.source.name, error])
            continue
        for name, distance in _distances(pair, models, stackers).items():
            distances[name].append(distance)
        judged.append(attempt(check, label.source))
        usable.append(label)
    check_labels(usable)

    methods = {name: _measured(found, models.get(name)) for name, found in distances.items()}
    outcomes = scoring.compare(usable, judged)
    flagged = np.array([outcome.flagged for outcome in outcomes])
    methods[DEFAULT] = Measured(np.array([outcome.score for outcome in outcomes]), alone=flagged)
    faulty = np.array([label.fault for label in usable])
    keys = ("split", "steps", "minutes", "device")
    budgets = [[name, m.preset.name, m.preset.batch, *(m.provenance[k] for k in keys)] for name, m in models.items()]
    sections = [
        f"# StereoID on {len(usable)} pictures, {faulty.sum()} of them faulty\n",
        table("Training", ["Translator", "Preset", "Batch", *map(str.title, keys)], budgets),
        tables.generation(methods, faulty),
        tables.categories(
            {name: methods[name] for name in (*models, DEFAULT)}, faulty, np.array([label.category for label in usable])
        ),
        tables.detection(methods, faulty),
        tables.ranking(methods, faulty),
        tables.significance(methods, TRANSLATORS["painter"]),
        tables.tuning({name: methods[name] for name in models}, faulty, folder / "figure5.png"),
    ]
    if left_out:
        sections.append(table("Left out", ["Picture", "Reason"], left_out))
    write_text(folder / "tables.md", [text := "\n".join(sections)])
    return text


def _distances(
    pair: StereoPair, models: Mapping[str, Model], stackers: Mapping[Preset, Stacker]
) -> dict[str, Distance]:
    """The distance of each model's right eye, and of the left eye taken for the right as it is."""
    preset, found = next(iter(stackers)), {}
    for name, removes_offset in ((COPY, False), (SHIFTED_COPY, True)):
        stack = make_views(pair, replace(preset, removes_offset=removes_offset)).stacked(preset, None)
        found[name] = compare(*stack[..., :3] / np.float32(255))[0]
    stacks = {preset: np.load(stacker(make_views(pair, preset))) for preset, stacker in stackers.items()}
    return found | {name: model.measure(stacks[model.preset])[0] for name, model in models.items()}


def _measured(distances: Sequence[Distance], model: Model | None) -> Measured:
    totals = np.array([distance.total(model.weights) if model else distance.total() for distance in distances])
    return Measured(totals, np.array(distances), totals > model.threshold if model else None)

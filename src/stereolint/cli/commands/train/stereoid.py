"""`stereolint train stereoid`, `train depth` and `reproduce stereoid`."""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from stereolint import media
from stereolint.cli.commands.train.options import OutFolder, PresetName, Training, choose, say_left_out
from stereolint.cli.options import Reading
from stereolint.cli.streams import echo, say
from stereolint.core.errors import UsageError
from stereolint.papers.stereoid.presets import CONTAMINATION, EQUAL, PRESETS, TRANSLATORS, TREES, Preset
from stereolint.viewing.inputs.choice import require_within
from stereolint.weights import DINO, lasting_name

if TYPE_CHECKING:
    from stereolint.papers.stereoid.training.captures import Captures, Stacker
    from stereolint.training.options import Options


@dataclass
class Recipe(Reading):
    """How to train StereoID."""

    preset: PresetName = "small"
    depth_model: Annotated[
        str | None, Option(metavar="NAME|DIR", help="A Hugging Face depth model, or what `train depth` wrote.")
    ] = None
    batch: Annotated[int | None, Option(min=1, metavar="N", help="Pairs in a step of each process.")] = None

    def chosen(self) -> Preset:
        preset = choose("preset", self.preset, PRESETS)
        if self.batch:
            preset = replace(preset, batch=self.batch, critic_batch=min(self.batch, preset.critic_batch))
        return replace(preset, depth_model=lasting_name(self.depth_model)) if self.depth_model else preset

    def captures(self, paths: list[str], stacker: "Stacker", options: "Options") -> "Captures":
        from stereolint.media import discover
        from stereolint.papers.stereoid.training.captures import read_captures

        captures = read_captures(list(discover(paths)), stacker, options, layout=self.layout, crop=self.crop)
        say_left_out(captures.skipped)
        return replace(captures, origin=", ".join(Path(path).name for path in paths[:5]))


def train_stereoid(
    captures: Annotated[list[str], Argument(metavar="CAPTURES...", help="Unlabelled pictures, videos or folders.")],
    recipe: Recipe,
    training: Training,
    output: OutFolder = Path("stereoid-model"),
    translator: Annotated[str, Option(metavar="NAME", help=f"One of: {', '.join(TRANSLATORS)}.")] = "painter",
    weights: Annotated[
        tuple[float, float, float], Option(metavar="L1 L2 SSIM", help="The weight of each part of the distance.")
    ] = EQUAL,
    trees: Annotated[int, Option(min=1, max=10_000, metavar="N", help="Trees in the Isolation Forest.")] = TREES,
    contamination: Annotated[
        float, Option(metavar="SHARE", help="How many of the captures you take to be faulty.")
    ] = CONTAMINATION,
) -> None:
    """Train StereoID on your own captures, for `check --method stereoid --model DIR`."""
    title, preset = choose("translator", translator, TRANSLATORS), recipe.chosen()
    require_within("--contamination", contamination, 0.001, 0.5)
    if min(weights) < 0 or not 0 < sum(weights) < math.inf:
        raise UsageError("--weights cannot be negative, and at least one must be positive")
    with training.running() as options:
        from stereolint.papers.stereoid.model import BUILDERS
        from stereolint.papers.stereoid.training.captures import Stacker
        from stereolint.papers.stereoid.training.translators import train_translator

        stacker = Stacker(output, preset, options, with_depth=BUILDERS[translator](preset).uses_depth)
        pairs = recipe.captures(captures, stacker, options)
        model = train_translator(
            translator, pairs, output, preset, options, weights=weights, trees=trees, contamination=contamination
        )
    test = "L1 {l1:.4f}, L2 {l2:.4f}, SSIM {ssim:.4f}".format(**model.provenance["test"])
    say(f"{title} on the test set: {test}. A distance above {model.threshold:.3f} is a fault.")
    say(f"Saved in {output}")


def train_depth(
    training: Training,
    output: OutFolder = Path("depth-model"),
    scenes: Annotated[int, Option(min=3, metavar="N", help="Synthetic scenes to learn from.")] = 1000,
    backbone: Annotated[str, Option(metavar="NAME|DIR", help="A DINOv2 model.")] = DINO,
) -> None:
    """Train the small monocular depth model on synthetic scenes, for `--depth-model DIR`."""
    with training.running() as options:
        from stereolint.papers.stereoid.training.depth_head import train_depth_head

        correlation = train_depth_head(output, scenes, backbone, options)
    say(f"Rank correlation with the true depth of unseen scenes: {correlation:.3f}. Saved in {output}")


def reproduce_stereoid(
    labelled: Annotated[list[Path], Argument(metavar="FOLDER...", help="Labelled folders, as `eval` takes them.")],
    recipe: Recipe,
    training: Training,
    captures: Annotated[
        list[str] | None, Option(metavar="PATH", help="Unlabelled captures, for the translators not yet in DIR.")
    ] = None,
    output: OutFolder = Path("stereoid-tables"),
    model: Annotated[Path | None, Option(metavar="DIR", help="A trained model, for one more row.")] = None,
) -> None:
    """Train all seven translators for equally long, and write the paper's Tables 2 to 5 and its Figure 5."""
    preset = recipe.chosen()
    if not (training.steps or training.minutes):
        training.minutes = 10
    with training.running() as options:
        from stereolint.api import Checker
        from stereolint.evaluation.labels import read_labels
        from stereolint.methods import Method
        from stereolint.papers.stereoid.model import Model
        from stereolint.papers.stereoid.training import study
        from stereolint.papers.stereoid.training.captures import Stacker
        from stereolint.training.modelfile import find_device

        @cache
        def prepared() -> "Captures":
            if not captures:
                raise UsageError(f"{output} lacks a trained translator, so give --captures to train it on")
            return recipe.captures(captures, Stacker(output, preset, options), options)

        study.check_labels(labels := read_labels(labelled))
        checker = Checker.create(Method(), recipe.settings, layout=recipe.layout, crop=recipe.crop)
        own = {"Given model": Model.load(model, find_device(options.device))} if model else {}
        models = study.translators(output, prepared, preset, options) | own
        read = partial(media.read_pair, layout=checker.settings.layout, crop=checker.crop)
        text = study.write_report(models, labels, read, checker, output, options)
    echo(text)

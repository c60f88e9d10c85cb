"""`stereolint train comfort`, `train agent` and `reproduce vcarl`."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stereolint.cli.commands.comfort import Displaying
from stereolint.cli.commands.train.options import OutFolder, PresetName, Training, choose, say_left_out
from stereolint.cli.options import Inputs
from stereolint.cli.streams import echo, say
from stereolint.core.errors import UsageError
from stereolint.papers.vcarl.presets import PRESETS, Preset
from stereolint.weights import DINO, lasting_name

if TYPE_CHECKING:
    from stereolint.papers.vcarl.training.examples import Example
    from stereolint.papers.vcarl.training.ratings import Rated
    from stereolint.training.options import Options
    from stereolint.viewing.inputs.reader import SceneReader

FOLDER, TABLES = Path("vcarl-model"), Path("vcarl-tables")
OWN_LABELS = "stereolint's default comfort score on synthetic scenes, which is a model of limits: no human ratings"


@dataclass
class Pairs(Inputs, Displaying):
    """The user's own pairs, if any, and the display that they are for."""

    @property
    def given(self) -> bool:
        return bool(self.paths or self.left or self.right)

    def reader(self, model: Path | None = None) -> "SceneReader":
        from stereolint.viewing.inputs.reader import SceneReader

        return SceneReader(self.choice(self.settings.display), self.layout, self.crop, model)

    def examples(self, rated: "list[Rated]", folder: Path, preset: Preset, options: "Options") -> "list[Example]":
        from stereolint.papers.vcarl.training.examples import from_files

        examples, skipped = from_files(folder, rated, self.reader().picture, preset, options)
        say_left_out(skipped)
        if not examples:
            raise UsageError("none of the pairs can be used")
        return examples


def train_comfort(
    pairs: Pairs,
    training: Training,
    ratings: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV table of the pairs, with the columns file, mos and scene.")
    ] = None,
    output: OutFolder = FOLDER,
    preset: PresetName = "small",
    folds: Annotated[int, Option(min=2, metavar="N", help="Folds of the cross-validation.")] = 10,
    scenes: Annotated[int, Option(min=2, metavar="N", help="Without pairs: how many synthetic scenes.")] = 1000,
    batch: Annotated[int | None, Option(min=1, metavar="N", help="Pairs in a step of each process.")] = None,
    saliency_model: Annotated[str, Option(metavar="NAME|DIR", help="A DINOv2 model.")] = DINO,
) -> None:
    """Train VCA-RL's comfort network on rated pairs or, with none, on synthetic scenes under the default score."""
    if pairs.given != (ratings is not None):
        raise UsageError("pairs and --ratings go together; with neither, synthetic scenes are used")
    chosen = choose("preset", preset, PRESETS)
    with training.running() as options:
        from stereolint.papers.vcarl.training import comfort
        from stereolint.papers.vcarl.training.examples import synthetic
        from stereolint.papers.vcarl.training.ratings import read_ratings

        chosen = replace(chosen, batch=batch or chosen.batch, saliency_model=lasting_name(saliency_model))
        if ratings:
            examples = pairs.examples(read_ratings(ratings, pairs.sources()), output, chosen, options)
        else:
            examples = synthetic(output, range(scenes), chosen, options)
        labels = f"the mean opinion scores in {ratings.name}" if ratings else OWN_LABELS
        figures = comfort.train_comfort(
            examples, output, chosen, options, labels=labels, folds=folds, cross_validate=bool(ratings)
        )
    count = len({example.scene for example in examples})
    split = f"{folds}-fold cross-validation over {count} scenes" if ratings else f"one of {folds} folds, held out"
    say(", ".join(f"{name} {value:.3f}" for name, value in figures.items()) + f" ({split})")
    if ratings and count == len(examples):
        say("Each pair was taken for a scene of its own. If pairs share scenes, say so in a column `scene`.")
    say(f"Saved in {output}")


def train_agent(
    pairs: Pairs,
    training: Training,
    output: OutFolder = FOLDER,
    preset: Annotated[
        str | None, Option(metavar="small|paper", show_default="the comfort network's", help="The agent's sizes.")
    ] = None,
    scenes: Annotated[int, Option(min=1, metavar="N", help="Without pairs: how many synthetic scenes.")] = 300,
) -> None:
    """Train VCA-RL's agent on the comfort network in DIR, or on the shipped one if DIR has none."""
    with training.running() as options:
        from stereolint.papers.vcarl.training import agent
        from stereolint.papers.vcarl.training.examples import synthetic
        from stereolint.papers.vcarl.training.ratings import Rated

        chosen = agent.provide_network(output, preset and choose("preset", preset, PRESETS).name).preset
        if pairs.given:
            examples = pairs.examples([Rated(one, one.name) for one in pairs.sources()], output, chosen, options)
        else:
            examples = synthetic(output, range(scenes), chosen, options)
        agent.train_agent(examples, output, options)
    say(f"Saved in {output}")


def reproduce_vcarl(
    pairs: Pairs,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where the tables go.")] = TABLES,
    model: Annotated[Path | None, Option(metavar="DIR", help="What `train comfort` and `train agent` wrote.")] = None,
    scenes: Annotated[int, Option(min=0, metavar="N", help="Synthetic scenes to assess besides the pairs.")] = 100,
    seed: Annotated[int, Option(min=0, metavar="N", help="Decides the random policy's moves.")] = 0,
) -> None:
    """Regenerate VCA-RL's objective assessment: the agent against the solver, a random policy and a plain shift."""
    with Training().running() as options:
        from stereolint.core.files import ensure_writable
        from stereolint.papers.vcarl.training.study import synthetic_scene, write_report
        from stereolint.training.cache import tracked

        ensure_writable(output / "assessment.md")
        sources = pairs.sources() if pairs.given else ()
        makers = [(one.name, partial(pairs.reader(model).picture, one)) for one in sources]
        makers += [(f"synthetic {number}", partial(synthetic_scene, number, model)) for number in range(scenes)]
        text = write_report(tracked("pairs", makers, options), model, output, seed)
    echo(text)

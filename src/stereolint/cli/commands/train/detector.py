"""`stereolint train detector`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from stereolint.cli.commands.train.options import OutFolder, Training
from stereolint.cli.streams import say


def train_detector(
    training: Training,
    output: OutFolder = Path("detector-model"),
    start: Annotated[
        Path | None, Option("--from", metavar="DIR", help="Go on from this detector. [default: start afresh]")
    ] = None,
    scenes: Annotated[int, Option(min=1, metavar="N", help="Scenes to render. Each takes 2 MB of disk.")] = 2000,
    batch: Annotated[int, Option(min=2, metavar="N", help="Pairs in a step.")] = 16,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Rendering processes. [default: all cores]")] = None,
) -> None:
    """Train the default detector on rendered scenes. Use the result with `check --model DIR`."""
    with training.running() as options:
        from stereolint.training.detector import recipe

        recipe.train_detector(output, options, scenes=scenes, batch=batch, jobs=jobs, start=start)
    say(f"wrote the detector to {output}")

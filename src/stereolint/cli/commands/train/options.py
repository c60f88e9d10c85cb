"""What the commands that train have in common: their options, and their progress."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from stereolint.cli.streams import say
from stereolint.core.errors import UsageError, needs_extra
from stereolint.training.options import Options
from stereolint.viewing.inputs.choice import require_within

Choice = TypeVar("Choice")
OutFolder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="Where results go. Run the command again to resume.")
]
PresetName = Annotated[str, Option(metavar="small|paper", help="small trains on two cores; paper needs GPUs.")]


def choose(kind: str, name: str, table: Mapping[str, Choice]) -> Choice:
    """The row of `table` that the user named."""
    if name not in table:
        raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]


def say_left_out(reasons: Mapping[str, str]) -> None:
    for name, why in reasons.items():
        say(f"left out {name}: {why}", err=True)


@dataclass
class Training:
    """How long and where to train."""

    steps: Annotated[int | None, Option(min=1, metavar="N", help="Stop each network after this many steps.")] = None
    minutes: Annotated[float | None, Option(metavar="M", help="Stop each network after this long.")] = None
    seed: Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="Decides every random choice.")] = 0
    device: Annotated[str, Option(metavar="auto|cpu|cuda", help="Where the networks run.")] = "auto"

    def __post_init__(self) -> None:
        require_within("--minutes", self.minutes, 0.001, 1e6)

    @contextmanager
    def running(self) -> Iterator[Options]:
        """The options, with a bar for each stage on a terminal, and a line for each tenth of it in a log."""
        from rich import progress
        from rich.console import Console

        columns = *progress.Progress.get_default_columns(), progress.TextColumn("{task.fields[figures]}")
        bars = progress.Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty())
        tasks: dict[str, progress.Task] = {}

        def show(stage: str, done: float, figures: Mapping[str, float]) -> None:
            text = "  ".join(f"{label} {value:.4g}" for label, value in figures.items())
            if stage not in tasks:
                bars.add_task(stage, total=1, figures="")
                tasks[stage] = bars.tasks[-1]
            if bars.disable and int(10 * done) != int(10 * tasks[stage].completed):
                say(f"{stage} {done:4.0%}  {text}".rstrip(), err=True)
            bars.update(tasks[stage].id, completed=done, figures=text)

        with bars, needs_extra("train"):
            yield Options(self.steps, self.minutes, self.seed, self.device, show)

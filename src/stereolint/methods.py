"""The one table of methods: what `--method` can name, for each command."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stereolint import detect, retarget, viewing
from stereolint.core.errors import UsageError
from stereolint.detect import network
from stereolint.papers import stereoid, vcarl
from stereolint.weights import weights_in

Command = Literal["check", "comfort", "adjust"]


class Entry(NamedTuple):
    load: Callable[[], Callable[..., Any]]
    """Gives the method's function. That imports its libraries, so it is called only where the work is done."""
    options: tuple[str, ...] = ()
    """Which of --model and --depth-model it takes."""
    files: Callable[[Path | None, str | None], list[Path]] | None = None
    """The weights that it reads, given those options. Raises if they are not there."""


METHODS: dict[Command, dict[str, Entry]] = {
    # Called as `judge(pair, *, display, sensitivity, model, depth_model, device, **hints)`, for a Judgement.
    "check": {
        "default": Entry(lambda: detect.judge, ("--model",), lambda model, _: network.model_files(model)),
        "stereoid": Entry(lambda: stereoid.judge_by_painting, ("--model", "--depth-model"), stereoid.model_files),
    },
    # Called as `score(scene)`, for a number from 1 to 5.
    "comfort": {
        "default": Entry(lambda: viewing.score_by_limits),
        "network": Entry(lambda: vcarl.score_by_network, ("--model",)),
    },
    # Called as `plan(scene, *, target, converge)`, for a Plan.
    "adjust": {
        "solver": Entry(lambda: retarget.plan_by_solver),
        "agent": Entry(lambda: vcarl.plan_by_agent, ("--model",)),
    },
}


@dataclass(frozen=True)
class Method:
    """A method that the user chose, and the models that it is to use."""

    command: Command = "check"
    name: str = "default"
    model: Path | None = None
    depth_model: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        choices = METHODS[self.command]
        if self.name not in choices:
            raise UsageError(f"unknown method {self.name!r}; choose from {', '.join(choices)}")
        for option, value in (("--model", self.model), ("--depth-model", self.depth_model)):
            if value and option not in choices[self.name].options:
                other = next(name for name, entry in choices.items() if option in entry.options)
                raise UsageError(f"the {self.name} method takes no {option}; add --method {other}")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise UsageError(f"unknown device {self.device!r}; choose cpu or cuda")

    def load(self) -> Callable[..., Any]:
        return METHODS[self.command][self.name].load()

    def files(self) -> list[Path]:
        """The user's own weights. No output may replace them, and --resume notices when they change."""
        if not (self.model or self.depth_model):
            return []
        if find := METHODS[self.command][self.name].files:
            return find(self.model, self.depth_model)
        return weights_in(self.model) if self.model else []

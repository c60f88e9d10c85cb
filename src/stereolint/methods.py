"""The ways to judge a pair, by the name that `--method` takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from stereolint.errors import UsageError
from stereolint.result import Judgement

Judge = Callable[..., Judgement]
"""Called as `judge(pair, *, display, sensitivity, device)`."""


@dataclass(frozen=True)
class Method:
    """A method, and the models that it is to use."""

    name: str = "default"
    model: Path | None = None
    depth_model: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise UsageError(f"unknown method {self.name!r}; choose from {', '.join(METHODS)}")
        if self.depth_model and not METHODS[self.name].takes_depth_model:
            raise UsageError(f"the {self.name} method takes no --depth-model; add --method stereoid")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise UsageError(f"unknown device {self.device!r}; choose cpu or cuda")

    def model_id(self) -> str:
        """Changes when the weights do."""
        return METHODS[self.name].model_id(self)


@cache
def load_judge(method: Method) -> Judge:
    return METHODS[method.name].load(method)


def _default_judge(method: Method) -> Judge:
    from stereolint.detect import judge

    return partial(judge, model=method.model)


def _default_id(method: Method) -> str:
    from stereolint.detect import model_id

    return model_id(method.model)


def _stereoid_judge(method: Method) -> Judge:
    from stereolint import stereoid

    return stereoid.load_judge(method.model, method.depth_model, method.device)


def _stereoid_id(method: Method) -> str:
    from stereolint import stereoid

    return stereoid.model_id(method.model, method.depth_model)


class Entry(NamedTuple):
    load: Callable[[Method], Judge]
    model_id: Callable[[Method], str]
    takes_depth_model: bool = False


METHODS = {
    "default": Entry(_default_judge, _default_id),
    "stereoid": Entry(_stereoid_judge, _stereoid_id, takes_depth_model=True),
}

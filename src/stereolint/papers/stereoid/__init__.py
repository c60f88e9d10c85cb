"""StereoID (Li et al. 2024) as published: paint the right eye from the left, and flag pairs where that fails.

This file imports no PyTorch. The rest of the package needs the `train` extra.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stereolint.core.errors import UsageError, needs_extra
from stereolint.core.result import Result
from stereolint.papers.stereoid.presets import FILE, KIND
from stereolint.weights import SHIPPED, weights_in

if TYPE_CHECKING:
    from stereolint.core.judgement import Judgement
    from stereolint.core.pair import StereoPair


def judge_by_painting(
    pair: "StereoPair", *, model: Path | None, depth_model: str | None, device: str, **options: Any
) -> "Judgement":
    """The judge behind `check --method stereoid`."""
    return load_judge(model, depth_model, device)(pair, **options)


@cache
def load_judge(
    model: Path | None = None, depth_model: str | None = None, device: str = "cpu"
) -> Callable[..., "Judgement"]:
    """A judge of pairs, from the folder that `train stereoid` wrote or from the shipped weights."""
    with needs_extra("train"):
        from stereolint.papers.stereoid.judge import PaintingJudge

    return PaintingJudge(model or SHIPPED, depth_model, device)


def model_files(model: Path | None = None, depth_model: str | None = None) -> list[Path]:
    """The weights that a judge reads, the depth model's among them."""
    with needs_extra("train"):
        from stereolint.training.modelfile import open_info

    path = (model or SHIPPED) / FILE
    if not path.is_file():
        raise UsageError(f"{path.parent} holds no {FILE}; --model takes a folder that `train stereoid` wrote")
    with open_info(path, KIND) as info:
        return [path, *weights_in(Path(depth_model or info["preset"]["depth_model"]))]


def refit(results: list[Result]) -> list[Result]:
    """Judge again with a forest fitted on this batch, as the paper does. The results must keep all their findings."""
    with needs_extra("train"):
        from stereolint.papers.stereoid.forest import judge_batch

    return judge_batch(results)

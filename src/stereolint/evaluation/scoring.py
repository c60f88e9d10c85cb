"""A method's results against the labels. An input that could not be judged counts as wrong."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from stereolint.core.categories import FAMILY
from stereolint.core.result import Finding, Result
from stereolint.evaluation import metrics
from stereolint.evaluation.labels import Label
from stereolint.evaluation.metrics import share

LOCAL_AREA = 0.10
"""A fault that is smaller than this share of an eye must also be located."""


class Outcome(NamedTuple):
    """What a method made of one labelled input."""

    label: Label
    flagged: bool
    score: float
    top: Finding | None = None
    located: bool | None = None
    """None unless this is a local fault with a mask, and was found."""
    error: str | None = None
    mask_error: str | None = None


def compare(labels: Sequence[Label], results: Iterable[Result]) -> list[Outcome]:
    """An outcome for each label, from the result for the same file."""
    by_file = {Path(result.source).resolve(): result for result in results}
    missing = Result("", "error", error="there is no result for it")
    return [_outcome(label, by_file.get(label.source.paths[0].resolve(), missing)) for label in labels]


def _outcome(label: Label, result: Result) -> Outcome:
    if result.verdict == "error":
        worst_score = -math.inf if label.fault else math.inf
        return Outcome(label, not label.fault, worst_score, error=result.error or "not judged")
    if not (label.fault and result.findings):
        return Outcome(label, not result.ok, result.score or 0.0)
    found = Outcome(label, True, result.score or 0.0, top := result.findings[0])
    try:
        return found._replace(located=_located(label, top))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        return found._replace(mask_error=f"cannot read the mask {label.mask_path}: {error}")


def _located(label: Label, finding: Finding) -> bool | None:
    if label.eye not in ("left", "right") or not label.mask_path.is_file():
        return None
    with Image.open(label.mask_path) as picture:
        mask = np.asarray(picture.convert("RGB")).max(axis=2) > 0
    eyes_in_mask = 1 if len(label.source.paths) == 2 else 2
    area = mask.mean() * eyes_in_mask if label.area is None else label.area
    if not 0 < area < LOCAL_AREA:
        return None
    return any(eye == label.eye and metrics.is_located(box, mask) for eye, box in finding.boxes.items())


def truth_and_scores(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, np.ndarray] | None:
    """What a threshold sweep needs, or None unless there are both faulty and clean inputs."""
    truth = np.array([outcome.label.fault for outcome in outcomes])
    return (truth, np.array([outcome.score for outcome in outcomes])) if truth.any() and not truth.all() else None


def figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Every figure, by name. `f1` and `precision` are at the natural fault rate, and `classes` at the inputs' mix."""
    faults = [outcome for outcome in outcomes if outcome.label.fault]
    recall = share([outcome.flagged for outcome in faults])
    false_alarms = share([outcome.flagged for outcome in outcomes if not outcome.label.fault])
    named = [(one.top.category, one.label.category) for one in faults if one.top and one.label.category in FAMILY]
    ranked = truth_and_scores(outcomes)
    by_category: dict[str, dict[str, int]] = {}
    for outcome in faults:
        counts = by_category.setdefault(outcome.label.category or "unnamed", {"found": 0, "faults": 0})
        counts["found"] += outcome.flagged
        counts["faults"] += 1
    return {
        "inputs": len(outcomes),
        "errors": sum(outcome.error is not None for outcome in outcomes),
        "f1": metrics.f1_at_rate(recall, false_alarms),
        "precision": float(metrics.precision_at_rate(recall, false_alarms)),
        "recall": recall,
        "false_alarms": false_alarms,
        "located": share([outcome.located for outcome in faults if outcome.located is not None]),
        "family": share([FAMILY.get(said) == FAMILY[true] for said, true in named]),
        "category": share([said == true for said, true in named]),
        "roc_auc": metrics.roc_auc(*ranked) if ranked else math.nan,
        "best_f1": metrics.best_f1(*ranked) if ranked else math.nan,
        "accuracy": share([outcome.flagged == outcome.label.fault for outcome in outcomes]),
        "classes": metrics.classification([one.label.fault for one in outcomes], [one.flagged for one in outcomes]),
        "by_category": dict(sorted(by_category.items())),
    }


def by_folder(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """The outcomes of each folder, under its name, or under its path where two share a name."""
    folders = dict.fromkeys(outcome.label.folder for outcome in outcomes)
    names = [folder.resolve().name for folder in folders]
    return {
        name if names.count(name) == 1 else str(folder): [one for one in outcomes if one.label.folder == folder]
        for name, folder in zip(names, folders, strict=True)
    }

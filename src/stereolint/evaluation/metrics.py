"""Figures from labels and decisions. Everything here takes plain arrays; a figure with no cases is NaN."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

NATURAL_FAULT_RATE = 237 / 4000
"""The share of faulty screenshots in the labelled sample of the StereoID paper."""
_LEAST_HELD = 0.25
"""The share of a fault's pixels that a box must hold, to have located it."""
_MOST_TIMES, _SLACK_SHARE = 6, 0.005
"""The box may have so many times the area of the fault's own, plus this share of the picture."""


def share(flags: ArrayLike) -> float:
    values = np.asarray(flags, bool)
    return float(values.mean()) if values.size else math.nan


def f1_at_rate(recall: Any, false_alarms: Any) -> Any:
    """The F1 that this recall and false-alarm rate give where faults have their natural rate."""
    hits = NATURAL_FAULT_RATE * recall
    return 2 * hits / (hits + NATURAL_FAULT_RATE + (1 - NATURAL_FAULT_RATE) * false_alarms)


def precision_at_rate(recall: Any, false_alarms: Any) -> Any:
    """The precision that they give there."""
    hits = NATURAL_FAULT_RATE * recall
    return hits / np.maximum(hits + (1 - NATURAL_FAULT_RATE) * false_alarms, np.finfo(float).tiny)


def classification(faulty: ArrayLike, flagged: ArrayLike) -> dict[str, dict[str, float]]:
    """Precision, recall, F1 and support for `fault` and `clean`, and their `macro` and `weighted` averages.

    These are at the inputs' own mix. As in scikit-learn, a ratio with nothing to divide by is 0.
    """
    truth, said = np.asarray(faulty, bool), np.asarray(flagged, bool)
    table = {"fault": _one_class(truth, said), "clean": _one_class(~truth, ~said)}
    classes = list(table.values())
    for name, weights in (("macro", [1.0, 1.0]), ("weighted", [one["support"] for one in classes])):
        means = {key: float(np.average([one[key] for one in classes], weights=weights)) for key in classes[0]}
        table[name] = means | {"support": truth.size}
    return table


def _one_class(truth: np.ndarray, said: np.ndarray) -> dict[str, float]:
    hits, real, claimed = int((truth & said).sum()), int(truth.sum()), int(said.sum())
    return {
        "precision": hits / max(claimed, 1),
        "recall": hits / max(real, 1),
        "f1": 2 * hits / max(real + claimed, 1),
        "support": real,
    }


def sweep(faulty: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The recall and the false-alarm rate at every threshold, strictest first. It needs both classes."""
    truth, values = np.asarray(faulty, bool), np.asarray(scores, float)
    cuts = np.unique(values[values > -np.inf])[::-1]
    faults, cleans = np.sort(values[truth]), np.sort(values[~truth])
    return 1 - np.searchsorted(faults, cuts) / faults.size, 1 - np.searchsorted(cleans, cuts) / cleans.size


def best_f1(faulty: ArrayLike, scores: ArrayLike) -> float:
    """The F1 at the natural fault rate, at the threshold that hindsight would pick."""
    return float(f1_at_rate(*sweep(faulty, scores)).max(initial=0))


def roc_auc(faulty: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a fault scores above a clean input, with a tie as half."""
    recall, false_alarms = sweep(faulty, scores)
    return float(np.trapezoid(np.r_[0, recall, 1], np.r_[0, false_alarms, 1]))


def is_located(box: tuple[int, int, int, int], mask: np.ndarray) -> bool:
    """Whether the box holds enough of the changed pixels, and is not much larger than their own box."""
    rows, columns = np.nonzero(mask)
    x, y, width, height = box
    held = np.count_nonzero(mask[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)])
    if not held or held < _LEAST_HELD * rows.size:
        return False
    return bool(width * height <= _MOST_TIMES * np.ptp(columns) * np.ptp(rows) + _SLACK_SHARE * mask.size)

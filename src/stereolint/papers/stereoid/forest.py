"""The Isolation Forest that tells which distances are faults (section 3.3.2), and its grid search (section 4.3).

On one feature a forest is a step function, and only its upper tail means a fault. So its decision is kept as one
number: the distance beyond which it calls everything an outlier. A sliver of outliers just short of that is let pass,
so that a larger distance is never judged more kindly.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.model_selection import train_test_split

from stereolint.core.result import Finding, Result
from stereolint.evaluation.metrics import classification
from stereolint.papers.stereoid.distance import score
from stereolint.papers.stereoid.presets import CONTAMINATION, TREES

SMALLEST_BATCH = 18
"""In a smaller batch, 5.8% is less than one picture."""
GRID_TREES = range(50, 301, 5)
GRID_CONTAMINATIONS = np.linspace(0.01, 0.1, 100)


def _limits(forest: Any, distances: np.ndarray, contaminations: Sequence[float] | np.ndarray) -> np.ndarray:
    """For each contamination, the distance above which `forest` finds only outliers."""
    splits = np.concatenate([tree.tree_.threshold[tree.tree_.feature >= 0] for tree in forest.estimators_])
    # Each step of the function ends at a split. Past the largest distance seen, nothing is an inlier.
    ends = np.unique([*splits[splits > np.median(distances)], np.median(distances), distances.max()])
    middles = (ends + np.concatenate([ends[:1], ends[:-1]])) / 2
    cuts = np.quantile(forest.score_samples(distances[:, None]), contaminations)
    inlier = forest.score_samples(middles[:, None]) >= cuts[:, None]
    return np.where(inlier, ends, ends[0]).max(axis=1)


def fit_threshold(
    distances: Sequence[float] | np.ndarray, *, trees: int = TREES, contamination: float = CONTAMINATION, seed: int = 0
) -> float:
    """The distance above which a forest fitted on `distances` sees a fault."""
    values = np.asarray(distances, dtype=float)
    forest = IsolationForest(n_estimators=trees, random_state=seed).fit(values[:, None])
    return float(_limits(forest, values, [contamination])[0])


def _distance(finding: Finding) -> float:
    return finding.painting_error.distance if finding.painting_error else 0.0


def _greatest_distance(result: Result) -> float:
    return max(map(_distance, (*result.findings, *result.ignored)), default=0.0)


def judge_batch(results: list[Result]) -> list[Result]:
    """The results as a forest fitted on their own distances sees them."""
    distances = [_greatest_distance(result) for result in results if result.verdict != "error"]
    if len(distances) < SMALLEST_BATCH:
        reason = f"fitting on the batch takes at least {SMALLEST_BATCH} readable inputs, and there are {len(distances)}"
        return [Result(result.source, "error", error=result.error or reason) for result in results]
    threshold = fit_threshold(distances)

    def beyond(findings: list[Finding]) -> list[Finding]:
        outliers = (finding for finding in findings if _distance(finding) > threshold)
        return [replace(finding, confidence=score(_distance(finding), threshold)) for finding in outliers]

    def judged(result: Result) -> Result:
        findings, ignored = beyond(result.findings), beyond(result.ignored)
        result = replace(result, score=score(_greatest_distance(result), threshold), findings=findings, ignored=ignored)
        return replace(result, verdict="fault" if findings else "ok")

    return [result if result.verdict == "error" else judged(result) for result in results]


def grid_search(distances: np.ndarray, faulty: np.ndarray, *, seed: int = 0) -> tuple[np.ndarray, dict[str, float]]:
    """F1 on 60% of the pictures for each (trees, contamination), and the best setting with its F1 on the other 40%."""
    can_stratify = min(faulty.sum(), (~faulty).sum()) >= 2
    tune, test, tune_faulty, test_faulty = train_test_split(
        distances, faulty, test_size=0.4, random_state=seed, stratify=faulty if can_stratify else None
    )
    forest = IsolationForest(warm_start=True, random_state=seed)
    limits = np.array(
        [_limits(forest.set_params(n_estimators=n).fit(tune[:, None]), tune, GRID_CONTAMINATIONS) for n in GRID_TREES]
    )
    flagged = tune > limits[..., None]
    grid = 2 * (flagged & tune_faulty).sum(axis=2) / np.maximum(flagged.sum(axis=2) + tune_faulty.sum(), 1)
    row, column = np.unravel_index(grid.argmax(), grid.shape)
    return grid, {
        "trees": GRID_TREES[row],
        "contamination": float(GRID_CONTAMINATIONS[column]),
        "tuning_f1": float(grid[row, column]),
        "test_f1": classification(test_faulty, test > limits[row, column])["fault"]["f1"],
    }

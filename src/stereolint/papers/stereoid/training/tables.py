"""The StereoID paper's Tables 2 to 5 and its Figure 5, from distances that are already measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import mannwhitneyu

from stereolint.core.files import atomic
from stereolint.evaluation import metrics
from stereolint.papers.markdown import table
from stereolint.papers.stereoid.forest import GRID_CONTAMINATIONS, GRID_TREES, fit_threshold, grid_search


@dataclass(frozen=True)
class Measured:
    """One method on every labelled picture."""

    scores: np.ndarray
    parts: np.ndarray | None = None
    """L1, L2 and SSIM of each picture, for a method that paints. Its scores are then distances."""
    alone: np.ndarray | None = None
    """What the method flags when it judges each picture by itself."""

    @cached_property
    def flagged(self) -> np.ndarray:
        """What the paper's procedure flags: a forest fitted on this batch, for a method that has distances."""
        return self.scores > fit_threshold(self.scores) if self.parts is not None else np.asarray(self.alone)


Methods = Mapping[str, Measured]


def generation(methods: Methods, faulty: np.ndarray) -> str:
    rows = [
        [name, *(f"{column.mean():.4f} ± {column.std():.4f}" for column in method.parts[~faulty].T)]
        for name, method in methods.items()
        if method.parts is not None
    ]
    return table("Table 2: painting the right eye of the clean pairs", ["Translator", "L1", "L2", "SSIM"], rows)


def _found_among_clean(method: Measured, faulty: np.ndarray) -> np.ndarray:
    """Section 4.3 mixes its faults with clean pairs at the natural rate. Faults that are too many take turns."""
    if method.parts is None:
        return method.flagged
    rate, found = metrics.NATURAL_FAULT_RATE, np.zeros_like(faulty)
    a_turn = max(1, round((~faulty).sum() * rate / (1 - rate)))
    faults = np.random.default_rng(0).permutation(np.flatnonzero(faulty))
    for turn in np.array_split(faults, max(1, round(len(faults) / a_turn))):
        found[turn] = method.scores[turn] > fit_threshold(np.r_[method.scores[~faulty], method.scores[turn]])
    return found


def categories(methods: Methods, faulty: np.ndarray, names: np.ndarray) -> str:
    found = [_found_among_clean(method, faulty) for method in methods.values()]
    groups = {name or "unnamed": faulty & (names == name) for name in np.unique(names[faulty])}
    rows = [[name, group.sum(), *(hits[group].sum() for hits in found)] for name, group in groups.items()]
    rows.append(["Recall", faulty.sum(), *(f"{hits[faulty].mean():.1%}" for hits in found)])
    return table("Table 3: faults found, when mixed with clean pairs at 5.9%", ["Category", "Total", *methods], rows)


def detection(methods: Methods, faulty: np.ndarray) -> str:
    rows = []
    for name, method in methods.items():
        classes = metrics.classification(faulty, method.flagged)
        figures = [classes[label][key] for label in ("fault", "clean") for key in ("precision", "recall", "f1")]
        figures += [np.mean(method.flagged == faulty), classes["macro"]["f1"], classes["weighted"]["f1"]]
        rows.append([name, *(f"{100 * figure:.1f}" for figure in figures)])
    head = ["Method", "P (-1)", "R (-1)", "F1 (-1)", "P (1)", "R (1)", "F1 (1)", "Accuracy", "Macro", "Weighted"]
    return table("Table 4: detection in percent, with the forest fitted on the batch (-1 fault, 1 clean)", head, rows)


def ranking(methods: Methods, faulty: np.ndarray) -> str:
    rows = []
    for name, method in methods.items():
        row = [name, f"{metrics.roc_auc(faulty, method.scores):.3f}", "", "", ""]
        if method.alone is not None:
            rates = method.alone[faulty].mean(), method.alone[~faulty].mean()
            row[2:] = f"{rates[0]:.1%}", f"{rates[1]:.1%}", f"{metrics.f1_at_rate(*rates):.3f}"
        rows.append(row)
    head = ["Method", "ROC AUC", "Recall", "False alarms", "F1 at 5.9% faults"]
    return table("Ranking, and judging each picture alone by the stored threshold", head, rows)


def significance(methods: Methods, ours: str) -> str:
    rows = []
    for name, method in methods.items():
        if name != ours and method.parts is not None:
            u, p = mannwhitneyu(methods[ours].scores, method.scores)
            rows.append([name, f"{u:.0f}", f"{p:.2g}", ours if u < len(method.scores) ** 2 / 2 else name])
    return table(f"Table 5: Mann-Whitney U between distances, against {ours}", ["Method", "U", "p", "Lower"], rows)


def tuning(methods: Methods, faulty: np.ndarray, picture: Path) -> str:
    """Draw Figure 5 for each method, and list the settings that win."""
    searches = {name: grid_search(method.scores, faulty) for name, method in methods.items()}
    figure = Figure(figsize=(12, 5.5), layout="constrained")
    panels = figure.subplots(2, (len(methods) + 1) // 2, sharey=True, squeeze=False)
    top = max(0.01, *(grid.max() for grid, _ in searches.values()))
    for axes, (name, (grid, best)) in zip(panels.flat, searches.items(), strict=False):
        mesh = axes.pcolormesh(GRID_CONTAMINATIONS, GRID_TREES, grid, vmin=0, vmax=top)
        axes.plot(best["contamination"], best["trees"], "r+", clip_on=False)
        axes.set_title(name)
    for axes in panels.flat[len(methods) :]:
        axes.remove()
    figure.colorbar(mesh, ax=figure.axes, label="F1 for faults, on the tuning set")
    figure.supxlabel("Contamination")
    figure.supylabel("Trees")
    with atomic(picture) as scratch:
        figure.savefig(scratch, dpi=80)
    rows = [
        [name, best["trees"], *(f"{best[key]:.3f}" for key in ("contamination", "tuning_f1", "test_f1"))]
        for name, (_, best) in searches.items()
    ]
    head = ["Translator", "Trees", "Contamination", "F1 on the 60%", "F1 on the 40%"]
    return table("Figure 5: the grid search", head, rows) + f"\n![Figure 5]({picture.name})\n"

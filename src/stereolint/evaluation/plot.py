"""The precision-recall plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stereolint.core.errors import UsageError, needs_extra
from stereolint.core.files import atomic, ensure_writable
from stereolint.core.text import printable
from stereolint.evaluation import metrics
from stereolint.evaluation.labels import Label
from stereolint.evaluation.scoring import Outcome, figures, truth_and_scores

with needs_extra("eval"):
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(path: Path, labels: Sequence[Label]) -> None:
    """Raise now, rather than after a long run, if the plot cannot be made."""
    if len({label.fault for label in labels}) < 2:
        raise UsageError("a precision-recall plot needs both faulty and clean inputs")
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"a plot's name must end in {' or '.join(SUFFIXES)}, and {path} does not")
    ensure_writable(path)


def plot_precision_recall(path: Path, curves: Mapping[str, Sequence[Outcome]]) -> None:
    """Draw a curve for each named set of outcomes that has both classes, with a dot at the method's own threshold."""
    figure = Figure(figsize=(6.4, 5), layout="constrained")
    axes = figure.subplots()
    for name, outcomes in curves.items():
        if ranked := truth_and_scores(outcomes):
            recall, false_alarms = metrics.sweep(*ranked)
            own = figures(outcomes)
            label = f" {printable(name)}: F1 {own['f1']:.2f}".replace("$", r"\$")  # "_" would hide it, "$" is maths
            (line,) = axes.step(recall, metrics.precision_at_rate(recall, false_alarms), where="pre", label=label)
            axes.plot(own["recall"], own["precision"], "o", color=line.get_color())
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02), xlabel="Recall")
    axes.set_ylabel(f"Precision, where {metrics.NATURAL_FAULT_RATE:.1%} of inputs are faulty")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", title="Dots mark the threshold in use")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130)

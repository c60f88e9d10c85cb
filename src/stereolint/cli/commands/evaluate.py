"""`stereolint eval`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from stereolint.cli import publishing, running
from stereolint.cli.options import Judging, Outputs, Reading, Workers
from stereolint.cli.statuses import ERROR_STATUS
from stereolint.cli.terminal import Terminal
from stereolint.core.files import refuse_overwrite
from stereolint.core.text import counted
from stereolint.evaluation import scoring
from stereolint.evaluation.labels import read_labels
from stereolint.evaluation.metrics import NATURAL_FAULT_RATE
from stereolint.evaluation.scoring import Outcome
from stereolint.report.jsonfile import read_results

SCHEMA = 1
COLUMNS = ("f1", "precision", "recall", "false_alarms", "located", "family", "category", "roc_auc", "best_f1", "inputs")


def evaluate(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders with frames/ and labels.csv.")],
    reading: Reading,
    judging: Judging,
    workers: Workers,
    json: Annotated[
        str | None, Option("--json", metavar="FILE", help="Write the figures as JSON; - is standard output.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw precision against recall.")] = None,
    results: Annotated[
        Path | None, Option(metavar="FILE", help="Score this output of `check --json`, or of any other tool, instead.")
    ] = None,
) -> int:
    """Measure a method on labelled folders."""
    labels, outputs, terminal = read_labels(folders), Outputs(json), Terminal(aside=json == "-")
    read = [path for label in labels for path in (*label.source.paths, label.mask_path)]
    for file in filter(None, (outputs.json_file, plot)):
        refuse_overwrite(file, [*read, *(folder / "labels.csv" for folder in folders), *filter(None, [results])])
    publishing.prepare(outputs)
    if plot:
        from stereolint.evaluation.plot import check_plot, plot_precision_recall

        check_plot(plot, labels)
    if results:
        judged = read_results(results)
    else:
        checker = replace(judging.checker(reading), known=None)  # an accepted fault is still a fault
        sources = [label.source for label in labels]
        judged = list(running.run_job(checker, sources, len(labels), workers, terminal, outputs))
    outcomes = scoring.compare(labels, judged)
    groups = scoring.by_folder(outcomes)
    each, overall = {name: scoring.figures(group) for name, group in groups.items()}, scoring.figures(outcomes)
    for line in _summary(outcomes, each, overall):
        terminal.say(line)
    wrong = [outcome.label for outcome in outcomes if outcome.flagged != outcome.label.fault]
    mistakes = {
        "missed": [label.source.name for label in wrong if label.fault],
        "falsely_flagged": [label.source.name for label in wrong if not label.fault],
    }
    publishing.write_document(outputs, {"schema": SCHEMA, "all": overall, "folders": each} | mistakes)
    running.forget(outputs, workers)
    if plot:
        plot_precision_recall(plot, groups | {"all folders": outcomes} if len(groups) > 1 else groups)
    return ERROR_STATUS if any(outcome.error or outcome.mask_error for outcome in outcomes) else 0


def _summary(outcomes: Sequence[Outcome], each: dict[str, Any], overall: dict[str, Any]) -> Iterator[str]:
    for outcome in outcomes:
        if error := outcome.error or outcome.mask_error:
            yield f"error  {outcome.label.source.name}: {error}"
    recalls = [(name, one | {"recall": one["found"] / one["faults"]}) for name, one in overall["by_category"].items()]
    yield from _table("By category", recalls, ("found", "faults", "recall"))
    yield from _table("At these folders' mix", [*overall["classes"].items()], ("precision", "recall", "f1", "support"))
    yield f"Accuracy {overall['accuracy']:.3f}"
    yield ""
    yield from _table(f"With {NATURAL_FAULT_RATE:.1%} faulty", [*each.items(), ("all", overall)], COLUMNS)
    if overall["errors"]:
        yield f"{counted(overall['errors'], 'input')} could not be judged, and counted as wrong."


def _table(title: str, rows: list[tuple[str, dict[str, Any]]], columns: Sequence[str]) -> Iterator[str]:
    def cell(value: float) -> str:
        return str(value) if isinstance(value, int) else "-" if math.isnan(value) else f"{value:.3f}"

    lines = [[title, *columns], *([name, *(cell(row[column]) for column in columns)] for name, row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *cells in lines:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
    yield ""

"""`stereolint check`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from stereolint.cli.options import Inputs, Judging, Outputs, Workers
from stereolint.cli.running import run_batch

MOST_PREVIEWS = 500
"""About how many of the inputs that pass get a picture in the report, at up to 50 kB each."""


def check(
    inputs: Inputs,
    outputs: Outputs,
    judging: Judging,
    workers: Workers,
    fit_batch: Annotated[
        bool, Option("--fit-batch", help="For stereoid: flag the oddest of these inputs, as the paper does.")
    ] = False,
) -> int:
    """Find what one eye shows wrongly, in screenshots and video."""
    checker = judging.checker(inputs, outputs.report)
    if outputs.report:
        checker = replace(checker, preview_share=MOST_PREVIEWS / max(inputs.count, 1))
    job, revise = (checker.for_batch_fit(), checker.fit_batch) if fit_batch else (checker, iter)
    return run_batch(job, inputs, outputs, workers, revise, checker.method.files(), checker.known)

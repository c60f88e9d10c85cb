"""`stereolint check`."""

from typing import Annotated

from typer import Option

from stereolint.cli.options import Inputs, Judging, Outputs, Workers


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
    from stereolint.cli.running import run_batch

    checker = judging.checker(inputs, outputs.report)
    if fit_batch:
        return run_batch(checker.for_batch_fit(), inputs, outputs, workers, checker.fit_batch)
    return run_batch(checker, inputs, outputs, workers)

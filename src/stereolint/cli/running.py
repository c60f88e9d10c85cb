"""A command's run from end to end: inputs through the workers, and results to every output."""

import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from stereolint.batch.jobs import Job, attempt
from stereolint.batch.memory import collect_seldom
from stereolint.cli.options import Inputs, Outputs, Workers
from stereolint.cli.publishing import conclude, prepare
from stereolint.cli.statuses import INTERRUPTED_STATUS
from stereolint.cli.terminal import Terminal
from stereolint.core.errors import OutputError, UsageError
from stereolint.core.files import overwrite_guard
from stereolint.core.result import Result
from stereolint.core.stamps import stamp
from stereolint.core.text import counted
from stereolint.media.sources import Source
from stereolint.report.folder import PICTURES, pictures_of
from stereolint.report.spool import open_spool
from stereolint.triage.accepted import Accepted


def run_batch(
    job: Job,
    inputs: Inputs,
    outputs: Outputs,
    workers: Workers,
    revise: Callable[[Iterable[Result]], Iterable[Result]] = iter,
    also_read: Sequence[Path] = (),
    known: Accepted | None = None,
) -> int:
    """Run a job over the inputs, write every output, and give the exit status.

    `revise` sees the results first. `also_read` names the files that the job reads for every input, such as a model.
    """
    total = _survey(inputs, outputs, also_read)
    prepare(outputs)
    terminal = Terminal(aside=outputs.json == "-")
    with sigterm_as_ctrl_c(), terminal.explaining_compiles(), open_spool() as spool:
        try:
            with closing(run_job(job, inputs.sources(), total, workers, terminal, outputs, also_read)) as results:
                for result in revise(results):
                    spool.add(result)
                    terminal.show(result, always=total == 1)
        except KeyboardInterrupt:
            # No output is written, since one that lacked the remaining inputs could pass for a clean run.
            advice = " Add --resume to go on from here." if total > 1 and _journal_path(outputs) else ""
            terminal.say(f"Stopped after {spool.verdicts.total():,} of {counted(total, 'input')}.{advice}")
            return INTERRUPTED_STATUS
        try:
            status = conclude(spool, outputs, terminal, known)
        except OutputError as error:
            if total > 1 and _journal_path(outputs):
                raise OutputError(f"{error}\nMend that and add --resume, which keeps the finished work.") from error
            raise
    forget(outputs, workers)
    return status


def run_job(
    job: Job,
    sources: Iterable[Source],
    total: int,
    workers: Workers,
    terminal: Terminal,
    outputs: Outputs,
    also_read: Sequence[Path] = (),
) -> Generator[Result, None, None]:
    """The job's results in order, from wherever `workers` says to run it."""
    needs_pool = workers.resume or workers.scheduler or workers.timeout != Workers.timeout
    if total == 1 and not needs_pool:
        sources = list(sources)
        if not sources[0].is_video:
            collect_seldom(ends_soon=True)
            yield attempt(job, sources[0])  # one picture has no run to lose, and is quicker without a worker
            return

    # Imported only now, so that one picture does not wait for them.
    from stereolint.batch.journal import open_journal
    from stereolint.batch.pool import available_cores, local_pool, map_in_order
    from stereolint.batch.worker import Assignment

    record = _journal_path(outputs)
    if workers.resume and not record:
        raise UsageError("--resume needs --json FILE, --junit or --report, beside which it keeps its record")
    if workers.scheduler:
        from stereolint.batch.cluster import cluster_pool

        pool = cluster_pool(Assignment(job, workers.timeout, folder=str(Path.cwd())), workers.scheduler)
    else:
        jobs = workers.jobs or available_cores()
        cores = min(jobs, available_cores())
        assignment = Assignment(job, workers.timeout, threads=max(1, cores // total))
        pool = local_pool(assignment, min(jobs, total), terminal.show_frames, cores)
    with ExitStack() as stack:
        journal = None
        if record:
            recipe = f"{Path.cwd()} {job!r} {stamp(also_read)}"
            products = partial(_products, outputs.report)
            journal = stack.enter_context(open_journal(record, recipe, products, resume=workers.resume))
            if journal.unused:
                terminal.say(f"An earlier run finished {counted(journal.unused, 'input')}. Add --resume to skip them.")
        stack.enter_context(terminal.progress(total))
        for result in map_in_order(stack.enter_context(pool), sources, journal):
            terminal.advance(result.source)
            yield result
        if journal and workers.resume:
            terminal.say(f"Resumed: {journal.recalled:,} of {counted(total, 'input')} needed no new work.")


def forget(outputs: Outputs, workers: Workers) -> None:
    """Remove a finished run's record. Whoever asked to resume keeps it, to judge only what changes next time."""
    if not workers.resume and (record := _journal_path(outputs)):
        with suppress(OSError):
            record.unlink()


def _journal_path(outputs: Outputs) -> Path | None:
    if outputs.report:  # beside the pictures that the results point to, so that both go together
        return outputs.report / ".stereolint-resume"
    return next((file.parent / f".{file.name[:60]}.resume" for file in outputs.files), None)


def _products(report: Path | None, result: Result) -> list[str]:
    """The files that a job wrote for a result."""
    written = [*(result.adjusted.outputs if result.adjusted else []), result.disparity_file]
    return [*filter(None, written), *(f"{report}/{file}" for file in pictures_of(result))]


def _survey(inputs: Inputs, outputs: Outputs, also_read: Sequence[Path]) -> int:
    """Count the inputs, and make sure that no output would replace one, or anything else that the run reads."""
    guard = overwrite_guard(outputs.replaced)
    guard(filter(None, [inputs.settings.file, inputs.settings.accepted, *also_read]))
    guard_pictures = overwrite_guard(
        [outputs.report / PICTURES] if outputs.report else []
    )  # an old report's are removed
    total = 0
    for source in inputs.sources():
        total += 1
        guard(source.paths)
        guard_pictures(path.parent for path in source.paths)
    return total


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """A cancelled CI job or a closed terminal would otherwise leave workers, apps and scratch files behind."""
    numbers = [number for name, number in signal.Signals.__members__.items() if name in ("SIGTERM", "SIGHUP")]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    before = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

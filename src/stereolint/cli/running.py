"""A command's run from end to end: inputs through the workers, and results to every output."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stereolint.cli.options import Inputs, Outputs, Workers
from stereolint.cli.terminal import Terminal
from stereolint.errors import OutputError, UsageError
from stereolint.files import ensure_writable, refuse_overwrite, writing
from stereolint.report import folder as report_folder
from stereolint.report import jsonfile
from stereolint.report.describe import totals
from stereolint.report.spool import Spool, open_spool
from stereolint.result import Result
from stereolint.text import counted

if TYPE_CHECKING:
    from stereolint.batch.jobs import Job
    from stereolint.media import Source

Revise = Callable[[Iterable[Result]], Iterable[Result]]


def run_batch(job: "Job", inputs: Inputs, outputs: Outputs, workers: Workers, revise: Revise = iter) -> int:
    """Run a job over the inputs, write every output, and give the exit status. `revise` sees the results first."""
    total = _survey(inputs.sources(), outputs)
    journal = _journal_path(outputs)
    if workers.resume and journal is None:
        raise UsageError("--resume needs --json FILE, --junit or --report, beside which it keeps its record")
    _prepare(outputs, resume=workers.resume)
    terminal = Terminal(aside=outputs.json == "-")
    with open_spool() as spool:
        results = run_job(job, inputs.sources(), total, workers, terminal, journal)
        with terminal.progress(total) if total > 1 or next(inputs.sources()).is_video else ExitStack():
            finished = _collect(revise(results), spool, terminal, always=total == 1)
        status = _conclude(spool, outputs, terminal, write=finished)
    if not finished:
        terminal.say("Stopped early." + (" Add --resume to go on from here." if journal else ""))
        return 130
    if journal and not workers.resume:
        with suppress(OSError):
            journal.unlink()
    return status


def publish(results: Iterable[Result], outputs: Outputs, *, total: int | None = None) -> int:
    """Show results as they arrive, write every output, and give the exit status. Ctrl-C keeps what has come."""
    _prepare(outputs)
    terminal = Terminal(aside=outputs.json == "-")
    with open_spool() as spool:
        with terminal.progress(total):
            _collect(results, spool, terminal)
        return _conclude(spool, outputs, terminal)


def run_job(
    job: "Job",
    sources: Iterable["Source"],
    total: int,
    workers: Workers,
    terminal: Terminal,
    record: Path | None = None,
) -> Iterator[Result]:
    """The job's results in order, from wherever `workers` says to run it. `record` is the journal for --resume."""
    from stereolint.batch.jobs import attempt

    if total == 1 and workers == Workers(workers.jobs):
        sources = list(sources)
        if not sources[0].is_video:
            yield attempt(job, sources[0])  # one picture has no run to lose, and is quicker without a worker
            return

    from stereolint.batch.journal import open_journal
    from stereolint.batch.pool import available_cores, local_pool, map_in_order
    from stereolint.batch.worker import Assignment

    with ExitStack() as stack:
        journal = None
        if record:
            journal = stack.enter_context(open_journal(record, f"{Path.cwd()} {job!r}", resume=workers.resume))
        if workers.scheduler:
            from stereolint.batch.cluster import cluster_pool

            pool = cluster_pool(Assignment(job, workers.timeout, folder=str(Path.cwd())), workers.scheduler)
        else:
            jobs = workers.jobs or available_cores()
            assignment = Assignment(job, workers.timeout, threads=max(1, min(jobs, available_cores()) // total))
            pool = local_pool(assignment, min(jobs, total), terminal.show_frames)
        yield from map_in_order(stack.enter_context(pool), sources, journal)
        if journal and workers.resume:
            terminal.say(f"Resumed: {counted(journal.recalled, 'input')} of {total:,} needed no new work.")


def _survey(sources: Iterable["Source"], outputs: Outputs) -> int:
    """Count the inputs, and make sure that no output would replace one."""
    existing = [file for file in outputs.files if file.exists()]
    cleared = outputs.report and (outputs.report / report_folder.PICTURES)
    cleared = cleared.resolve() if cleared and cleared.exists() else None
    total = 0
    for source in sources:
        total += 1
        for file in existing:
            refuse_overwrite(file, source.paths)
        if cleared and any(cleared in path.resolve().parents for path in source.paths if path.exists()):
            raise UsageError(f"{source.name} belongs to the report that this run would replace")
    return total


def _journal_path(outputs: Outputs) -> Path | None:
    if outputs.report:  # beside the pictures that the results point to, so that both go together
        return outputs.report / ".stereolint-resume"
    return next((file.parent / f".{file.name[:100]}.resume" for file in outputs.files), None)


def _prepare(outputs: Outputs, *, resume: bool = False) -> None:
    if len({file.absolute() for file in outputs.files}) < len(outputs.files):
        raise UsageError("--json and --junit name the same file")
    for file in outputs.files:
        ensure_writable(file)
    if outputs.report:
        report_folder.prepare(outputs.report, keep_pictures=resume)


def _collect(results: Iterable[Result], spool: Spool, terminal: Terminal, *, always: bool = False) -> bool:
    """Take results until they end, which gives True, or until Ctrl-C."""
    try:
        for result in results:
            spool.add(result)
            terminal.show(result, always=always)
    except KeyboardInterrupt:
        return False
    return True


def _conclude(spool: Spool, outputs: Outputs, terminal: Terminal, *, write: bool = True) -> int:
    for line in totals(spool):
        terminal.say(line)
    if write:
        _write(spool, outputs, terminal)
    return 2 if spool.verdicts["error"] else 1 if spool.verdicts["fault"] else 0


def _write(spool: Spool, outputs: Outputs, terminal: Terminal) -> None:
    """Write each output, even if another cannot be written."""
    failures: list[OutputError] = []

    @contextmanager
    def independently() -> Iterator[None]:
        try:
            yield
        except OutputError as error:
            failures.append(error)

    with independently():
        if outputs.json_file:
            jsonfile.write_results(outputs.json_file, spool)
        elif outputs.json:
            with writing("to standard output"):
                sys.stdout.writelines(jsonfile.render(spool))
                sys.stdout.flush()
    if outputs.junit:
        from stereolint.report.junit import write_junit

        with independently():
            write_junit(outputs.junit, spool)
    if outputs.report:
        from stereolint.report.page import write_page

        with independently():
            terminal.say(f"Report: {write_page(outputs.report, spool)}")
    if failures:
        raise OutputError("\n".join(map(str, failures)))

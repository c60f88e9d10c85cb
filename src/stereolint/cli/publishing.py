"""Getting a run's results to every output that was asked for."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from stereolint.cli.options import Outputs
from stereolint.cli.statuses import ERROR_STATUS, FAULT_STATUS
from stereolint.cli.streams import silence
from stereolint.cli.terminal import Terminal
from stereolint.core.errors import OutputError, UsageError
from stereolint.core.files import ensure_writable, real_name, write_text, writing
from stereolint.core.records import plain
from stereolint.core.result import Result
from stereolint.media.suffixes import INPUT_SUFFIXES
from stereolint.report import folder, jsonfile
from stereolint.report.describe import totals
from stereolint.report.spool import Spool, open_spool
from stereolint.triage.accepted import Accepted
from stereolint.triage.bugs import Bugs


def publish(
    results: Iterable[Result], outputs: Outputs, *, total: int | None = None, known: Accepted | None = None
) -> int:
    """Show results as they arrive, write every output, and give the exit status. Ctrl-C keeps what has come."""
    prepare(outputs)
    terminal = Terminal(aside=outputs.json == "-")
    with terminal.explaining_compiles(), open_spool() as spool:
        with suppress(KeyboardInterrupt), terminal.progress(total):
            for result in results:
                spool.add(result)
                terminal.show(result, live=True)
                terminal.advance(result.source)
        return conclude(spool, outputs, terminal, known)


def prepare(outputs: Outputs) -> None:
    """Find out before the work whether its results can be written."""
    if len(set(map(real_name, outputs.files))) < len(outputs.files):
        raise UsageError("--json and --junit name the same file")
    for file in outputs.files:
        # `check --json shots/*.png` would otherwise take the first picture for the output.
        if file.suffix.lower() in INPUT_SUFFIXES:
            raise UsageError(f"{file} is named like an input; give --json and --junit a file of their own")
        ensure_writable(file)
    if outputs.report:
        folder.prepare(outputs.report)


def conclude(spool: Spool, outputs: Outputs, terminal: Terminal, known: Accepted | None) -> int:
    """Sum the run up, write each output even if another cannot be written, and give the exit status."""
    bugs = Bugs(spool, known)
    terminal.show_bugs(bugs.entries)
    for line in totals(spool, bugs.entries):
        terminal.say(line)
    failures: list[str] = []
    with _noting(failures):
        _write_json(outputs, jsonfile.render(bugs.labelled(spool), bugs.entries))
    if outputs.junit:
        from stereolint.report.junit import write_junit

        with _noting(failures):
            write_junit(outputs.junit, bugs.labelled(spool), spool.verdicts, bugs.entries)
    if outputs.report:
        from stereolint.report.page import write_page

        with _noting(failures):
            jsonfile.write_results(outputs.report / folder.RESULTS, bugs.labelled(spool), bugs.entries)
            page = write_page(outputs.report, bugs.labelled(spool), bugs.entries, ["stereolint", *sys.argv[1:]])
            terminal.say(f"Report: {page}")
    if failures:
        raise OutputError("\n".join(failures))
    if spool.verdicts["error"]:
        return ERROR_STATUS
    return FAULT_STATUS if spool.verdicts["fault"] else 0


def write_document(outputs: Outputs, document: dict[str, Any]) -> None:
    """Write something other than results to wherever `--json` points."""
    _write_json(outputs, [json.dumps(plain(document), indent=2), "\n"])


def _write_json(outputs: Outputs, pieces: Iterable[str]) -> None:
    if outputs.json_file:
        write_text(outputs.json_file, pieces)
    elif outputs.json:
        with writing("to standard output"):
            try:
                sys.stdout.writelines(pieces)
                sys.stdout.flush()
            except OSError:
                silence(sys.stdout)
                raise


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except OutputError as error:
        failures.append(str(error))

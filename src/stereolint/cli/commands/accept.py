"""`stereolint accept`."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated

from typer import Argument

from stereolint.cli.options import Configured
from stereolint.cli.terminal import Terminal
from stereolint.core.errors import UsageError
from stereolint.core.files import refuse_overwrite
from stereolint.core.text import counted
from stereolint.report.jsonfile import read_results
from stereolint.triage.accepted import Accepted


def accept(
    results: Annotated[Path, Argument(metavar="RESULTS.json", help="What `check --json` wrote.")],
    configured: Configured,
) -> None:
    """Record a run's findings as known, so that only new ones fail.

    Run it in the folder where `check` ran, in any checkout. Findings that those inputs no longer have are dropped.
    """

    path = configured.settings.accepted
    assert path is not None
    refuse_overwrite(path, [results])
    run = read_results(results)
    if any(result.comfort or result.adjusted for result in run):
        raise UsageError(f"{results} comes from `comfort` or `adjust`; `accept` takes what `check --json` wrote")
    terminal = Terminal()
    faulty = [result.source for result in run if result.findings or result.ignored]
    if faulty and not any(map(os.path.exists, faulty)):  # as when CI made the captures, perhaps on Windows
        if PureWindowsPath(faulty[0]).is_absolute() or PurePosixPath(faulty[0]).is_absolute():
            raise UsageError(f"{faulty[0]} is not here; give `check` relative paths to accept its results elsewhere")
        run = [replace(result, source=result.source.replace("\\", "/")) for result in run]
        terminal.say(f"{faulty[0]} is not here, so this folder is taken for the one where `check` ran.")
    record = Accepted.load(path).updated(run)
    record.save()
    known = sum(map(len, record.files.values()))
    terminal.say(f"{path} now accepts {counted(known, 'finding')} in {counted(len(record.files), 'input')}.")
    if errors := sum(result.verdict == "error" for result in run):
        terminal.say(f"{counted(errors, 'input')} could not be judged, and an error cannot be accepted.")

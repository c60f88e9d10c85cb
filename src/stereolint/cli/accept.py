"""`stereolint accept`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from stereolint.cli.options import Configured


def accept(
    results: Annotated[Path, Argument(metavar="RESULTS.json", help="What `check --json` wrote.")],
    configured: Configured,
) -> None:
    """Record a run's findings as known, so that only new ones fail.

    Run it in the folder where `check` ran. Findings that those inputs no longer have are dropped from the record.
    """
    from stereolint.accepted import Accepted
    from stereolint.cli.terminal import Terminal
    from stereolint.errors import UsageError
    from stereolint.files import refuse_overwrite
    from stereolint.report.jsonfile import read_results
    from stereolint.text import counted

    path = configured.settings.accepted
    assert path is not None
    refuse_overwrite(path, [results])
    run = read_results(results)
    faulty = [result.source for result in run if result.findings]
    if faulty and not any(Path(source).exists() for source in faulty):
        raise UsageError(f"{faulty[0]} is not here; run `accept` in the folder where `check` ran")
    record = Accepted.load(path).updated(run)
    record.save()
    terminal = Terminal()
    known = sum(map(len, record.files.values()))
    terminal.say(f"{path} now accepts {counted(known, 'finding')} in {counted(len(record.files), 'input')}.")
    if errors := sum(result.verdict == "error" for result in run):
        terminal.say(f"{counted(errors, 'input')} could not be judged, and an error cannot be accepted.")

"""`stereolint accept`."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated

from typer import Argument, Option

from stereolint.cli.options import Configured
from stereolint.cli.terminal import Terminal
from stereolint.core.errors import UsageError
from stereolint.core.files import refuse_overwrite
from stereolint.core.result import Result
from stereolint.core.text import counted
from stereolint.report.describe import describe_sighting
from stereolint.report.jsonfile import read_results
from stereolint.triage.accepted import REASON, Accepted
from stereolint.triage.bugs import Bugs
from stereolint.triage.harm import harm
from stereolint.triage.migration import as_named_today
from stereolint.triage.sightings import Sighting, sightings_of


def accept(
    results: Annotated[Path, Argument(metavar="RESULTS.json", help="What `check --json` wrote.")],
    configured: Configured,
    bug: Annotated[list[str] | None, Option(metavar="ID", help="Take only this bug. Repeat it for several.")] = None,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Why, for whoever reads the record.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="ID", help="Stop accepting this bug, and take none.")] = None,
) -> None:
    """Record a run's bugs as known, so that only new ones fail.

    Run it in the folder where `check` ran, in any checkout. Without --bug it takes every bug, and drops what those
    files no longer show.
    """
    path, terminal = configured.settings.accepted, Terminal()
    assert path is not None
    refuse_overwrite(path, [results])
    run = _with_bugs(_as_named_here(_read_checked(results), terminal))
    before, found = Accepted.load(path), _sightings_by_bug(run)
    _require_among(bug, found, f"{results} has no bug")
    _require_among(drop, dict.fromkeys(known.id for known in before.bugs), f"{path} accepts no bug")

    takes_all = not (bug or drop)
    failing = [each for each, seen in found.items() if any(one.finding.reason is None for one in seen)]
    taken = {each: found[each] for each in (failing if takes_all else bug or ())}
    kept = before.without_fixed(run) if takes_all else before.without(set(drop or ()))
    record = kept.with_bugs(taken, reason)
    lines = list(_changes(taken, before, record))
    record.save()

    for line in lines:
        terminal.say(line)
    terminal.say(f"{path} now accepts {counted(len(record.bugs), 'bug')}.")
    if errors := sum(result.verdict == "error" for result in run):
        terminal.say(f"{counted(errors, 'input')} could not be judged, and an error cannot be accepted.")


def _changes(taken: dict[str, list[Sighting]], before: Accepted, after: Accepted) -> Iterator[str]:
    for each, sightings in taken.items():
        worst = max(sightings, key=harm)
        yield f"accepted {each}  {describe_sighting(worst)} ({counted(len(sightings), 'sighting')})"
        if worst.finding.unjudged:
            yield f"  The run will still not pass, since behind it this goes unjudged: {worst.finding.unjudged}"
    for dropped in before.without({kept.id for kept in after.bugs}).bugs:
        yield f"dropped  {dropped.id}  {describe_sighting(dropped.sightings[0])}"


def _read_checked(results: Path) -> list[Result]:
    run = read_results(results)
    if any(result.comfort or result.adjusted for result in run):
        raise UsageError(f"{results} comes from `comfort` or `adjust`; `accept` takes what `check --json` wrote")
    return run


def _as_named_here(run: list[Result], terminal: Terminal) -> list[Result]:
    """The results may come from CI, perhaps on Windows, without their pictures."""
    files = [sighting.file for result in run for sighting in sightings_of(result) if not sighting.app]
    if not files or any(map(os.path.exists, files)):
        return run
    if PureWindowsPath(files[0]).is_absolute() or PurePosixPath(files[0]).is_absolute():
        raise UsageError(f"{files[0]} is not here; give `check` relative paths to accept its results elsewhere")
    terminal.say(f"{files[0]} is not here, so this folder is taken for the one where `check` ran.")
    return [replace(result, source=result.source.replace("\\", "/")) for result in run]


def _with_bugs(run: list[Result]) -> list[Result]:
    """Results of releases up to 0.2.0 name no bugs."""
    if all(sighting.finding.bug for result in run for sighting in sightings_of(result)):
        return run
    for at, result in enumerate(run):
        still_there = result.findings + [finding for finding in result.ignored if finding.reason == REASON]
        findings = [today for old in still_there for today in as_named_today(replace(old, reason=None))]
        run[at] = replace(result, findings=findings, ignored=[])
    return list(Bugs(run).labelled(run))


def _sightings_by_bug(run: list[Result]) -> dict[str, list[Sighting]]:
    found = defaultdict(list)
    for result in run:
        for sighting in sightings_of(result):
            found[sighting.finding.bug or ""].append(sighting)
    return found


def _require_among(asked: list[str] | None, there: Collection[str], lacks: str) -> None:
    if unknown := [each for each in asked or () if each not in there]:
        raise UsageError(f"{lacks} {unknown[0]!r}; it has {', '.join(list(there)[:20]) or 'none'}")

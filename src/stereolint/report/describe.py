"""Results in words, for the terminal, JUnit and test failures."""

from collections import Counter
from collections.abc import Iterator

from stereolint.core.result import Finding, Result
from stereolint.core.text import counted
from stereolint.report.spool import Spool

ASSUMPTIONS_SHOWN = 5


def describe_finding(finding: Finding) -> str:
    when = ""
    if finding.frames:
        first, last = finding.frames
        when = f", frame {first}" if first == last else f", frames {first}-{last}"
    return f"{finding.category} ({finding.confidence:.2f}{when}): {finding.message}"


def describe_place(finding: Finding) -> str:
    return "; ".join(f"{eye} eye {w}x{h} at {x},{y}" for eye, (x, y, w, h) in finding.boxes.items())


def notes(result: Result) -> Iterator[str]:
    """What `comfort`, `adjust` and `capture` say of an input."""
    if result.comfort:
        yield f"comfort {result.comfort.score:.1f} of 5"
    if (adjusted := result.adjusted) and adjusted.before and adjusted.after:
        scores = f"{adjusted.before.score:.1f} -> {adjusted.after.score:.1f} of 5"
        yield f"comfort {scores}, baseline x{adjusted.baseline_scale:.2f}"
    if result.final_comfort:
        yield from result.final_comfort.reasons
    if result.captured and result.captured.second_look_at:
        yield f"second look at {result.captured.second_look_at}"
    if result.captured and result.captured.replay_of:
        yield f"replay of {result.captured.replay_of}"
    if result.summary:
        yield result.summary


def details(result: Result) -> Iterator[str]:
    """A line for the error, each note, and each finding and its place."""
    if result.error:
        yield result.error
    yield from notes(result)
    for finding in result.findings:
        yield describe_finding(finding)
        yield f"  {describe_place(finding)}"


def totals(spool: Spool) -> Iterator[str]:
    """The run in a few lines."""
    for sentence, count in spool.assumed.most_common(ASSUMPTIONS_SHOWN):
        yield f"Assumed for {counted(count, 'input')}: {sentence}"
    if len(spool.assumed) > ASSUMPTIONS_SHOWN:
        yield "--json and --report give what was assumed for each input."
    if spool.categories:
        yield f"{counted(spool.categories.total(), 'finding')}: {_tally(spool.categories)}"
    if spool.ignored:
        yield f"{counted(spool.ignored.total(), 'finding')} ignored: {_tally(spool.ignored)}"
    verdicts = spool.verdicts
    yield (
        f"{counted(verdicts.total(), 'input')}: {verdicts['ok']:,} ok, {verdicts['fault']:,} with faults, "
        f"{counted(verdicts['error'], 'error')}"
    )


def _tally(counter: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common())

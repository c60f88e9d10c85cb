"""Results in words, for the terminal, JUnit and test failures."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from stereolint.report.spool import Spool
from stereolint.result import Finding, Result
from stereolint.text import counted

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
    """What `comfort` and `adjust` say of an input."""
    extra: dict[str, Any] = result.extra
    if "comfort" in extra:
        yield f"comfort {extra['comfort']['score']:.1f} of 5"
    if "after" in extra:
        scores = f"{extra['before']['score']:.1f} -> {extra['after']['score']:.1f} of 5"
        yield f"comfort {scores}, baseline x{extra['baseline_scale']:.2f}"
    yield from extra.get("comfort", extra.get("after", {})).get("reasons", [])
    if "summary" in extra:
        yield extra["summary"]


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

"""Results and bugs in words, for the terminal, JUnit, the page and test failures."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from stereolint.core.comfort import EDGE_OF_COMFORT
from stereolint.core.result import Finding, Result
from stereolint.core.text import counted
from stereolint.report.spool import Spool
from stereolint.triage.bugs import Bug, State
from stereolint.triage.sightings import Sighting

ASSUMPTIONS_SHOWN = 5
STATE_WORDS: dict[State, str] = {
    "new": "new",
    "worse": "accepted but grown worse",
    "known": "known",
    "ignored": "ignored",
    "gone": "known but no longer seen",
}
_BASES = {
    "twin": "The eyes differ even when they are drawn from one point.",
    "cameras": "What the app drew does not fit the cameras that it was given.",
    "picture": "This rests on the picture alone.",
}


def describe_finding(finding: Finding) -> str:
    when = ""
    if finding.frames:
        first, last = finding.frames
        when = f", frame {first}" if first == last else f", frames {first}-{last}"
    return f"{finding.category} ({finding.confidence:.2f}{when}): {finding.message}"


def describe_place(finding: Finding) -> str:
    return "; ".join(f"{eye} eye {w}x{h} at {x},{y}" for eye, (x, y, w, h) in finding.boxes.items())


def describe_sighting(sighting: Sighting) -> str:
    """One line that tells a bug from the others."""
    finding = sighting.finding
    what = (finding.culprit and finding.culprit.how) or finding.message
    return f"{finding.category} in {sighting.app or sighting.file}: {what}"


def clues(finding: Finding) -> Iterator[str]:
    """What is known of a finding besides its message and boxes."""
    if finding.culprit:
        yield f"Culprit: {finding.culprit.how or finding.culprit.name}"
    if finding.place_m:
        yield "In the room at x {:.2f}, y {:.2f}, z {:.2f} m.".format(*finding.place_m)
    if finding.basis:
        yield _BASES[finding.basis]
    if finding.unjudged:
        yield f"Not judged behind it: {finding.unjudged}"


def describe_bug(bug: Bug) -> Iterator[str]:
    """What the bug is, and then lines that say where."""
    finding = bug.worst.finding
    yield describe_finding(finding)
    if bug.reason:
        yield f"Reason: {bug.reason}"
    if bug.state == "gone":
        yield f"It was in {bug.worst.app or bug.worst.file}."
        return
    yield from clues(finding)
    yield f"{bug.worst.file}: {describe_place(finding)}"
    if bug.sightings > 1:
        others = [source for source in bug.sources if source != bug.worst.file]
        yield f"Seen {bug.sightings:,} times" + (f", also in {', '.join(others)}" if others else "")


def notes(result: Result) -> Iterator[str]:
    """What `comfort`, `adjust` and `capture` say of an input."""
    scale = f"of 5 (uncomfortable below {EDGE_OF_COMFORT:g})"
    if result.comfort:
        yield f"comfort {result.comfort.score:.1f} {scale}"
    if (adjusted := result.adjusted) and adjusted.before and adjusted.after:
        scores = f"{adjusted.before.score:.1f} -> {adjusted.after.score:.1f}"
        yield f"comfort {scores} {scale}, baseline x{adjusted.baseline_scale:.2f}"
    if result.final_comfort:
        yield from result.final_comfort.reasons
    if result.summary:
        yield result.summary


def origins(result: Result) -> Iterator[str]:
    """Why `capture` took a picture, if it was for another one."""
    if result.captured and result.captured.second_look_at:
        yield f"second look at {result.captured.second_look_at}"
    if result.captured and result.captured.replay_of:
        yield f"replay of {result.captured.replay_of}"


def details(result: Result) -> Iterator[str]:
    """A line for the error, each note, and each finding and its place."""
    if result.error:
        yield result.error
    yield from notes(result)
    yield from origins(result)
    for finding in result.findings:
        yield describe_finding(finding)
        yield from (f"  {line}" for line in (*clues(finding), describe_place(finding)))


def totals(spool: Spool, bugs: Sequence[Bug]) -> Iterator[str]:
    """The run in a few lines."""
    for sentence, count in spool.assumed.most_common(ASSUMPTIONS_SHOWN):
        yield f"Assumed for {counted(count, 'input')}: {sentence}"
    if len(spool.assumed) > ASSUMPTIONS_SHOWN:
        yield "--json and --report give what was assumed for each input."
    if bugs:
        yield f"{counted(len(bugs), 'bug')}: {_tally(Counter(STATE_WORDS[bug.state] for bug in bugs))}"
    if spool.ignored:
        yield f"{counted(spool.ignored.total(), 'finding')} ignored: {_tally(spool.ignored)}"
    verdicts = spool.verdicts
    uncomfortable = f" ({spool.uncomfortable:,} of them uncomfortable)" if spool.uncomfortable else ""
    yield (
        f"{counted(verdicts.total(), 'input')}: {verdicts['ok']:,} ok{uncomfortable}, "
        f"{verdicts['fault']:,} with faults, {counted(verdicts['error'], 'error')}"
    )


def command_line(words: Sequence[str]) -> str:
    """A command to paste into this system's shell, in which every word stays text."""
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(map(_for_powershell, words))


def _for_powershell(word: str) -> str:
    """Between single quotes, only single quotes are special. Curly ones count too, and each is escaped by doubling."""
    if shlex.quote(word) == word and not set(word) & set("@,"):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def _tally(counter: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counter.items())

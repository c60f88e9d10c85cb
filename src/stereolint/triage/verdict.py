"""From all that was found in an input to what counts against it."""

from dataclasses import replace

from stereolint.core.result import Finding, Result
from stereolint.triage.accepted import REASON, Accepted
from stereolint.triage.settings import Settings
from stereolint.triage.sightings import Sighting, sightings_of


def triage(result: Result, settings: Settings, known: Accepted | None) -> Result:
    """Move the findings that the project has ignored or accepted to `ignored`, and judge by the rest."""
    findings = [_set_aside(sighting, settings, known) for sighting in sightings_of(result)]
    kept = [finding for finding in findings if not finding.reason]
    ignored = [finding for finding in findings if finding.reason]
    result = replace(result, findings=kept, ignored=ignored)
    if not ignored:
        return result
    result = replace(result, score=max((finding.confidence for finding in kept), default=0.0))
    if kept or result.verdict != "fault":
        return result
    if hiding := next((finding for finding in ignored if finding.unjudged), None):
        set_aside = f"its {hiding.category} is set aside ({hiding.reason})"
        error = f"{set_aside}, but behind it this went unjudged: {hiding.unjudged}"
        return replace(result, verdict="error", error=error)
    return replace(result, verdict="ok")


def _set_aside(sighting: Sighting, settings: Settings, known: Accepted | None) -> Finding:
    """The finding, with a `reason` if it does not count, and its `bug` if that is an accepted one."""
    finding = sighting.finding
    if reason := settings.reason_to_ignore(sighting.file, finding):
        return replace(finding, reason=reason)
    if match := known and known.recognise(sighting):
        bug, has_grown = match
        return replace(finding, bug=bug.id, reason=None if has_grown else REASON)
    return finding

"""From all that was found in an input to what counts against it."""

from dataclasses import replace

from stereolint.core.result import Result
from stereolint.triage import accepted
from stereolint.triage.settings import Settings


def triage(result: Result, settings: Settings, known: accepted.Accepted | None) -> Result:
    """Move the findings that the project has ignored or accepted to `ignored`, and judge by the rest."""
    kept, ignored = [], []
    for finding in result.findings:
        reason = settings.reason_to_ignore(result.source, finding)
        if not reason and known and known.covers(result.source, finding):
            reason = accepted.REASON
        if reason:
            ignored.append(replace(finding, reason=reason))
        else:
            kept.append(finding)
    if not ignored:
        return result
    verdict = "ok" if result.verdict == "fault" and not kept else result.verdict
    score = max((finding.confidence for finding in kept), default=0.0)
    return replace(result, verdict=verdict, score=score, findings=kept, ignored=ignored)

"""Joining the episodes of one fault."""

from dataclasses import replace

from stereolint.detect.video.places import is_whole, same_place
from stereolint.detect.video.tracks import Episode, Sighting

BRIDGE_FRAMES = 45
"""How long a fault may go unseen, while nothing shows that it ended, and still be the same one."""
FLICKER_FRAMES = 3
"""A fault that plainly ends and comes back this soon is one fault that flickers."""
STAYS_FRAMES = 20
"""An episode this long needs no pop."""
FIRM_SHARE = 0.7
"""What is found in this share of its frames is no passing effect of another fault. Raising it joins more."""


def merge(episodes: list[Episode]) -> list[Episode]:
    faults: list[Episode] = []
    recent: list[Episode] = []
    for episode in sorted(_without_hangers_on(episodes), key=lambda one: (one.first, -one.last, -one.seen_frames)):
        recent = [fault for fault in recent if episode.first - fault.last <= BRIDGE_FRAMES]
        fault = next((fault for fault in recent if _continues(fault, episode) or _is_part(episode, fault)), None)
        if fault is None:
            faults.append(episode)
            recent.append(episode)
            continue
        fault.best = _best_of(fault, episode)
        if episode.last > fault.last:
            fault.last, fault.pops_out, fault.last_cells = episode.last, episode.pops_out, episode.last_cells
    return faults


def _without_hangers_on(episodes: list[Episode]) -> list[Episode]:
    """A brief false alarm can pass on the strength of one pop, when that is the edge of a real fault beside it."""
    spans = [(one.first, one.last) for one in episodes if one.pops_in and one.pops_out]
    edges = {at for first, last in spans for at in (first, last + 1)}

    def hangs_on(episode: Episode) -> bool:
        is_measured = episode.best.kind and _is_firm(episode)
        if is_measured or episode.pops_in == episode.pops_out or episode.last - episode.first >= STAYS_FRAMES:
            return False
        edge = episode.first if episode.pops_in else episode.last + 1
        inside = any(first <= episode.first and episode.last <= last for first, last in spans)
        return not inside and bool(edges & {edge - 1, edge, edge + 1})

    return [episode for episode in episodes if not hangs_on(episode)]


def _continues(fault: Episode, episode: Episode) -> bool:
    gap = episode.first - fault.last - 1
    if gap > FLICKER_FRAMES and (fault.pops_out or episode.pops_in):
        return False
    return fault.best.kind == episode.best.kind and same_place(fault.last_cells, episode.first_cells, gap + 1)


def _is_part(episode: Episode, fault: Episode) -> bool:
    """One cause can show at several places, or in several ways. These then come and go together."""
    if episode.first > fault.last + 1:
        return False
    come_together = episode.first - fault.first <= 1 and (fault.pops_in or episode.pops_in)
    go_together = abs(episode.last - fault.last) <= 1 and fault.pops_out and episode.pops_out
    is_within = episode.last <= fault.last + 1
    if not (fault.best.kind or episode.best.kind):
        takes_in = is_whole(fault.best.cells) or (fault.pops_in and fault.pops_out and not episode.pops_in)
        return episode.first <= fault.last and (come_together or go_together or (takes_in and is_within))
    if come_together and go_together:
        return True
    # A gross fault may look like one thing at first and like another later, with no pop between.
    turns_into = not (is_within or fault.pops_out or episode.pops_in) and episode.first >= fault.last - 1
    has_own_pop = (episode.pops_in and not come_together) or (episode.pops_out and not go_together)
    is_own = _is_firm(episode) and (has_own_pop or _length(episode) >= min(STAYS_FRAMES, _length(fault)))
    # Behind a lasting fault that was undone, everything counts as it would alone.
    has_effects = fault.best.kind and (fault.best.finding.unjudged or (fault.pops_in and fault.pops_out))
    return turns_into or bool(is_within and has_effects and not is_own)


def _length(episode: Episode) -> int:
    return episode.last - episode.first + 1


def _is_firm(episode: Episode) -> bool:
    return episode.seen_frames >= FIRM_SHARE * _length(episode)


def _best_of(fault: Episode, episode: Episode) -> Sighting:
    """The sighting that stands for both. If they are firm and of two kinds, accepting one must not pass the other."""
    best, other = sorted((fault.best, episode.best), key=lambda sighting: sighting.rank, reverse=True)
    unjudged = best.finding.unjudged or other.finding.unjudged
    if best.kind != other.kind and _is_firm(fault) and _is_firm(episode):
        unjudged = unjudged or f"what else came and went with it ({other.finding.category})"
    return best._replace(finding=replace(best.finding, unjudged=unjudged))

"""Joining the episodes of one fault."""

from stereolint.detect.video.pops import is_whole, same_place
from stereolint.detect.video.tracks import Episode

BRIDGE_FRAMES = 45
"""How long a fault may go unseen, while nothing shows that it ended, and still be the same one."""
FLICKER_FRAMES = 3
"""A fault that plainly ends and comes back this soon is one fault that flickers."""
STAYS_FRAMES = 20
"""An episode this long needs no pop."""


def merge(episodes: list[Episode]) -> list[Episode]:
    faults: list[Episode] = []
    recent: list[Episode] = []
    for episode in sorted(_without_hangers_on(episodes), key=lambda episode: (episode.first, -episode.last)):
        recent = [fault for fault in recent if episode.first - fault.last <= BRIDGE_FRAMES]
        fault = next((fault for fault in recent if _continues(fault, episode) or _is_part(episode, fault)), None)
        if fault is None:
            faults.append(episode)
            recent.append(episode)
            continue
        fault.best = max(fault.best, episode.best, key=lambda sighting: sighting.rank)
        if episode.last > fault.last:
            fault.last, fault.pops_out, fault.last_cells = episode.last, episode.pops_out, episode.last_cells
    return faults


def _without_hangers_on(episodes: list[Episode]) -> list[Episode]:
    """A brief false alarm can pass on the strength of one pop, when that is the edge of a real fault beside it."""
    spans = [(one.first, one.last) for one in episodes if one.pops_in and one.pops_out]
    edges = {at for first, last in spans for at in (first, last + 1)}

    def hangs_on(episode: Episode) -> bool:
        if episode.pops_in == episode.pops_out or episode.last - episode.first >= STAYS_FRAMES:
            return False
        edge = episode.first if episode.pops_in else episode.last + 1
        inside = any(first <= episode.first and episode.last <= last for first, last in spans)
        return not inside and bool(edges & {edge - 1, edge, edge + 1})

    return [episode for episode in episodes if not hangs_on(episode)]


def _continues(fault: Episode, episode: Episode) -> bool:
    gap = episode.first - fault.last - 1
    if gap > FLICKER_FRAMES and (fault.pops_out or episode.pops_in):
        return False
    return same_place(fault.last_cells, episode.first_cells, gap + 1)


def _is_part(episode: Episode, fault: Episode) -> bool:
    """One cause can show at several places. They then come and go together, or within a fault of the whole eye."""
    if episode.first > fault.last:
        return False
    come_together = episode.first - fault.first <= 1 and (fault.pops_in or episode.pops_in)
    go_together = abs(episode.last - fault.last) <= 1 and fault.pops_out and episode.pops_out
    takes_in = is_whole(fault.best.cells) or (fault.pops_in and fault.pops_out and not episode.pops_in)
    return come_together or go_together or (takes_in and episode.last <= fault.last + 1)

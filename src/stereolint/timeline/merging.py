"""From tracks to faults: joining the tracks of one fault, and dropping those that time speaks against."""

from bisect import bisect_right

from stereolint.timeline.tracks import Track, same_place

BRIDGE_FRAMES = 30
"""How long a fault may go unseen, while nothing shows that it ended, and still be the same one."""
FLICKER_FRAMES = 3
"""A fault that plainly ends and comes back this soon is one fault that flickers."""
SURE_CONFIDENCE = 0.9
SURE_FRAMES = 10
"""Without a sudden start or end, a track counts if it is seen that surely for this long, or throughout its shot."""


def merge(tracks: list[Track], shot_starts: list[int]) -> list[Track]:
    """The faults. `shot_starts` holds the first frame of each shot, and then the number of frames."""
    faults: list[Track] = []
    recent: list[Track] = []
    for track in sorted(tracks, key=lambda track: (track.first, -track.last)):
        recent = [fault for fault in recent if track.first - fault.last <= BRIDGE_FRAMES]
        if owner := next((fault for fault in recent if _continues(fault, track) or _is_part(track, fault)), None):
            owner.take(track)
        else:
            faults.append(track)
            recent.append(track)
    return [fault for fault in faults if _is_borne_out(fault, shot_starts)]


def _continues(fault: Track, track: Track) -> bool:
    gap = track.first - fault.last - 1
    if gap > FLICKER_FRAMES and (fault.pops_out or track.pops_in):
        return False
    return same_place(fault.last_cells, track.first_cells, max(gap, 0) + 1)


def _is_part(track: Track, fault: Track) -> bool:
    """One cause can show at several places. They then come and go together, or within a fault of the whole eye."""
    if track.first > fault.last + 1:
        return False
    together = abs(track.first - fault.first) <= 1 and (fault.pops_in or track.pops_in)
    together |= abs(track.last - fault.last) <= 1 and fault.pops_out and track.pops_out
    within = track.last <= fault.last + 1 and (
        fault.is_whole or (fault.pops_in and fault.pops_out and not track.pops_in)
    )
    return together or within


def _is_borne_out(track: Track, shot_starts: list[int]) -> bool:
    """A false alarm drifts in and out as the view moves. A bug switches on or off in one eye, or stays."""
    if track.pops_in or track.pops_out:
        return True
    shot = bisect_right(shot_starts, track.best_frame)
    throughout = track.sightings >= 0.8 * (shot_starts[shot] - shot_starts[shot - 1])
    return throughout or (track.sightings >= SURE_FRAMES and track.confidence_sum >= SURE_CONFIDENCE * track.sightings)

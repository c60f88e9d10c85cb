"""Jolts: the frames at which the whole view pops. They show faults that no single frame does, such as a small turn."""

from typing import NamedTuple

import numpy as np

from stereolint.detect.video.blinks import LONGEST_FRAMES
from stereolint.detect.video.moments import Moment
from stereolint.detect.video.pops import NOTABLE, Changes
from stereolint.geometry.motion import Motion, drift_px

JUMP_PX = 0.5
"""How far the eyes must jump against each other, in thumbnail pixels, beyond what a jerk of the head would do."""
SHARPENING = 0.12
"""By what share one eye's detail must change against the other's. Compression changes it by a few hundredths."""
GROSS_SHARE = 0.15
"""Two pops over this much of one eye belong together, whether or not that eye jumps."""
EXCHANGED = 0.5
"""The eyes are exchanged if each is this much nearer to the other's last picture than to its own."""


class Jolt(NamedTuple):
    frame: int
    side: int | None
    """The eye that pops, or None for both."""
    is_gross: bool
    jump_px: complex
    """Of the left eye against the right, as x + iy. It is 0 if there is no plain jump."""
    sharpening: float
    """Of the left eye against the right, as in `motion.Change`. It is 0 if there is no plain change."""
    exchanges: bool
    """Whether each eye goes on from the other's picture."""

    def is_undone_by(self, later: "Jolt") -> bool:
        is_reversed = _cancel(self.jump_px, later.jump_px) or _cancel(self.sharpening, later.sharpening)
        return self.side == later.side and (is_reversed or (self.exchanges and later.exchanges))


def jolt_of(moment: Moment) -> Jolt | None:
    motions, changes, pops = moment.motions, moment.changes, moment.pops
    if not (motions and changes and pops) or max(*pops.whole_eyes, pops.both_eyes) < NOTABLE:
        return None
    index, strongest = moment.frame.index, max(pops.whole_eyes)
    if strongest >= NOTABLE:
        side, sharpening = pops.whole_eyes.index(strongest), changes[0].sharpening - changes[1].sharpening
        sharpening = sharpening if abs(sharpening) > SHARPENING else 0
        is_gross = bool((pops.inner[side] >= NOTABLE).mean() >= GROSS_SHARE)
        return Jolt(index, side, is_gross, _jump_px(motions, changes), sharpening, False)
    is_cut = all(motion.is_cut for motion in motions)
    return Jolt(index, None, False, 0 if is_cut else _jump_px(motions, changes), 0, _exchanges(*motions))


def undone(jolts: list[Jolt]) -> list[tuple[Jolt, Jolt]]:
    """Each jolt with the one that undoes it."""
    found: list[tuple[Jolt, Jolt]] = []
    for at, start in enumerate(jolts):
        if found and start.frame <= found[-1][1].frame:
            continue
        soon = [jolt for jolt in jolts[at + 1 : at + 1 + LONGEST_FRAMES] if jolt.frame - start.frame <= LONGEST_FRAMES]
        surer = [jolt for jolt in soon if start.is_undone_by(jolt)]
        if ends := surer or [jolt for jolt in soon if start.is_gross and jolt.is_gross and start.side == jolt.side]:
            found.append((start, ends[0]))
    return found


def _cancel(first: complex, second: complex) -> bool:
    return abs(first + second) < 0.5 * max(abs(first), abs(second))


def _jump_px(motions: tuple[Motion, Motion], changes: Changes) -> complex:
    steady = np.array([drift_px(change.flow_cells) for change in changes])
    jumps = np.array([motion.drift_px for motion in motions]) - steady
    # A jerk of the head moves both eyes, one somewhat more. A dropped frame lengthens the step that each was taking.
    by_chance = abs(jumps.sum()) / 3 + abs(steady[0] - steady[1])
    against = complex(jumps[0] - jumps[1])
    return against if abs(against) > JUMP_PX + by_chance else 0


def _exchanges(left: Motion, right: Motion) -> bool:
    crossed = Motion(right.before, left.after), Motion(left.before, right.after)
    return all(_step(motion) < EXCHANGED * _step(own) for motion, own in zip(crossed, (left, right), strict=True))


def _step(motion: Motion) -> float:
    """How far one picture is from the other, with a pixel of motion counting as a level of change."""
    return motion.travel_px + float(motion.change().levels.mean())

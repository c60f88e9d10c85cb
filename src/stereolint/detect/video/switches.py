"""Findings for the blinks and jolts that no finding of the method, and no lag, accounts for."""

from dataclasses import dataclass, replace

from stereolint.core.boxes import EYES
from stereolint.core.categories import UNCLASSIFIED
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.core.text import counted
from stereolint.detect.look import place_in_eye
from stereolint.detect.video.blinks import Blink
from stereolint.detect.video.jolts import Jolt, undone
from stereolint.detect.video.merging import FLICKER_FRAMES
from stereolint.detect.video.places import WHOLE_EYES, Cells, boxes_of, same_place

CONFIDENCE = 0.8


@dataclass
class Switch:
    """Frames in which something was switched on."""

    first: int
    last: int
    side: int | None
    cells: Cells
    finding: Finding


def unexplained(blinks: list[Blink], jolts: list[Jolt], explained: list[range], pair: StereoPair) -> list[Switch]:
    """`explained` holds the frames whose pops are accounted for. `pair` says where the eyes are."""
    found: list[Switch] = []

    def is_new(*pops: int) -> bool:
        is_known = any(at in span for at in pops for span in explained)
        return not (is_known or any(one.first <= at <= one.last + 1 for at in pops for one in found))

    for start, end in undone([jolt for jolt in jolts if is_new(jolt.frame)]):
        finding = _of_jolts(start, end, pair)
        found.append(Switch(start.frame, end.frame - 1, start.side, WHOLE_EYES, finding))
    for blink in sorted(blinks, key=lambda blink: -blink.fit):
        if is_new(blink.first, blink.last + 1):
            found.append(Switch(blink.first, blink.last, blink.side, blink.cells, _of_blink(blink, pair)))
    return _with_flicker_joined(found)


def _of_jolts(start: Jolt, end: Jolt, pair: StereoPair) -> Finding:
    length, category = counted(end.frame - start.frame, "frame"), UNCLASSIFIED
    if start.exchanges or end.exchanges:
        category, message = "swapped_eyes", f"The eyes exchange their pictures, and change back {length} later."
    elif start.side is None:
        message = f"The eyes jump against each other, and back {length} later."
    else:
        message = f"The {EYES[start.side]} eye alone changes abruptly, and again {length} later."
    return Finding(category, CONFIDENCE, boxes_of(WHOLE_EYES, pair), message)


def _of_blink(blink: Blink, pair: StereoPair) -> Finding:
    if blink.finding:
        return replace(blink.finding, confidence=CONFIDENCE)
    length = counted(blink.last + 1 - blink.first, "frame")
    message = f"A place changes abruptly in the {EYES[blink.side]} eye alone, and changes back {length} later."
    finding = Finding(UNCLASSIFIED, CONFIDENCE, boxes_of(blink.cells, pair), message)
    return replace(finding, place=place_in_eye(pair, finding, "left"))


def _with_flicker_joined(switches: list[Switch]) -> list[Switch]:
    joined: list[Switch] = []
    for switch in sorted(switches, key=lambda switch: switch.first):
        last = joined[-1] if joined else None
        gap = switch.first - last.last - 1 if last else 0
        if last and gap <= FLICKER_FRAMES and last.side == switch.side and same_place(last.cells, switch.cells, gap):
            last.last, last.cells = max(last.last, switch.last), switch.cells
        else:
            joined.append(switch)
    return joined

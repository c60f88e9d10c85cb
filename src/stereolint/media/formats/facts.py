"""What a file says about itself, in a form that can be compared.

A writer carries over what it can. Then its output is read back, and the input's facts that the output lacks are named.
So a loss is reported whether or not the writer foresaw it.
"""

from collections.abc import Hashable, Iterable
from itertools import groupby
from typing import NamedTuple

from stereolint.media.formats.colour_codes import UNSPECIFIED

MAX_NAMED_PARTS = 8
"""Of one subject's missing parts, this many are named and the rest counted."""


class Fact(NamedTuple):
    subject: str
    """Words that can follow "The output lacks", such as "the EXIF data"."""
    part: str = ""
    """Such as a tag's name."""
    value: Hashable = None
    """What must be the same in both files, where being present is not enough."""


PROFILE, ALPHA, STEREO_TAG = Fact("the colour profile"), Fact("the alpha channel"), Fact("the stereo tag")
HDR_NAMES = {b"mdcv": "mastering display", b"clli": "content light level", b"amve": "ambient light"}
Hdr = dict[bytes, bytes]
"""HDR metadata by the names in `HDR_NAMES`: each the body of that box, which is also the payload of its SEI message."""
HDR_COLOUR_STEPS, HDR_LIGHT_STEPS = 50_000, 10_000
"""Those bodies count a chromaticity of 1, and a luminance of 1 cd/m², in so many steps."""


def hdr_facts(hdr: Hdr) -> set[Fact]:
    return {Fact("the HDR metadata", HDR_NAMES[kind], body) for kind, body in hdr.items()}


def colour_facts(primaries: int, transfer: int) -> set[Fact]:
    """For the codes of ITU-T H.273."""
    codes = {"primaries": primaries, "transfer": transfer}
    return {Fact("the colour tags", name, code) for name, code in codes.items() if code != UNSPECIFIED}


def lost_depth(before_bits: int, after_bits: int) -> set[Fact]:
    return {Fact("the bit depth", f"{before_bits} bits became {after_bits}")} if after_bits < before_bits else set()


def lost_shift(player_shift: float) -> set[Fact]:
    """For a file that has no place for Apple's adjustment."""
    return {Fact("Apple's disparity adjustment", f"{-player_shift:+.1%}")} if player_shift else set()


def in_words(facts: Iterable[Fact]) -> list[str]:
    """One phrase for each subject, with its parts in brackets."""
    phrases = []
    for subject, group in groupby(sorted({fact[:2] for fact in facts}), lambda fact: fact[0]):
        parts = [part for _, part in group if part]
        if len(parts) > MAX_NAMED_PARTS:
            parts[MAX_NAMED_PARTS:] = [f"and {len(parts) - MAX_NAMED_PARTS} more"]
        phrases.append(f"{subject} ({', '.join(parts)})" if parts else subject)
    return phrases

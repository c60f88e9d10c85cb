"""The record of the rig and pose that `capture` stores inside a picture: JSON in a PNG text chunk."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from stereolint.core.captured import Captured
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.media.layouts import parse_layout

RIG_KEY = "stereolint"
VERSION = 1
REPLAY_FOLDER = "replayed"


@dataclass(frozen=True)
class CaptureRecord:
    """What a picture says of itself."""

    layout: str
    fills: bool
    """Whether the two eyes fill the picture exactly, so that they need not be looked for."""
    headset: Headset | None
    notes: dict[str, Any]

    def to_text(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)})

    @classmethod
    def from_text(cls, text: str) -> "CaptureRecord":
        try:
            stored = json.loads(text)
            if stored["version"] != VERSION:
                raise InputError(f"the stored rig has version {stored['version']}, and this stereolint reads {VERSION}")
            headset = Headset(**stored["headset"]) if stored["headset"] else None
            if headset and not _is_sound(headset):
                raise ValueError("its frustum is empty")
            parse_layout(stored["layout"])
            return cls(stored["layout"], bool(stored["fills"]), headset, dict(stored["notes"]))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError) as error:
            raise InputError(f"the rig stored in the picture is damaged: {error}") from error


def captured_from(notes: dict[str, Any], picture: str) -> Captured | None:
    """What a picture's notes add to its result, if it is from a driven app."""
    if not isinstance(notes.get("pose"), dict):
        return None
    if not isinstance(notes.get("arguments"), list):  # Release 0.2.0 did not say which app it was.
        return Captured(notes["pose"])
    options = ["-o", REPLAY_FOLDER, "--overwrite", "--check", "--replay", picture]
    command = ["stereolint", "capture", notes.get("source"), *options, *notes["arguments"]]
    return Captured(notes["pose"], app=str(notes.get("app")), replay=[str(word) for word in command])


def _is_sound(headset: Headset) -> bool:
    sizes = headset.right - headset.left, headset.top - headset.bottom, headset.ipd_m, headset.focus_m
    return all(0 < size < math.inf for size in sizes) and abs(headset.cant_deg) < 90

"""The record of the rig and pose that `capture` stores inside a picture: JSON in a PNG text chunk."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np

from stereolint.displays import Headset
from stereolint.errors import InputError
from stereolint.files import PathLike
from stereolint.media.containers import RIG_KEY
from stereolint.media.writing import save_picture

VERSION = 1


def save_capture(
    path: PathLike, rgb: np.ndarray, *, layout: str = "sbs", display: Headset | None = None, **notes: Any
) -> None:
    """Write a PNG that the two eyes fill exactly, with its layout, its headset and any notes that JSON can hold."""
    record = {"version": VERSION, "layout": layout, "headset": display and asdict(display), "notes": notes}
    save_picture(path, rgb, text={RIG_KEY: json.dumps(record)})


def parse_rig(text: str) -> tuple[str, Headset | None, dict[str, Any]]:
    """The layout, the headset and the notes of a record."""
    try:
        record = json.loads(text)
        if record["version"] != VERSION:
            raise InputError(f"the stored rig has version {record['version']}, and this stereolint reads {VERSION}")
        headset = Headset(**record["headset"]) if record["headset"] else None
        if headset and not _is_sound(headset):
            raise ValueError("its frustum is empty")
        return str(record["layout"]), headset, dict(record["notes"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"the rig stored in the picture is damaged: {error}") from error


def _is_sound(headset: Headset) -> bool:
    sizes = headset.right - headset.left, headset.top - headset.bottom, headset.ipd_m, headset.focus_m
    return all(0 < size < math.inf for size in sizes) and abs(headset.cant_deg) < 90

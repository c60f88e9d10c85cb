"""Paths: text such as /user/hand/left, which the app handles as a number."""

import ctypes
import re

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import u64
from stereolint.capture.openxr.runtime.calls import Listing, Output, entry_point
from stereolint.capture.openxr.runtime.objects import Instance, require


def is_path_part(text: str) -> bool:
    """Whether text may stand between two slashes of a path."""
    return bool(re.fullmatch(r"[a-z0-9_.-]+", text) and text.strip("."))


@entry_point()
def xrStringToPath(instance: Instance, text: str, path: Output) -> None:
    is_well_formed = text.startswith("/") and all(map(is_path_part, text[1:].split("/")))
    require(is_well_formed and len(text) < xr.MAX_PATH_LENGTH, xr.Result.ERROR_PATH_FORMAT_INVALID)
    path.set(ctypes.c_uint64(instance.path(text)))


@entry_point()
def xrPathToString(instance: Instance, path: u64, text: Listing) -> None:
    text.fill_text(instance.text_of(path))

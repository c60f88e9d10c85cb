"""Linear light as a picture, and back.

The curve is the same for every picture. An exposure that followed the contents would even out a real difference
between two eyes that come in two files.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stereolint.core.pair import Picture
from stereolint.media.pictures import from_array

KNEE = 0.75
"""Up to this, light is shown as sRGB has it. Above it, highlights roll off so slowly that none is clipped.

A lower knee gives highlights more contrast, and makes white (1.0, shown as level 238) darker.
"""
_BRIGHTEST = float(np.finfo(np.float16).max)
_WHITE = 65535


@dataclass(frozen=True, eq=False)
class LinearPicture(Picture):
    """A picture that shows linear light through our curve."""

    attributes: dict[str, Any] = field(default_factory=dict)
    """Those of an EXR file."""


def shown(light: np.ndarray, **fields: Any) -> LinearPicture:
    """A picture of RGB or RGBA floats. Whatever is negative or not a number is black, as on a display."""
    light = light.astype(np.float32)
    if not (light.min() >= 0 and light.max() <= _BRIGHTEST):
        light = np.nan_to_num(light).clip(0, _BRIGHTEST)
        fields["unread"] = (*fields.get("unread", ()), "the values that are negative, not numbers or out of range")
    rgb = light[..., :3]
    stops = np.log1p(np.maximum(rgb - KNEE, 0) / (1 - KNEE))
    rgb = np.minimum(rgb, KNEE) + (1 - KNEE) * stops / (1 + stops)
    light[..., :3] = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return LinearPicture(**vars(from_array(np.rint(light.clip(0, 1) * _WHITE).astype(np.uint16))) | fields)


def light_of(pixels: np.ndarray, *, rolled_off: bool) -> np.ndarray:
    """The linear light of sRGB pixels, or of those that `shown` has `rolled_off`. Alpha is only scaled."""
    white = np.iinfo(pixels.dtype).max
    levels = np.linspace(0, 1, white + 1)
    table = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    if rolled_off:
        share = np.maximum(table - KNEE, 0) / (1 - KNEE)
        with np.errstate(divide="ignore", over="ignore"):
            table = np.minimum(table, KNEE) + (1 - KNEE) * np.expm1(share / np.maximum(1 - share, 0))
    light = table.clip(0, _BRIGHTEST).astype(np.float16)[pixels]
    light[..., 3:] = pixels[..., 3:] / white
    return light

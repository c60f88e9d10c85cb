"""The formats in which an app may draw, and how their bytes become colour or depth."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np


def to_srgb(light: np.ndarray) -> np.ndarray:
    """Linear light, from 0 to 1, as 8-bit sRGB."""
    light = np.clip(np.nan_to_num(light), 0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded).astype(np.uint8)


def to_light(levels: np.ndarray) -> np.ndarray:
    """The inverse of `to_srgb`."""
    encoded = levels.astype(np.float32) / 255
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


@dataclass(frozen=True)
class PixelFormat:
    size: int
    """Bytes a pixel, as they are read back."""
    decode: Callable[[np.ndarray], np.ndarray]
    """From bytes, (height, width, size), to sRGB with linear alpha, (height, width, 4), or depth from 0 to 1."""
    is_depth: bool = False


def _linear_8(raw: np.ndarray) -> np.ndarray:
    """OpenXR takes every format that is not marked as sRGB to hold linear light."""
    table = np.dstack([to_srgb(np.arange(256) / 255)] * 3 + [np.arange(256, dtype=np.uint8)])
    return cv2.LUT(raw, table)


def _swap_red_and_blue(raw: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(raw, cv2.COLOR_BGRA2RGBA)


def _linear_10(raw: np.ndarray) -> np.ndarray:
    packed, table = raw.view(np.uint32)[..., 0], to_srgb(np.arange(1024) / 1023)
    colours = [table.take(packed >> shift & 1023) for shift in (0, 10, 20)]
    return cv2.merge([*colours, (packed >> 30).astype(np.uint8) * 85])


@cache
def _half_float_tables() -> tuple[np.ndarray, np.ndarray]:
    """The colour and the alpha that each of the 65,536 half floats stands for."""
    values = np.nan_to_num(np.arange(2**16, dtype=np.uint16).view(np.float16)).astype(np.float32)
    return to_srgb(values), np.rint(255 * np.clip(values, 0, 1)).astype(np.uint8)


def _half_float(raw: np.ndarray) -> np.ndarray:
    bits, (colour, alpha) = raw.view(np.uint16), _half_float_tables()
    rgba = colour.take(bits)
    rgba[..., 3] = alpha.take(bits[..., 3])
    return rgba


def _depth_float(raw: np.ndarray) -> np.ndarray:
    return raw.view(np.float32)[..., 0]


def _depth_24(raw: np.ndarray) -> np.ndarray:
    return (raw.view(np.uint32)[..., 0] & 0xFFFFFF).astype(np.float32) / 0xFFFFFF


def _depth_16(raw: np.ndarray) -> np.ndarray:
    return raw.view(np.uint16)[..., 0].astype(np.float32) / 0xFFFF


RGBA_SRGB = PixelFormat(4, lambda raw: raw)
BGRA_SRGB = PixelFormat(4, _swap_red_and_blue)
RGBA_LINEAR = PixelFormat(4, _linear_8)
BGRA_LINEAR = PixelFormat(4, lambda raw: _linear_8(_swap_red_and_blue(raw)))
RGBA_10_BIT = PixelFormat(4, _linear_10)
RGBA_HALF_FLOAT = PixelFormat(8, _half_float)
DEPTH_FLOAT = PixelFormat(4, _depth_float, is_depth=True)
DEPTH_FLOAT_PADDED = PixelFormat(8, _depth_float, is_depth=True)
DEPTH_24 = PixelFormat(4, _depth_24, is_depth=True)
DEPTH_16 = PixelFormat(2, _depth_16, is_depth=True)

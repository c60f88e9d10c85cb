"""Pairs back into picture files."""

from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from stereolint.files import PathLike, atomic

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_ENCODINGS: dict[str, dict[str, Any]] = {
    **dict.fromkeys((".png", ".pns"), {"format": "PNG", "compress_level": 3}),
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".jps"), _JPEG),
}


def save_picture(path: PathLike, rgb: np.ndarray, *, text: dict[str, str] | None = None, **options: Any) -> None:
    """Write an RGB or grey array in the format that the suffix names."""
    info = PngImagePlugin.PngInfo()
    for key, value in (text or {}).items():
        info.add_text(key, value)
    with atomic(path) as scratch:
        Image.fromarray(rgb).save(scratch, pnginfo=info, **{**_ENCODINGS.get(scratch.suffix.lower(), {}), **options})

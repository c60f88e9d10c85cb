"""Picture files that hold a run of frames: animated PNG, WebP and AVIF, and TIFF with several pages."""

import warnings
from pathlib import Path
from typing import Any

_SUFFIXES = frozenset({".png", ".apng", ".pns", ".webp", ".avif", ".tif", ".tiff"})
_FORMATS = ("PNG", "WEBP", "AVIF", "TIFF")
_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101


def is_animation(path: Path) -> bool:
    """Whether a picture file holds several frames. One that cannot be opened does not, and is refused when read."""
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return False
    from PIL import Image  # not at the top, since the command line imports this module before it needs any picture

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            return len(frame_numbers(image)) > 1
    except Exception:  # on damaged data, Pillow's plugins raise nearly anything
        return False


def frame_numbers(image: Any) -> list[int]:
    """The frames of a PIL image, without a TIFF's thumbnails and masks, or a PNG's still for older viewers."""
    if image.format not in _FORMATS or not image.is_animated:
        return [0]
    if image.format != "TIFF":
        return list(range(bool(image.info.get("default_image")), image.n_frames))
    current, pages = image.tell(), []
    for number in range(image.n_frames):
        image.seek(number)
        if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
            pages.append(number)
    image.seek(current)
    return pages

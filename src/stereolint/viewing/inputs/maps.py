"""Maps that users bring in place of ours, and the disparity files that they take away."""

import os
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike, atomic

MapLike = PathLike | np.ndarray


def read_saliency(source: MapLike, size: tuple[int, int]) -> np.ndarray:
    """A map of any size and range, as 0 to 1 at the left eye's size."""
    values = _read(source, "saliency")
    if not np.isfinite(values).all() or values.min() < 0:
        raise UsageError("a saliency map must hold only finite values of 0 or more")
    return cv2.resize(values / max(values.max(), 1e-9), size, interpolation=cv2.INTER_AREA).clip(0, 1)


def read_disparity(source: MapLike, size: tuple[int, int]) -> np.ndarray:
    """A map as `write_disparity` writes it, in which unknown places may be NaN or infinite."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() != ".npy":
        raise UsageError("a disparity map must be a .npy file, since a picture does not say its scale or sign")
    values = _read(source, "disparity")
    if values.shape != size[::-1]:
        raise UsageError(f"the disparity map is {values.shape[1]}x{len(values)}, and the left eye {size[0]}x{size[1]}")
    known = values[np.isfinite(values)]
    if not known.size or np.abs(known).max() > size[0]:
        raise UsageError("a disparity map must hold pixels, none more than the eye is wide")
    return values


def write_disparity(path: PathLike, disparity: np.ndarray) -> None:
    with atomic(path) as scratch:
        np.save(scratch, disparity.astype(np.float32))


def _read(source: MapLike, kind: str) -> np.ndarray:
    try:
        values = source if isinstance(source, np.ndarray) else _load(Path(source))
        if values.ndim != 2 or not values.size:
            raise ValueError(f"its shape is {values.shape}, not (height, width)")
        return np.array(values, np.float32)
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise UsageError(f"cannot read the {kind} map: {error}") from error


def _load(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return np.load(path, mmap_mode="r")  # mapped, so that a header cannot claim more memory than the file holds
    with Image.open(path) as image:
        return np.asarray(image.convert("F"))

"""Moving a picture between cameras that see from one point."""

import cv2
import numpy as np

from stereolint.geometry.working_size import resize

_SAME_HOMOGRAPHY = 1e-6


def shift(right_px: float) -> np.ndarray:
    """A homography that moves things sideways."""
    return np.array([[1.0, 0, right_px], [0, 1, 0], [0, 0, 1]])


def rescaled(homography: np.ndarray, scale: float) -> np.ndarray:
    """The same homography, between pictures that are `scale` times as large."""
    scaling = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
    return scaling @ homography @ np.linalg.inv(scaling)


def reduced(picture: np.ndarray, scale: float) -> np.ndarray:
    """A picture at a smaller scale. It may lose its last row, since OpenCV is far quicker at a whole factor."""
    width, height = round(picture.shape[1] * scale), int(picture.shape[0] * scale)
    return resize(picture[: round(height / scale)], (width, height))


def pulled(picture: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """A picture whose every pixel is fetched from where the homography takes it. Black where that is outside."""
    by_px, width = round(homography[0, 2]), picture.shape[1]
    if np.abs(homography - shift(by_px)).max() > _SAME_HOMOGRAPHY or abs(by_px) >= width:
        return _warped(picture, homography)
    moved = np.zeros(picture.shape, picture.dtype)
    moved[:, max(-by_px, 0) : width - max(by_px, 0)] = picture[:, max(by_px, 0) : width - max(-by_px, 0)]
    return moved


def _warped(picture: np.ndarray, homography: np.ndarray) -> np.ndarray:
    if picture.dtype == bool:
        return _warped(picture * np.uint8(255), homography) > 127
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, homography, picture.shape[1::-1], flags=flags)

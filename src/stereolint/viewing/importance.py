"""What draws the eye, and disparity weighted by it, as the VCA-RL paper defines them.

All maps are float32 and have the picture's height and width.
"""

import math

import cv2
import numpy as np

from stereolint.geometry.quantiles import quantiles

_SALIENCY_PIXELS = 96 * 96
# sRGB to CIE XYZ over its white, and from the cube roots of that to L*a*b*, as OpenCV documents them.
_TONES = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_TONES > 0.04045, ((_TONES + 0.055) / 1.055) ** 2.4, _TONES / 12.92)
_TO_XYZ = np.array([[0.433953, 0.376219, 0.189828], [0.212671, 0.715160, 0.072169], [0.017758, 0.109477, 0.872766]])
_TO_LAB = np.array([[0.0, 116, 0, -16], [500, -500, 0, 0], [0, 200, -200, 0]])


def saliency(image: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """S_I, from 0 to 1: colour that stands out from its surroundings, and detail, favouring the middle."""
    height, width = image.shape[:2]
    zoom = math.sqrt(_SALIENCY_PIXELS / (width * height))
    size = max(8, round(width * zoom)), max(8, round(height * zoom))
    lab = cv2.split(_lab(cv2.resize(image, size, interpolation=cv2.INTER_AREA)))
    shown = np.ones(size[::-1], np.float32)
    if valid is not None:
        shown = cv2.erode(cv2.resize(valid.astype(np.float32), size, interpolation=cv2.INTER_AREA), np.ones((3, 3)))

    def unlike_surroundings(sigma: float) -> np.ndarray:
        """Its blur takes nothing from a mask, whose edge would otherwise be the most striking thing in view."""
        weight = cv2.GaussianBlur(shown, (0, 0), sigma) + 1e-4
        differences = (channel - cv2.GaussianBlur(channel * shown, (0, 0), sigma) / weight for channel in lab)
        return np.sqrt(sum(difference**2 for difference in differences))

    contrast = sum(map(unlike_surroundings, (1.5, 4, 12)))
    y, x = np.ogrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    striking = cv2.GaussianBlur(contrast * shown, (0, 0), 2) * (0.4 + 0.6 * np.exp(-(x * x + y * y)))
    scaled = (striking / (quantiles(striking, 0.99) + 1e-3)).clip(0, 1).astype(np.float32)
    return cv2.resize(scaled, (width, height))


def _lab(image: np.ndarray) -> np.ndarray:
    """OpenCV's own conversion first builds tables, for longer than the whole score takes."""
    xyz = cv2.transform(cv2.LUT(image, _LINEAR), _TO_XYZ)
    return cv2.transform(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), _TO_LAB)


def nearness(disparity: np.ndarray) -> np.ndarray:
    """S_D: 0 at the farthest and 1 at the nearest disparity, less the half percent that may be mismatches."""
    far, near = quantiles(disparity.ravel()[:: 1 + disparity.size // 20_000], (0.005, 0.995))
    return ((disparity - far) / max(near - far, 1e-6)).clip(0, 1).astype(np.float32)


def importance(image_saliency: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """S_P = 0.5 S_I + 0.5 S_D."""
    return 0.5 * image_saliency + 0.5 * nearness(disparity)


def gradient(disparity: np.ndarray) -> np.ndarray:
    """|ΔD|: the change of disparity from one pixel to the next."""
    return cv2.magnitude(*np.gradient(disparity))


def pad(importance_map: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The perception-weighted absolute disparity, S_P |D|. For a headset, take the frustum offset out first."""
    return importance_map * np.abs(disparity)


def padd(importance_map: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """The perception-weighted differential disparity, S_P |ΔD|."""
    return importance_map * gradient(disparity)

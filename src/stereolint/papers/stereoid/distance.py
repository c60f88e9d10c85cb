"""How far a painted right eye is from the real one (equations 7 to 10)."""

from typing import NamedTuple

import numpy as np
from skimage.metrics import structural_similarity

from stereolint.papers.stereoid.presets import EQUAL, Weights


class Distance(NamedTuple):
    """Means and not sums, as in the paper's Table 2: the sums of equations 7 and 8 would drown SSIM."""

    l1: float
    l2: float
    ssim: float

    def total(self, weights: Weights = EQUAL) -> float:
        """Equation 10."""
        return max(0.0, float(np.dot(weights, (self.l1, self.l2, 1 - self.ssim))))


def score(distance: float, threshold: float) -> float:
    """From 0 to 1, rising with the distance, and one half at the threshold."""
    return distance / max(distance + threshold, 1e-9)


def compare(painted: np.ndarray, real: np.ndarray) -> tuple[Distance, np.ndarray]:
    """The distance between two RGB pictures from 0 to 1, and a map of where it arises."""
    error = np.abs(painted - real)
    ssim, local = structural_similarity(
        painted, real, data_range=1, channel_axis=2, gaussian_weights=True, use_sample_covariance=False, full=True
    )
    distance = Distance(float(error.mean()), float(np.sqrt(np.square(error).mean())), float(ssim))
    return distance, (2 * error + 1 - local).mean(axis=2).astype(np.float32)

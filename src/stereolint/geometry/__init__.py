"""Valid area, alignment, disparity, occlusion and warping."""

from stereolint.geometry.analysis import Geometry as analyse

__all__ = ["analyse"]

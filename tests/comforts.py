"""Comfort scores made by hand, for testing what shows them."""

from stereolint.core.comfort import Comfort


def scored(score, *reasons):
    return Comfort(score, list(reasons), "tv", (0, 1), (0, 2.9), 0, 0, 0, 0, 0, False, 0.5, 0.1, 1)

"""Quick quantiles and medians."""

from typing import Any

import numpy as np


def quantiles(values: np.ndarray, levels: Any) -> Any:
    """Like `np.quantile` over all values, which is slower than sorting and first imports the masked arrays."""
    ordered, places = np.sort(values, axis=None), np.multiply(levels, values.size - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)


def median(values: np.ndarray) -> Any:
    """Like `np.median` along the first axis, for the same reasons. There must be some values."""
    ordered = np.sort(values, axis=0)
    return ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2

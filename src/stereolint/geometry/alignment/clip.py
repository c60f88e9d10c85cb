"""The alignment that a clip's lens and headset give to every frame."""

from collections.abc import Iterable

import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.model import Alignment, fit_alignment
from stereolint.geometry.alignment.search import MIN_MATCHES, Aligned
from stereolint.geometry.analysis import Geometry

EXPLAINED = 0.8
"""The share of a sample's own good matches that an alignment must put on one row, to hold for that sample too."""


def settle_alignment(samples: Iterable[StereoPair]) -> Alignment | None:
    """The alignment that most samples agree on, fitted to all their matches. None if it is level, or none shows one."""
    found = []
    for geometry in (Geometry(pair) for pair in samples if pair.projection is None and pair.right_shift is None):
        (alignment, (left, right)), good = geometry.aligned, geometry.aligned.on_row
        if good.sum() >= 2 * MIN_MATCHES:
            found.append((Aligned(alignment, (left[good], right[good])), geometry.valid))
    if not found:
        return None

    def backers(candidate: Alignment) -> list[Aligned]:
        return [sample for sample, _ in found if candidate.on_one_row(sample.matches).mean() > EXPLAINED]

    # A fault in one sample is outvoted, and of equals the plainer model wins.
    best, valid = max(found, key=lambda each: (len(backers(each[0].alignment)), each[0].alignment.is_identity))
    agreeing = backers(best.alignment)
    if all(sample.alignment.is_identity for sample in agreeing) or 2 * len(agreeing) <= len(found):
        return None
    left, right = (np.concatenate([sample.matches[side] for sample in agreeing]) for side in (0, 1))
    start = None if best.alignment.is_identity else best.alignment.terms
    return fit_alignment((left, right), best.alignment.aspect, valid, start)

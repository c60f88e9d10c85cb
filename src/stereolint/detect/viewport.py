"""One eye's picture is shifted sideways, which looks like a frustum offset but for the strip that it leaves undrawn."""

from collections.abc import Iterator

import numpy as np

from stereolint.detect.blank import near_colour
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.frame import CELLS
from stereolint.pair import EYES
from stereolint.result import Finding

STRIP_LIMIT = 0.04
"""A share of the eye's width. Narrower strips are left by dividers and window frames."""


def check(subject: Subject) -> Iterator[Finding]:
    cells = subject.geometry.cells
    for side in (0, 1):
        for edge, step in (("left", 1), ("right", -1)):
            eye = cells[side][:, ::step]
            colour = eye[CELLS[1] // 2, 1].astype(float)
            if not near_colour(eye[:, 1:3], colour).all():
                continue
            own, other = near_colour(eye, colour), near_colour(cells[1 - side], colour)
            width = _strip_width(own)
            # A mask or a letterbox shows in the other eye too, and a dark or plain scene has no straight edge.
            unshared = width - max(_strip_width(other), _strip_width(other[:, ::-1]))
            straight = width + 2 < CELLS[0] and own[:, width + 1].mean() < 0.6
            if unshared > 0 and straight and (colour.max() < 10 or not _is_flat_coloured(cells[1 - side])):
                share = unshared / CELLS[0]
                message = (
                    f"The {EYES[side]} eye is shifted sideways: {share:.0%} of it, at its {edge} edge, is not drawn."
                )
                yield subject.finding("view_misalignment", beyond(share, STRIP_LIMIT), message)


def _strip_width(of_colour: np.ndarray) -> int:
    return int(np.append(of_colour[:, 1:].mean(0) > 0.985, False).argmin()) + 1


def _is_flat_coloured(eye: np.ndarray) -> bool:
    """In a world of flat colours, the strip may be a near wall that only one eye sees."""
    green = eye[..., 1]
    return bool(((green[:, 2:] == green[:, :-2]) & (green[:, 2:] == green[:, 1:-1])).mean() > 0.4)

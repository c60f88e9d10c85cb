"""One eye's picture is shifted sideways, which looks like a frustum offset but for the strip that it leaves undrawn."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Finding
from stereolint.detect.checks.blank import near_colour
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.working_size import CELLS

STRIP_LIMIT = 0.04
"""A share of the eye's width. Narrower strips are left by dividers and window frames."""


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    cells = [cv2.resize(strip, CELLS) for strip in geometry.strips]
    hidden = [cv2.erode(area, np.ones((5, 5))) == 0 for area in geometry.straight_valid]
    # The right eye is mirrored here, so each eye's first column is its outer edge.
    for side in (0, 1):
        for edge, step in (("outer", 1), ("inner", -1)):
            eye, unseen = cells[side][:, ::step], hidden[side][:, ::step]
            first = min(int(unseen[CELLS[1] // 2].argmin()) + 1, CELLS[0] - 2)
            colour = eye[CELLS[1] // 2, first].astype(float)
            if not (near_colour(eye[:, first : first + 2], colour) | unseen[:, first : first + 2]).all():
                continue
            own, other = near_colour(eye, colour) | unseen, near_colour(cells[1 - side], colour) | hidden[1 - side]
            width = _strip_width(own)
            # A mask or a letterbox shows in the other eye too, and a dark or plain scene has no straight edge.
            share = (width - max(_strip_width(other), _strip_width(other[:, ::-1]))) / CELLS[0]
            past = width + (6 if geometry.masked else 1)  # a lens bends the edge
            straight = past < CELLS[0] and own[~unseen[:, past], past].sum() < 0.6 * (~unseen[:, past]).sum()
            if (
                share > 0
                and straight
                and (colour.max() < 10 or not _is_flat_coloured(cells[1 - side][~hidden[1 - side]]))
            ):
                message = (
                    f"The {EYES[side]} eye is shifted sideways: {share:.0%} of it, at its {edge} edge, is not drawn."
                )
                size = round(share if side else -share, 4)
                confidence = beyond(share, STRIP_LIMIT)
                yield subject.finding("view_misalignment", confidence, message, quantity="undrawn_share", size=size)


def _strip_width(of_colour: np.ndarray) -> int:
    return int(np.append(of_colour[:, 1:].mean(0) > 0.985, False).argmin()) + 1


def _is_flat_coloured(pixels: np.ndarray) -> bool:
    """In a world of flat colours, the strip may be a near wall that only one eye sees."""
    green = pixels[:, 1]
    return bool(((green[2:] == green[:-2]) & (green[2:] == green[1:-1])).sum() > 0.4 * len(green))

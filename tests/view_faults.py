"""Faults to plant in a pair, in the order in which a renderer causes them, and a way to accept what a run found."""

import cv2
import numpy as np
from eye_edits import graded, moved

from stereolint.triage.accepted import Accepted
from stereolint.triage.settings import Settings
from stereolint.triage.sightings import sightings_of

BLACK = cv2.BORDER_CONSTANT


def in_right(change):
    return lambda left, right: (left, np.ascontiguousarray(change(right)))


def patch(eye):
    height, width = eye.shape[:2]
    return cv2.circle(eye.copy(), (width * 11 // 20, height * 3 // 4), width // 18, (255, 0, 255), -1)


def vignette(eye):
    y, x = np.ogrid[-1 : 1 : eye.shape[0] * 1j, -1 : 1 : eye.shape[1] * 1j]
    return graded(eye, (1 - 0.35 * (x * x + y * y))[..., None])


def ghosts(left, right, share=0.25):
    return cv2.addWeighted(left, 1 - share, right, share, 0), cv2.addWeighted(right, 1 - share, left, share, 0)


def cut_short(eye):
    return eye * (np.arange(len(eye)) < 0.9 * len(eye))[:, None, None]


FAULTS = {
    "swapped": lambda left, right: (right, left),
    "mono": lambda left, right: (left, left),
    "patch": lambda left, right: (patch(left), right),
    "darker": in_right(lambda eye: graded(eye, 0.7)),
    "tinted": in_right(lambda eye: graded(eye, (1.15, 1, 0.7))),
    "blurred": in_right(lambda eye: cv2.GaussianBlur(eye, (0, 0), eye.shape[1] / 256)),
    "vignette": in_right(vignette),
    "wider": in_right(lambda eye: moved(eye, scale=(1.18, 1))),
    "taller": in_right(lambda eye: moved(eye, scale=(1, 1.1))),
    "rolled": in_right(lambda eye: moved(eye, clockwise_deg=4, border=BLACK)),
    "lower": in_right(lambda eye: moved(eye, down=0.025, border=BLACK)),
    "aside": in_right(lambda eye: moved(eye, right=0.12, border=BLACK)),
    "cut short": in_right(cut_short),
    "ghosts": ghosts,
    "upside down": in_right(lambda eye: eye[::-1]),
    "black": in_right(np.zeros_like),
}


def with_faults(eyes, *names):
    for name in sorted(names, key=list(FAULTS).index):
        eyes = FAULTS[name](*eyes)
    return eyes


def accepting(result, folder):
    """Settings under which all that this result found is accepted."""
    record = Accepted(folder / "accepted.json")
    for number, sighting in enumerate(sightings_of(result)):
        record = record.with_bugs({str(number): [sighting]}, None)
    record.save()
    return Settings(accepted=record.path)

"""A method with exactly known answers, for testing what surrounds the detector. Its eyes have no parallax."""

import cv2
import numpy as np

from stereolint.cli import main
from stereolint.core.boxes import EYES
from stereolint.core.judgement import Evidence, Judgement
from stereolint.core.result import Finding
from stereolint.media import save_picture
from stereolint.methods import METHODS, Entry
from stereolint.report.jsonfile import read_results

EYE_WIDTH, EYE_HEIGHT = 160, 120
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
CATEGORY_BY_CHANNEL = ("object_omission", "lighting_shadow", "view_misalignment")


def judge(pair, *, display, sensitivity, **_):
    """A finding for each patch of pure colour in the right eye: the colour names it, and a wider one is stronger."""
    differs = np.uint8(cv2.absdiff(pair.left, pair.right).max(axis=2) > 60)
    findings = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(differs)[2][1:].tolist():
        category = CATEGORY_BY_CHANNEL[pair.right[y + height // 2, x + width // 2].argmax()]
        boxes = {eye: pair.source_box(eye, (x, y, width, height)) for eye in EYES}
        findings.append(Finding(category, min(1, 0.5 + width / 100), boxes, f"A patch, on {display and display.name}."))
    findings.sort(key=lambda finding: -finding.confidence)
    return Judgement(
        findings[0].confidence if findings else 0.0,
        [finding for finding in findings if finding.confidence >= 1 - sensitivity],
        lambda: Evidence(pair.left, pair.right, (np.float32(differs), np.float32(differs))),
    )


def install(monkeypatch) -> None:
    """Make it the default method, in this process."""
    monkeypatch.setitem(METHODS["check"], "default", Entry(lambda: judge))


def screenshot(*patches) -> np.ndarray:
    """Side by side, with each (colour, box) painted into the right eye."""
    eye = cv2.resize(np.random.default_rng(0).integers(60, 180, (30, 40, 3), np.uint8), (EYE_WIDTH, EYE_HEIGHT))
    right = eye.copy()
    for colour, (x, y, width, height) in patches:
        right[y : y + height, x : x + width] = colour
    return np.hstack([eye, right])


def stereolint(*args) -> int:
    """The command's exit status."""
    try:
        main([str(arg) for arg in args])
    except SystemExit as stop:
        return stop.code


def checked(*patches, name="shots/a.png", options=()):
    """The command's result for a screenshot with these patches. It is also left in out.json."""
    save_picture(name, screenshot(*patches))
    status = stereolint("check", name, "--json", "out.json", *options)
    (result,) = read_results("out.json")
    assert status == {"ok": 0, "fault": 1, "error": 2}[result.verdict]
    return result

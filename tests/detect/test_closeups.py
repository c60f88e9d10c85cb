import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from stereolint import check
from stereolint.core.pair import StereoPair
from stereolint.detect.closeups.lettering import other_words
from stereolint.detect.closeups.stray_colour import stray_colours
from stereolint.geometry.analysis import Geometry

WALL_PX, PANEL_PX = 6, 16
"""Disparities in a picture 512 wide."""


def _wall(zoom):
    """A mottled wall that comes nearer toward the bottom."""
    rng = np.random.default_rng(0)
    mottle = sum(cv2.resize(rng.random((side, side, 1), np.float32), (640, 576)) for side in (12, 40, 160))
    texture = np.uint8(mottle[..., None] * (60, 52, 40))
    slope = np.array([[1, 8 / 576, WALL_PX], [0, 1, 0]])
    eyes = texture[:, :512], cv2.warpAffine(texture, slope, (512, 576), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    return [cv2.resize(eye, None, fx=zoom, fy=zoom) for eye in eyes]


def _labelled(left_words, right_words, *, size_px=16, zoom=1, right_width=1.0):
    eyes = _wall(zoom)
    for eye, words, x, stretch in zip(
        eyes, (left_words, right_words), (200, 200 - PANEL_PX), (1, right_width), strict=True
    ):
        panel = Image.new("RGB", (150 * zoom, 40 * zoom), (30, 30, 42))
        ImageDraw.Draw(panel).text((10 * zoom, 20 * zoom), words, "white", ImageFont.load_default(size_px), "lm")
        panel = panel.resize((round(panel.width * stretch), panel.height))
        eye[250 * zoom : 290 * zoom, x * zoom : x * zoom + panel.width] = panel
    return eyes


def _strongest(look, eyes):
    return max((sighting.excess for sighting in look(Geometry(StereoPair(*eyes)))), default=0)


@pytest.mark.parametrize(("size_px", "zoom"), [(14, 1), (20, 1), (24, 3)])
def test_other_words_are_one_finding_on_the_label(size_px, zoom):
    [finding] = check(*_labelled("Press to open", "Door is locked", size_px=size_px, zoom=zoom)).findings
    x, y, width, height = np.divide(finding.boxes["left"], zoom)
    assert 200 < x + width / 2 < 350
    assert 250 < y + height / 2 < 290
    assert (finding.category, finding.message) == ("material_texture", "A text reads differently in the two eyes.")


@pytest.mark.parametrize("right_width", [1, 0.92, 1.1])
@pytest.mark.parametrize(("size_px", "zoom"), [(14, 1), (24, 3)])
def test_the_same_words_pass_on_a_panel_that_is_turned_away(size_px, zoom, right_width):
    eyes = _labelled("Press to open", "Press to open", size_px=size_px, zoom=zoom, right_width=right_width)
    assert _strongest(other_words, eyes) == 0


def test_words_in_the_periphery_are_not_read():
    eyes = [np.roll(eye, 250, 0) for eye in _labelled("Press to open", "Door is locked")]
    assert _strongest(other_words, eyes) == 0


def test_a_word_that_something_hides_from_one_eye_is_not_another_word():
    left, right = _labelled("Open     Close", "Open     Close")
    right[200:340, 240:330] = left[200:340, 330:420] = (150, 90, 70)
    assert _strongest(other_words, (left, right)) == 0


@pytest.mark.parametrize("side", [0, 1])
def test_a_small_magenta_square_in_a_large_picture_is_found_in_its_eye(side):
    eyes = _wall(4)
    eyes[side][1001:1033, 902:934] = (255, 0, 255)
    [finding] = check(*eyes).findings
    eye = ("left", "right")[side]
    x, y, width, height = finding.boxes[eye]
    assert x <= 918 < x + width < x + 200
    assert y <= 1017 < y + height < y + 200
    assert finding.message.startswith(f"The {eye} eye shows")


def test_a_colour_is_not_stray_in_both_eyes_or_where_the_other_eye_ends():
    left, right = _wall(1)
    left[300:312, 10:22] = (255, 0, 255)
    assert _strongest(stray_colours, (left, right)) == 0
    left[200:212, 250:262] = right[200:212, 230:242] = (0, 255, 0)
    assert _strongest(stray_colours, (left, right)) == 0

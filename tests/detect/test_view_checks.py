import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from eye_edits import graded, jpeg, moved, through_lens
from planted import texture
from skimage import data

import stereolint
from stereolint.core.displays import HEADSETS, Headset
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.detect import judge
from stereolint.detect.checks.no_stereo import has_no_parallax
from stereolint.geometry.analysis import Geometry

BLACK = cv2.BORDER_CONSTANT


@pytest.mark.parametrize(
    ("spoil", "category", "words", "size"),
    [
        (lambda eye: eye * 0, "monocular_blindness", "right eye is black", None),
        (lambda eye: np.full_like(eye, (49, 77, 121)), "monocular_blindness", "right eye is one flat colour", None),
        (lambda eye: moved(eye, down=-0.021), "view_misalignment", r"right eye is (\S+)% higher", 2.1),
        (lambda eye: moved(eye, down=0.09, border=BLACK), "view_misalignment", r"right eye is (\S+)% lower", 9),
        (lambda eye: moved(eye, right=-0.15, border=BLACK), "view_misalignment", r"right eye .* (\S+)% of it", 15),
        (lambda eye: moved(eye, clockwise_deg=3), "asymmetric_angle", r"rotated (\S+)° clockwise", 3),
        (lambda eye: moved(eye, clockwise_deg=-25), "asymmetric_angle", r"rotated (\S+)° anticlockwise", 25),
        (lambda eye: eye[::-1], "asymmetric_angle", "upside down", None),
        (lambda eye: eye[:, ::-1], "asymmetric_angle", "mirrored", None),
        (lambda eye: texture(512, 576), "asymmetric_angle", "not a stereo pair", None),
        (lambda eye: moved(eye, scale=(1.08, 1.08)), "warped_view", r"(\S+)% larger", 8),
        (lambda eye: moved(eye, scale=(1, 0.9)), "warped_view", r"(\S+)% shorter", 10),
        (lambda eye: eye * (np.arange(576) < 490)[:, None, None], "view_misalignment", r"(\d+)% .* bottom edge", 15),
        (lambda eye: moved(eye, scale=(1.2, 1)), "warped_view", "wider", None),
        (lambda eye: graded(eye, 1 / 1.3), "post_processing", r"left eye is (\S+)% brighter", 30),
        (lambda eye: graded(eye, (1, 1, 0.7)), "post_processing", "left eye has .* more blue", None),
        (lambda eye: cv2.GaussianBlur(eye, (0, 0), 2), "post_processing", "left eye has .* more fine detail", None),
    ],
)
def test_a_view_fault_is_named_with_its_size(clean, spoil, category, words, size):
    findings = judge(StereoPair(clean.left, np.ascontiguousarray(spoil(clean.right)))).findings
    assert [finding.category for finding in findings] == [category]
    said = re.search(words, findings[0].message)
    assert said, findings[0].message
    if size:
        assert float(said[1]) == pytest.approx(size, rel=0.1)


def test_eye_order_and_missing_parallax(clean):
    assert judge(StereoPair(clean.right, clean.left)).findings[0].category == "swapped_eyes"
    assert judge(StereoPair(clean.left, clean.left)).findings[0].category == "no_stereo"
    assert judge(StereoPair(clean.left[:, :-100], clean.left[:, 100:])).findings[0].category == "no_stereo"


def test_stars_at_infinity_do_not_hide_the_parallax_of_plain_ground():
    sky = np.uint8(255) * (np.random.default_rng(0).random((200, 256, 1)) < 0.05).repeat(2, 0).repeat(2, 1).repeat(3, 2)
    ground = cv2.GaussianBlur(texture(520, 176), (0, 0), 6)
    left, right = np.vstack([sky, ground[:, :512]]), np.vstack([sky, ground[:, 8:]])
    assert has_no_parallax(Geometry(StereoPair(left, left)))
    assert not has_no_parallax(Geometry(StereoPair(left, right)))


def test_a_stored_rig_says_that_nothing_lies_beyond_infinity():
    wall = texture(540, 576)
    pair = StereoPair(wall[:, 12:524], wall[:, :512], display=HEADSETS["pico4"])
    assert judge(pair).findings[0].category == "swapped_eyes"
    assert not judge(replace(pair, display=Headset("inward", -1, 1.2, -1, 1))).findings


@pytest.mark.parametrize(
    "rig",
    [
        lambda left, right: (left, right),
        lambda left, right: (left[:, :-128], right[:, 128:]),
        lambda left, right: (left[:, 100:], right[:, :-100]),
        lambda left, right: (through_lens(left), through_lens(right)),
        lambda left, right: (
            through_lens(moved(left, clockwise_deg=20)),
            through_lens(moved(right, clockwise_deg=-22)),
        ),
        lambda left, right: (jpeg(left, 45), jpeg(right, 45)),
        lambda left, right: (left[::2, ::2], right[::2, ::2]),
        lambda left, right: (cv2.resize(left, (1501, 1689)), cv2.resize(right, (1501, 1689))),
        lambda left, right: (graded(left, 0.25), graded(right, 0.25)),
        lambda left, right: (left, graded(moved(right, down=0.003), 1.03)),
    ],
    ids=["plain", "offset", "negative offset", "lens", "panels", "jpeg", "small", "large", "dark", "camera"],
)
def test_a_correct_pair_is_ok_on_any_rig(clean, rig):
    assert judge(StereoPair(*rig(*clean.eyes))).findings == []


def _title_card():
    card = np.full((576, 512, 3), 12, np.uint8)
    return cv2.putText(card, "Loading level 3", (90, 290), cv2.FONT_HERSHEY_SIMPLEX, 1.3, (230, 230, 230), 2)


@pytest.mark.parametrize(
    "view",
    [
        np.zeros((64, 64, 3), np.uint8),
        np.full((300, 200, 3), 255, np.uint8),
        np.broadcast_to(np.linspace((40, 90, 200), (190, 215, 240), 576).astype(np.uint8)[:, None], (576, 512, 3)),
        _title_card(),
        data.hubble_deep_field(),
        np.pad(data.logo()[..., :3], ((300, 300), (250, 250), (0, 0)), constant_values=255),
    ],
    ids=["black", "white", "sky", "title card", "stars", "logo"],
)
def test_an_empty_view_that_agrees_is_ok(view):
    assert judge(StereoPair(view, view)).findings == []


def test_a_tiny_pair_is_refused():
    with pytest.raises(InputError, match="too small"):
        judge(StereoPair(*np.zeros((2, 8, 8, 3), np.uint8)))


@pytest.mark.parametrize("seed", range(24))
def test_any_two_pictures_get_a_well_formed_judgement(seed):
    rng = np.random.default_rng(seed)
    width, height = (int(2 ** rng.uniform(5, 10)) for _ in range(2))
    kinds = [
        lambda: rng.integers(0, 256, (height, width, 3), np.uint8),
        lambda: np.full((height, width, 3), rng.integers(256), np.uint8),
        lambda: texture(width, height, seed) * (rng.random((height, 1, 1)) < 0.2),
        lambda: through_lens(texture(width, height, seed)),
        lambda: np.uint8(255) * (rng.random((height, width, 1)) < 0.002).repeat(3, 2),
    ]
    judgement = judge(StereoPair(*(kinds[i]() for i in rng.integers(len(kinds), size=2))), sensitivity=0.9)
    assert 0 <= judgement.score <= 1
    assert judgement.evidence().aligned_right.shape == (height, width, 3)
    for finding in judgement.findings:
        for x, y, box_width, box_height in finding.boxes.values():
            assert 0 <= x < x + box_width <= width
            assert 0 <= y < y + box_height <= height


@pytest.mark.parametrize(("right", "down"), [(0.07, 0.1), (0.19, 0.07), (-0.15, -0.12)])
def test_a_shifted_viewport_in_a_letterbox_is_a_fault_and_not_a_desktop(clean, right, down):
    shifted = moved(clean.right, right=right, down=down, border=cv2.BORDER_CONSTANT)
    result = stereolint.check(np.pad(np.hstack([clean.left, shifted]), ((60, 60), (48, 48), (0, 0))))
    assert result.findings[0].category == "view_misalignment"

"""`adjust` does no harm: edges, tears, masks, alpha, and knowing when to stop."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers import SIZE, scene, tv_px, view
from planted import distance, texture

import stereolint
from stereolint import StereoPair, media
from stereolint.core.displays import DISPLAYS
from stereolint.geometry.dense.matching import DenseMatch
from stereolint.geometry.dense.surfaces import without_strays
from stereolint.geometry.warp.view import render_left
from stereolint.retarget import soundness
from stereolint.retarget.masking import window_for
from stereolint.viewing.window import Edges, Window, find_window
from stereolint.viewing.zone import Zone


def black_columns(eye):
    lit = eye.any(axis=(0, 2))
    return int(lit.argmax()), int(lit[::-1].argmax())


def test_what_neither_eye_saw_is_masked_and_the_rest_is_true(tmp_path):
    adjustment = stereolint.adjust(*scene(10, 40), display="tv")
    scale, shift_px = adjustment.baseline_scale, adjustment.shift_px
    unseen_px = black_columns(adjustment.left)[1]
    truth = view((10 * scale + shift_px, 40 * scale + shift_px))[0]
    assert black_columns(adjustment.right) == (0, unseen_px)
    assert unseen_px in (9, 10)
    assert cv2.PSNR(adjustment.left[:, :-unseen_px], truth[:, :-unseen_px]) > 33
    result = adjustment.result("pair", adjustment.save(tmp_path / "out.png"))
    assert result.adjusted.masked_px == {"left": (0, unseen_px), "right": (0, unseen_px)}


def test_a_window_violation_is_mended_by_floating_the_window(tmp_path):
    eyes = scene(tv_px(0.8), tv_px(1))
    adjustment = stereolint.adjust(*eyes, display="tv", converge=False)
    bars_px = [*black_columns(adjustment.left), *black_columns(adjustment.right)]
    assert bars_px == pytest.approx([tv_px(0.8), 0, 0, tv_px(0.8)], abs=0.7)
    (written,) = adjustment.save(tmp_path / "out.png")
    afresh = stereolint.comfort(written, display="tv")
    assert adjustment.before.window_violation_share > 0.9
    assert adjustment.after.window_violation_share == afresh.window_violation_share == 0
    assert afresh.range_deg == pytest.approx(adjustment.after.range_deg, abs=0.05)
    again = stereolint.adjust(written, display="tv", converge=False)
    assert (again.left == adjustment.left).all()


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.floats(-0.08, 0.08), st.floats(-0.028, 0.028))
def test_the_bars_cover_all_that_is_unseen_and_never_put_the_window_behind_the_screen(before, after):
    window = window_for(Edges(before, before, before), Edges(after, after, after), Zone(DISPLAYS["tv"]), Window())
    first_seen, last_seen = min(after, after - before), max(after, after - before)
    assert window.left_outer >= first_seen - 0.004
    assert window.left_inner >= -last_seen - 0.004
    assert min(window.disparities) >= 0


def test_bars_are_told_from_a_scene_that_fades_to_black():
    left, right = scene(0, 4)
    assert find_window(*Window(0.05, 0.025, 0, 0.1).masked(left, right)) == pytest.approx((0.05, 0.025, 0, 0.1))
    lit = cv2.circle(np.zeros(SIZE[::-1], np.uint8), (160, 100), 140, 1, -1)[..., None]
    assert find_window(left * lit, right * lit) == Window()


def test_a_hole_continues_the_pattern_behind_it():
    x, y = np.meshgrid(np.arange(SIZE[0] + 40), np.arange(SIZE[1]))
    wall = np.uint8(128 + 90 * np.sin((x + y) * np.pi / 6))[..., None].repeat(3, axis=2)

    def eye(wall_px, card_px):
        picture, depth = view((wall_px, card_px))
        return np.where((depth == wall_px)[..., None], wall[:, 20 - wall_px :][:, : SIZE[0]], picture), depth

    (left, depth), (right, _), (truth, _) = eye(1, 11), eye(0, 0), eye(2, 22)
    rendered, hole = render_left(left, right, DenseMatch.from_left(depth).disparity, 2), np.s_[55:145, 124:133]
    assert distance(rendered[hole], truth[hole]) < 6


def test_a_digit_that_matches_its_neighbour_is_put_back():
    left, right = (texture(*SIZE, 0) // 4 for _ in range(2))
    for eye in (left, right):
        for x in (100, 120):
            cv2.putText(eye, "0", (x, 100), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (255, 200, 0), 2)
    disparity, everywhere = np.zeros(SIZE[::-1], np.float32), np.ones(SIZE[::-1], bool)
    disparity[80:103, 119:137] = 20
    assert not without_strays(disparity, everywhere, left, right)[0].any()
    small = np.s_[80:100, 200:220]
    left[small], right[80:100, 180:200] = (texture(20, 20, 3),) * 2
    disparity[small] = 20
    assert (without_strays(disparity, everywhere, left, right)[0][small] == 20).all()


def test_a_wire_that_matching_missed_is_shown_once():
    left, right = (np.uint8(eye // 3) for eye in scene(0))
    left[:, 150:152], right[:, 130:132] = 255, 255
    flat = np.zeros(SIZE[::-1], np.float32)
    brightness = render_left(left, right, (flat, flat), 0.6).mean(axis=(0, 2))
    assert np.flatnonzero(brightness > 90).tolist() == [150, 151]
    assert brightness[150] > 240


def test_widening_stops_before_too_much_is_invented():
    left, right = scene(0)
    for x in range(20, 300, 40):
        left[:, x + 4 : x + 24] = right[:, x : x + 20] = texture(20, SIZE[1], x)
    adjustment = stereolint.adjust(left, right, display="tv", converge=False)
    assert adjustment.baseline_scale == pytest.approx(1 + 0.015 * SIZE[0] / (7 * 4), abs=0.1)
    assert (adjustment.reached, adjustment.limited_by in ("holes", "matching")) == (False, True)
    assert "out of reach" in adjustment.shortfall


@pytest.mark.parametrize(
    ("refusals", "scale", "soft", "limit"),
    [(1, 0.62, True, None), (3, 0.79, False, "detector"), (9, 1, False, "detector")],
)
def test_a_render_that_the_detector_faults_is_replaced_by_a_gentler_one(monkeypatch, refusals, scale, soft, limit):
    answers = iter([{}] + [{"object_warping": 0.9}] * refusals)
    monkeypatch.setattr(soundness, "confidences", lambda _: next(answers, {}))
    eyes = scene(10, 40)
    adjustment = stereolint.adjust(*eyes, display="tv")
    assert adjustment.baseline_scale == pytest.approx(scale, abs=0.02)
    assert (adjustment.softened, adjustment.limited_by) == (soft, limit)
    assert (adjustment.left == eyes[0]).all() == (refusals == 9)


def test_a_real_scene_gains_no_finding(clean, tmp_path):
    (written,) = stereolint.adjust(clean, display="tv").save(tmp_path / "out.jpg")
    assert stereolint.check(written).ok
    assert stereolint.comfort(written, display="tv").score > 2.7


def test_a_swapped_pair_is_named_and_not_deepened(clean, tmp_path):
    adjustment = stereolint.adjust(clean.right, clean.left, display="phone", target=1.2)
    result = adjustment.result("pair", adjustment.save(tmp_path / "out.png"))
    assert (adjustment.baseline_scale, result.verdict, result.adjusted.limited_by) == (1, "fault", "swapped_eyes")
    assert "swapped" in result.summary
    assert (adjustment.left == clean.right).all()


def test_a_lens_mask_keeps_its_outline_to_the_pixel():
    size = 512, 576
    mask = cv2.ellipse(np.zeros(size[::-1], np.uint8), (256, 288), (245, 275), 0, 0, 360, 1, -1)
    left, right = (np.maximum(eye, 40) * mask[..., None] for eye in scene(12, 40, size=size))
    adjusted = stereolint.adjust(left, right, display="tv")
    assert adjusted.reached
    assert np.mean((adjusted.left.max(axis=2) > 20) != mask) < 0.001
    assert (adjusted.right == right).all()


def test_alpha_moves_with_its_pixels(tmp_path):
    (left, depth), (right, _) = view((0, 40)), view((0, 0))
    alphas = [np.uint8(255) * card for card in (depth > 0, np.roll(depth > 0, -40, axis=1))]
    media.save_picture(
        tmp_path / "in.png", np.hstack([np.dstack(both) for both in zip((left, right), alphas, strict=True)])
    )
    stereolint.adjust(tmp_path / "in.png", layout="sbs", baseline_scale=0.25).save(tmp_path / "out.png")
    new_left, new_right = np.hsplit(cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_UNCHANGED)[..., 3], 2)
    assert np.mean((new_left > 127) != (view((0, 10))[1] > 0)) < 0.005
    assert (new_right == alphas[1]).all()


def test_the_shift_that_a_player_adds_is_scored_and_then_rendered_in():
    pair = StereoPair(*scene(0, tv_px(1)))
    shifted = replace(pair, player_shift=tv_px(2) / SIZE[0])
    assert stereolint.comfort(shifted, display="tv").range_deg == pytest.approx((2, 3), abs=0.05)
    adjustment = stereolint.adjust(shifted, display="tv")
    in_pixels = stereolint.comfort(adjustment.left, adjustment.right, display="tv")
    assert in_pixels.range_deg == pytest.approx(adjustment.after.range_deg, abs=0.1)

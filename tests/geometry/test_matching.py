import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers import SIZE, scene, view
from planted import texture

from stereolint.core.errors import InputError
from stereolint.geometry.dense.matching import DenseMatch, match_dense
from stereolint.geometry.gaps import fill_rows
from stereolint.geometry.quantiles import quantiles
from stereolint.geometry.warp.rows import NOTHING, project
from stereolint.geometry.warp.view import render_left


@pytest.mark.parametrize("layers", [(2.25, 14.5), (-12.5, -3.0), (-6.0, 9.75), (90.0, 110.0), (-70.0, -55.0)])
def test_recovers_disparity_of_either_sign_to_a_fraction_of_a_pixel(layers):
    error = np.abs(match_dense(*scene(*layers)).disparity[0] - view(layers)[1])
    assert np.median(error) < 0.1
    assert np.mean(error > 2) < 0.02


def test_a_large_pair_is_searched_smaller_and_still_has_sharp_edges():
    layers, size = (20.5, 71.25), (1400, 800)
    error = np.abs(match_dense(*scene(*layers, size=size)).disparity[0] - view(layers, size)[1])
    assert np.median(error) < 0.35
    assert np.mean(error > 2) < 0.015


def test_an_eye_with_another_exposure_still_matches():
    left, right = scene(3, 15)
    error = np.abs(match_dense(left, cv2.convertScaleAbs(right, alpha=0.7, beta=5)).disparity[0] - view((3, 15))[1])
    assert np.mean(error > 1) < 0.02


def test_what_one_eye_cannot_see_is_marked_and_given_to_the_background():
    match = match_dense(*scene(4, 24))
    hidden = np.s_[60:140, 120:132]
    assert match.matched[0][hidden].mean() < 0.1
    assert np.median(match.disparity[0][hidden]) == pytest.approx(4, abs=0.25)


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        (texture(200, 150, 1), texture(200, 150, 2), "cannot be matched"),
        (*np.random.default_rng(0).integers(0, 256, (2, 150, 200, 3), np.uint8), "cannot be matched"),
        (*np.full((2, 150, 200, 3), 90, np.uint8), "too little detail"),
        (*np.zeros((2, 1, 1, 3), np.uint8), "an eye of 1x1"),
        (*np.zeros((2, 40, 4000, 3), np.uint8), "16 times"),
    ],
)
def test_refuses_what_cannot_be_matched(left, right, cause):
    with pytest.raises(InputError, match=cause):
        match_dense(left, right)


@pytest.mark.parametrize(("scale", "shift", "pivot"), [(0, 0, 0), (0.5, 0, 0), (1.25, 0, 0), (1, -5, 0), (0.4, 0, 6)])
def test_renders_the_view_from_another_baseline(scale, shift, pivot):
    layers = np.array([6.0, 22.0])
    eyes = scene(*layers)
    disparity = match_dense(*eyes).disparity
    truth, _ = view(pivot + scale * (layers - pivot) + shift)
    assert cv2.PSNR(render_left(*eyes, disparity, scale, shift_px=shift, pivot_px=pivot), truth) > 33


def test_an_eye_that_fills_a_hole_takes_the_tone_of_the_other():
    left, right = scene(0, 30)
    disparity = DenseMatch.from_left(view((0, 30))[1]).disparity
    uncovered = np.s_[60:140, 231:236]
    rendered = render_left(left, cv2.add(right, (20, 20, 20, 0)), disparity, 0.7)
    assert np.mean(rendered[uncovered] - view((0, 21))[0][uncovered].astype(float)) == pytest.approx(0.3 * 20, abs=2)


def test_masks_stay_where_they_are_and_do_not_leak():
    valid = cv2.ellipse(np.zeros(SIZE[::-1], np.uint8), (160, 100), (150, 95), 0, 0, 360, 1, -1) > 0
    left, right = (eye * valid[..., None] for eye in scene(8, 20))
    disparity = match_dense(left, right, valid=(valid, valid)).disparity
    rendered = render_left(left, right, disparity, 2, valid=(valid, valid))
    assert not rendered[~valid].any()
    assert np.mean(rendered[valid].max(axis=1) < 30) < 0.001


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0.3, 3), st.floats(-5, 5))
def test_a_stretched_surface_has_no_cracks(stretch, start):
    columns = np.arange(40, dtype=np.float32)[None]
    source, landed = project(start + stretch * columns, 0 * columns, np.ones((1, 40), bool), 4)
    inside = (columns >= start) & (columns <= start + 39 * stretch)
    assert (landed[inside] > NOTHING).all()
    np.testing.assert_allclose(source[inside], (columns[inside] - start) / stretch, atol=1e-3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1))
def test_filling_keeps_what_is_known_and_invents_no_value(seed):
    rng = np.random.default_rng(seed)
    disparity, known = rng.normal(size=(5, 9)).astype(np.float32), rng.random((5, 9)) < rng.random()
    known[2, 3] = True
    filled = fill_rows(disparity, known)
    assert (filled[known] == disparity[known]).all()
    assert np.isin(filled, disparity[known]).all()


def test_the_outer_bands_of_a_headset_do_not_pass_for_another_exposure():
    left, right = scene(78, 90)
    left[:, :78] //= 6
    right[:, -78:] = 255 - right[:, -78:] // 6
    error = np.abs(match_dense(left, right).disparity[0] - view((78, 90))[1])
    assert np.mean(error[:, 90:] > 2) < 0.03


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 50), st.floats(0, 1))
def test_quantiles_are_numpys(count, level):
    values = np.random.default_rng(count).normal(size=(count, 2))
    assert quantiles(values, level) == pytest.approx(np.quantile(values, level))

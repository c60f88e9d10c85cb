import numpy as np
import pytest
from eye_edits import moved, oval
from planted import eyes, texture

from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.model import Alignment, Terms, fit_alignment
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.mask import valid_areas


@pytest.mark.parametrize("seed", range(10))
def test_restoring_undoes_straightening(seed):
    rng = np.random.default_rng(seed)
    terms = Terms(*rng.normal(0, (0.05, 0.4, 0.1, 0.3, 0.1, 0.1, 0, 0.05, 0.03)))._replace(barrel=rng.uniform(0, 0.8))
    alignment, points = Alignment(rng.uniform(0.5, 1.3), terms, zoom=0.9), rng.uniform(60, 450, (50, 2))
    for side in (0, 1):
        assert alignment.restore(alignment.straighten(points, side), side) == pytest.approx(points, abs=1e-6)


@pytest.mark.parametrize("offset_px", [-120, 0, 125])
@pytest.mark.parametrize("seed", range(8))
def test_a_fit_explains_eyes_with_any_frustum_offset(seed, offset_px):
    rng = np.random.default_rng(seed)
    left = rng.uniform((130, 20), (385, 556), (200, 2))
    disparities_px = offset_px + rng.exponential(2, 200)
    right = left + np.c_[-disparities_px, rng.normal(6, 0.2, 200)]
    everywhere = np.ones((144, 128), np.uint8)
    fitted = fit_alignment((left, right), 1.125, (everywhere, everywhere))
    assert fitted.on_one_row((left, right)).mean() > 0.98
    assert fitted.terms.drop * 512 == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_misalignment_is_recovered(clean, seed):
    down, roll_deg, growth = np.random.default_rng(seed).uniform(-1, 1, 3) * (0.03, 3, 0.04)
    right = moved(clean.right, down=down, clockwise_deg=roll_deg, scale=(1 + growth,) * 2)
    alignment = Geometry(StereoPair(clean.left, right)).alignment
    assert alignment.terms.drop / alignment.aspect == pytest.approx(down, abs=0.002)
    assert np.degrees(alignment.terms.roll) == pytest.approx(roll_deg, abs=0.1)
    assert np.expm1(alignment.terms.stretch) == pytest.approx(growth, abs=0.003)


@pytest.mark.parametrize("offset_px", [-160, -30, 0, 60, 166])
def test_rows_match_at_any_frustum_offset_and_the_occlusion_is_found(offset_px):
    left, right = eyes(512, 576, offset_px)
    x = 230 + offset_px // 2
    left[200:320, x : x + 80] = right[200:320, x - offset_px - 24 : x - offset_px + 56] = texture(80, 120, 5) // 2
    geometry = Geometry(StereoPair(left, right))
    match = geometry.rows[0]
    assert 2 * geometry.far == pytest.approx(offset_px, abs=1)
    assert 2 * np.median(match.disparity[55:75, x // 2 + 5 : x // 2 + 35]) == pytest.approx(offset_px + 24, abs=1)
    hidden = np.s_[55:75, x // 2 - 10 : x // 2 - 2]
    assert match.agreed[hidden].mean() < 0.3
    assert 2 * np.median(match.disparity[hidden]) == pytest.approx(offset_px, abs=2)


def test_a_lens_mask_is_found_and_icons_outside_it_are_left_out():
    left, right = (eye * oval(eye)[..., None] for eye in eyes(400, 440))
    left[8:30, 8:30] = 255
    for area in valid_areas(left, right):
        assert (area == oval(left)).mean() > 0.97
        assert not area[20, 20]


def test_a_black_background_is_not_a_mask():
    left, right = np.zeros((2, 440, 400, 3), np.uint8)
    left[100:160, 250:300] = 200
    assert all(area[60:380, 80:320].all() for area in valid_areas(left, right))

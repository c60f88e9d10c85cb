"""Matching strips along their rows, against planted answers and against plainer ways to compute the same."""

import cv2
import numpy as np
import pytest
from planted import texture

from stereolint.geometry.rows.matching import match_rows
from stereolint.geometry.rows.patches import best_patches
from stereolint.geometry.rows.search import Search
from stereolint.geometry.rows.semi_global import semi_global
from stereolint.geometry.rows.strips import STRIP, columns_of
from stereolint.geometry.working_size import grey

SEARCHES = [Search(-8, 48), Search(-24, 112), Search(60, 64), Search(-101, 80)]
CARD = np.s_[40:100, 110:150]


def strips(far, near, seed=0):
    """A wall at one disparity and a card at another: the left strip and the mirrored right."""
    wall, card = texture(1024, STRIP[1], seed), texture(40, 60, seed + 1)
    left = wall[:, 300 : 300 + STRIP[0]].copy()
    right = cv2.warpAffine(wall, np.array([[1, 0, -300.0 - far], [0, 1, 0]]), STRIP)
    left[CARD] = right[CARD[0], CARD[1].start - near : CARD[1].stop - near] = card
    return [left, cv2.flip(right, 1)]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_wall_and_a_card_are_found_in_both_eyes(search):
    far, near = search.low + 8, search.low + 30
    eyes = strips(far, near)
    left, right = match_rows(eyes, [grey(eye) for eye in eyes], search)
    for match, first in ((left, CARD[1].start), (right, STRIP[0] - CARD[1].stop + near)):
        for disparity in (match.disparity, match.best_disparity):
            assert np.mean(np.abs(disparity[44:96, first + 4 : first + 36] - near) < 0.5) > 0.98
            assert np.mean(np.abs(disparity[:30, 100:150] - far) < 0.5) > 0.98
        assert match.agreed[:30, 100:150].all()
    hidden = np.s_[44:96, CARD[1].start - 18 : CARD[1].start - 4]
    assert left.agreed[hidden].mean() < 0.1
    assert np.median(left.disparity[hidden]) == pytest.approx(far, abs=0.5)


def test_no_disparity_beyond_the_search_is_given():
    eyes = [grey(eye) for eye in strips(0, 50)]
    assert max(found.max() for found in semi_global(*eyes, Search(-8, 48))) <= 39


@pytest.mark.parametrize("seed", range(3))
def test_the_smooth_match_is_that_of_opencv(seed):
    left, right = (grey(eye) for eye in strips(3.4, 20, seed))
    options = {"blockSize": 3, "P1": 40, "P2": 220, "disp12MaxDiff": 999, "preFilterCap": 31}
    matcher = cv2.StereoSGBM_create(0, 48, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY, **options)
    expected = matcher.compute(left, cv2.flip(right, 1)) / 16
    gaps = np.abs(semi_global(left, right, Search(0, 48))[0] - expected)[:, 48:]
    assert np.median(gaps) <= 1 / 16
    assert np.mean(gaps < 1) > 0.96


@pytest.mark.parametrize("search", SEARCHES)
def test_the_best_patches_are_those_of_trying_every_step(search):
    left, right = np.random.default_rng(0).integers(0, 120, (2, *STRIP[::-1], 3), np.uint8)
    rows, columns = np.indices((STRIP[1], STRIP[0] // 2))
    black = rows, 2 * columns + rows % 2
    costs = []
    for step in range(search.steps):
        seen = columns_of(right, -search.low - step, STRIP[0])
        costs.append(cv2.blur(np.uint8(cv2.absdiff(left, seen)[black].sum(2).clip(0, 255)), (3, 3)))
    found = best_patches(left, cv2.flip(right, 1), search)[0]
    first, last = max(search.low + search.steps, 0) // 2 + 2, min(search.low, 0) // 2 - 2
    in_view = np.s_[1:-1, first:last]
    np.testing.assert_array_equal(found.best_cost[in_view], np.min(costs, 0)[in_view])
    np.testing.assert_array_equal(found.best_disparity[:, ::2][in_view], np.argmin(costs, 0)[in_view] + search.low)

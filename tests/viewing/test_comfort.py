import math
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers import SIZE, scene, tv_px, view
from planted import texture
from room import directions

import stereolint
from stereolint.core.displays import DISPLAYS, HEADSETS, Headset
from stereolint.core.errors import UsageError
from stereolint.viewing import importance
from stereolint.viewing.profile import Sight, profile_depth
from stereolint.viewing.score import Depth, Misalignment
from stereolint.viewing.solver import MAX_SCALE, solve
from stereolint.viewing.zone import Zone, shibata_zone_m


def headset_px(headset, distance_m):
    return (headset.offset + headset.focal * headset.ipd_m / distance_m) * SIZE[0]


def reasons(comfort):
    return " ".join(comfort.reasons)


@pytest.mark.parametrize(("focus_m", "near_m", "far_m"), [(1.3, 0.742, 3.45), (2.0, 0.920, 19.46)])
def test_shibatas_zone_has_its_published_values(focus_m, near_m, far_m):
    assert shibata_zone_m(focus_m) == pytest.approx((near_m, far_m), rel=2e-3)


def test_one_degree_is_2_9_percent_of_a_tv():
    assert 1 / Zone(DISPLAYS["tv"]).degrees_per_width == pytest.approx(0.029, abs=2e-4)


@pytest.mark.parametrize(("degrees", "score"), [(0, 5), (1, 3), (-1, 3), (2, 2), (6, 1.06)])
def test_a_wall_scores_by_its_parallax(degrees, score):
    comfort = stereolint.comfort(*scene(tv_px(degrees)), display="tv")
    assert comfort.score == pytest.approx(score, abs=0.1)
    assert comfort.range_deg == pytest.approx((degrees, degrees), abs=0.12, rel=0.05)
    assert comfort.nearly_flat
    assert "nearly flat" in reasons(comfort)


def test_divergence_is_uncomfortable_even_within_one_degree():
    comfort = stereolint.comfort(*scene(-0.012 * SIZE[0], 0), display="cinema")
    assert comfort.range_deg[0] > -1
    assert comfort.score < 2.2
    assert comfort.divergent_share == pytest.approx(0.85, abs=0.05)
    assert "Divergence" in reasons(comfort)


@pytest.mark.parametrize("name", ["quest2", "quest3", "pico4", "psvr2"])
@pytest.mark.parametrize(("distance_m", "low", "high"), [(3, 4.6, 5), (0.742, 2.85, 3.1), (0.3, 1, 1.3)])
def test_a_headset_scores_the_nearest_thing_and_lets_the_sky_be(name, distance_m, low, high):
    headset = HEADSETS[name]
    comfort = stereolint.comfort(*scene(headset_px(headset, math.inf), headset_px(headset, distance_m)), display=name)
    assert low <= comfort.score <= high
    assert comfort.nearest_m == pytest.approx(distance_m, rel=0.1)
    assert (comfort.display, comfort.divergent_share) == (name, 0)


def test_the_wrong_headset_shows_as_divergence():
    assert "frustum offset" in reasons(stereolint.comfort(*scene(0, 5), display="quest3"))


def test_canted_displays_give_the_distance_of_a_projected_point():
    index, width, cant = HEADSETS["index"], 1000, math.radians(5)
    right = (np.arange(width) + 0.5) / (width * index.focal) - index.right
    for distance_m in (0.5, math.inf):
        seen_by_left = np.tan(np.arctan(np.tan(np.arctan(right) + cant) + index.ipd_m / distance_m) + cant)
        disparity = ((seen_by_left - index.left) * index.focal * width - np.arange(width) - 0.5)[None]
        np.testing.assert_allclose(Zone(index).depth_deg(disparity), math.degrees(index.ipd_m / distance_m), atol=1e-3)
    np.testing.assert_allclose(Zone(index).pivot_px(width), disparity[0], atol=0.01)


def test_a_custom_headset_has_the_given_view_and_offset():
    headset = Headset.custom(90, offset=0.1)
    assert (headset.focal, headset.offset) == pytest.approx((0.5, 0.1))


def test_the_score_falls_steadily_as_the_baseline_grows():
    scores = [stereolint.comfort(*scene(scale, 4 * scale), display="tv").score for scale in np.arange(0.5, 5, 0.5)]
    assert all(0.03 < before - after < 0.65 for before, after in pairwise(scores))


def test_the_score_does_not_depend_on_resolution_or_squeeze():
    sizes = [(200, 125), (320, 200), (1280, 800)]
    scores = [stereolint.comfort(*scene(0, 0.035 * size[0], size=size), display="tv").score for size in sizes]
    squeezed = np.hstack(scene(0, 0.035 * 160, size=(160, 200)))
    scores.append(stereolint.comfort(squeezed, layout="half-sbs", display="tv").score)
    assert np.ptp(scores) < 0.12


def test_what_draws_the_eye_counts_for_more():
    layers = (-tv_px(1.6), 0)
    picture, disparity = view(layers)
    everywhere = np.ones(disparity.shape, bool)
    sight = Sight(picture, disparity, everywhere, everywhere, is_exact=True)
    on_card, on_wall = (
        profile_depth(sight, DISPLAYS["tv"], image_saliency=salient).score()
        for salient in (disparity == 0, disparity < 0)
    )
    assert on_wall == pytest.approx(2.3, abs=0.1)
    assert on_card > on_wall + 0.4


def test_the_papers_maps():
    disparity = np.tile(np.linspace(-10, 10, 201, dtype=np.float32), (20, 1))
    weights = importance.importance(np.full(disparity.shape, 0.4, np.float32), disparity)
    assert weights[0, [0, 100, 200]] == pytest.approx([0.2, 0.45, 0.7], abs=0.01)
    assert importance.pad(weights, disparity)[0, 0] == pytest.approx(2, abs=0.01)
    assert importance.padd(weights, disparity)[0, 100] == pytest.approx(0.045, abs=0.001)


def test_saliency_finds_the_odd_thing_out():
    picture = cv2.circle(np.full((200, 320, 3), 120, np.uint8), (230, 60), 15, (255, 30, 30), -1)
    saliency = importance.saliency(picture)
    assert saliency[60, 230] > 0.9 > 0.1 > saliency[150, 80]


def test_reasons_name_the_share_outside_and_a_window_violation():
    comfort = stereolint.comfort(*scene(tv_px(0.6), tv_px(2)), display="tv")
    assert comfort.outside_share == pytest.approx(0.15, abs=0.02)
    assert comfort.window_violation_share > 0.95
    assert comfort.recommended_baseline_scale == pytest.approx(0.5, abs=0.02)
    assert all(words in reasons(comfort) for words in ("too near", "Window violation", "Recommended baseline: 0."))


def test_vertical_disparity_is_measured_and_costs_comfort():
    left, right = scene(2, 5)
    comfort = stereolint.comfort(left, np.roll(right, 6, axis=0), display="tv")
    assert comfort.vertical_percent == pytest.approx(3, abs=0.2)
    assert comfort.range_percent == pytest.approx((2 / 3.2, 5 / 3.2), abs=0.2)
    assert comfort.score < 2.2
    assert "lower" in reasons(comfort)


def test_a_display_comes_only_from_plain_evidence():
    pair = stereolint.StereoPair(*scene(0, 4))
    with pytest.raises(UsageError, match=r"--display.*quest3.*tv"):
        stereolint.comfort(pair)
    assert stereolint.comfort(replace(pair, display=HEADSETS["pico4"])).display == "pico4"
    assert stereolint.comfort(replace(pair, layout="mpo")).display == "tv"
    assert stereolint.comfort(replace(pair, display=HEADSETS["pico4"]), display="phone").display == "phone"


def test_a_panorama_is_scored_by_its_angles():
    # Two fixed cameras in a sphere with a radius of 1.5 m. The nearest place along a view's axis is its corner.
    rays, paper = directions(180, 512), texture(512, 512, 0)
    eyes = []
    for side_m in (-0.0315, 0.0315):
        reach = np.sqrt(1.5**2 - side_m**2 * (1 - rays[..., 0] ** 2)) - side_m * rays[..., 0]
        x, y, z = np.moveaxis(rays * reach[..., None] + (side_m, 0, 0), 2, 0)
        places = np.float32([np.arctan2(x, z), -np.arcsin(y / 1.5)]) / np.float32(np.pi) * 512 + 256
        eyes.append(cv2.remap(paper, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT))
    comfort = stereolint.comfort(np.hstack(eyes), layout="sbs-180")
    assert comfort.display == "panorama"
    assert comfort.nearest_m == pytest.approx(1.5 / math.sqrt(3), rel=0.1)


@pytest.mark.parametrize("bad", [np.zeros((3, 3)), np.zeros((200, 320, 3)), np.full((200, 320), np.nan), "none.npy"])
def test_a_wrong_disparity_map_is_refused(bad):
    with pytest.raises(UsageError, match="disparity map"):
        stereolint.comfort(*scene(0), display="tv", disparity=bad)


def test_a_users_disparity_map_replaces_matching():
    truth = view((0, tv_px(2)))[1]
    truth[::7, ::5] = np.inf
    assert stereolint.comfort(*scene(0, 0), display="tv", disparity=truth).score == pytest.approx(2, abs=0.05)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(list(DISPLAYS)), st.floats(-8, 8), st.floats(0.2, 8), st.floats(1.2, 4.8), st.booleans())
def test_the_solver_meets_its_target_with_the_best_screen_plane(name, far_deg, span_deg, target, converge):
    depth = Depth(Zone(DISPLAYS[name]), far_deg + span_deg, far_deg, far_deg - 0.1, 0.05, Misalignment())
    scale, shift = solve(depth, target, converge=converge)
    score = depth.score(scale, shift)
    assert score >= target if scale == MAX_SCALE else score == pytest.approx(target)
    if converge and not depth.zone.is_headset:
        assert score >= max(depth.score(scale, shift + nudge) for nudge in (-1e-4, 1e-4))
    else:
        assert shift == 0

"""Layers of known colours in known places."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stereolint.capture.driving import EyeCamera
from stereolint.capture.openxr.compositing import Frustum, Layer, compose, depth_in_metres, quad_layer
from stereolint.capture.openxr.rigid import IDENTITY, Rigid
from stereolint.geometry.cameras import Pose

SIZE, FRUSTUM = (96, 80), Frustum(-1.4, 1.0, -1.1, 0.9)
CAMERA = EyeCamera(0, 0, *FRUSTUM)
NOISE = np.random.default_rng(0).integers(0, 256, (80, 96, 4), np.uint8)
angles = st.floats(-50, 50)


def flat(*rgba):
    return np.full((4, 4, 4), rgba, np.uint8)


def quad(rgba, pose, size_m=(1, 1), blends=False, is_premultiplied=True):
    return quad_layer(rgba, pose, size_m, IDENTITY, blends=blends, is_premultiplied=is_premultiplied)


def shown(*layers):
    return compose(list(layers), IDENTITY, FRUSTUM, SIZE)


def pixel_of(point_m):
    return tuple(np.rint(CAMERA.project(np.array(point_m), SIZE)).astype(int)[::-1])


@settings(derandomize=True, max_examples=20, deadline=None)
@given(angles, angles, angles)
def test_rigid_agrees_with_pose(yaw, pitch, roll):
    pose, rigid, point = Pose((1, 2, 3), yaw, pitch, roll), Rigid.at(1, 2, 3, yaw, pitch, roll), Rigid.at(0.3, -2, 5)
    assert (rigid @ point).position_m == pytest.approx(pose.to_room(point.position_m))
    assert (rigid.inverse() @ point).position_m == pytest.approx(pose.from_room(point.position_m))


def test_a_projection_through_the_eyes_own_camera_is_taken_exactly():
    assert np.array_equal(shown(Layer(NOISE, IDENTITY, FRUSTUM))[0], NOISE[..., :3])


def test_a_projection_with_another_frustum_is_fitted_to_the_eye():
    upside_down = Layer(NOISE[::-1], IDENTITY, FRUSTUM._replace(bottom=0.9, top=-1.1))
    assert np.array_equal(shown(upside_down)[0], NOISE[..., :3])
    wider = Layer(np.pad(NOISE, ((0, 0), (0, 16), (0, 0))), IDENTITY, FRUSTUM._replace(right=1.4))
    assert np.array_equal(shown(wider)[0], NOISE[..., :3])


@settings(derandomize=True, max_examples=20, deadline=None)
@given(angles, angles, angles)
def test_a_quad_has_its_corners_and_its_depth_where_its_pose_puts_them(yaw, pitch, roll):
    quarters = np.uint8([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (255, 255, 0, 255)]])
    rgb, depth_m = shown(quad(quarters.repeat(64, 0).repeat(64, 1), Rigid.at(0, 0, -2, yaw, pitch, roll), (1.6, 1.2)))
    pose = Pose((0, 0, -2), yaw, pitch, roll)
    for row, column in np.ndindex(2, 2):
        point_m = pose.to_room((0.9 * (column - 0.5), 0.7 * (0.5 - row), 0))
        assert tuple(rgb[pixel_of(point_m)]) == tuple(quarters[row, column, :3])
        assert depth_m[pixel_of(point_m)] == pytest.approx(-point_m[2], rel=0.05)
    assert (rgb[0, 0].max(), depth_m[0, 0]) == (0, np.inf)


def test_a_quad_is_not_seen_from_behind_nor_behind_the_eye():
    assert quad(flat(255, 255, 255, 255), Rigid.at(0, 0, -2, 180)) is None
    assert not shown(quad(flat(255, 255, 255, 255), Rigid.at(0, 0, 2, 180)))[0].any()
    floor = shown(quad(flat(255, 255, 255, 255), Rigid.at(0, -1, 0, pitch_deg=-90), (20, 20)))[0]
    assert floor[-1].all()
    assert not floor[: pixel_of((0, 0, -1))[0]].any()


@pytest.mark.parametrize(
    ("red", "flags", "expected"),
    [
        (255, {}, (255, 0, 0)),
        (188, {"blends": True}, (188, 0, 187)),
        (255, {"blends": True, "is_premultiplied": False}, (188, 0, 187)),
    ],
)
def test_half_of_red_over_blue_is_mixed_in_linear_light(red, flags, expected):
    layers = Layer(flat(0, 0, 255, 0), IDENTITY, FRUSTUM), quad(flat(red, 0, 0, 128), Rigid.at(0, 0, -2), **flags)
    rgb, depth_m = shown(*layers)
    assert tuple(rgb[pixel_of((0, 0, -2))]) == expected
    assert depth_m is None


def test_fine_print_on_a_distant_quad_does_not_alias():
    stripes = np.tile(np.uint8([0, 255])[None, :, None], (512, 256, 4))
    row, column = pixel_of((0, 0, -2))
    assert np.ptp(shown(quad(stripes, Rigid.at(0, 0, -2)))[0][row, column - 6 : column + 6]) < 20


@pytest.mark.parametrize(
    ("stored", "stored_range", "range_m"),
    [
        ([0, 5 / 9, 1], (0, 1), (1, 10)),
        ([1, 4 / 9, 0], (0, 1), (10, 1)),
        ([1, 0.5, 0], (0, 1), (np.inf, 1)),
        ([0.5, 0.75, 1], (0.5, 1), (1, np.inf)),
    ],
)
def test_depth_of_every_convention(stored, stored_range, range_m):
    assert depth_in_metres(np.float32([stored]), stored_range, range_m)[0] == pytest.approx([1, 2, np.inf])

"""A frame's disparity from those of the frames around it."""

import cv2
import numpy as np
import pytest
from layers import scene, view

from stereolint.geometry.dense.between import KeyFrame, match_between
from stereolint.geometry.dense.matching import DenseMatch


def panned(picture, step_px):
    return np.ascontiguousarray(picture[:, step_px : step_px + 280])


def key_frame(layers, step_px=0, zoom=1.0):
    """With its true disparity, at `zoom` times the size."""
    truth = cv2.resize(panned(view(layers)[1], step_px) * zoom, None, None, zoom, zoom, cv2.INTER_NEAREST_EXACT)
    return KeyFrame.of(DenseMatch.from_left(truth), tuple(panned(eye, step_px) for eye in scene(*layers)))


@pytest.mark.parametrize("later_zoom", [1.0, 0.8])
def test_depth_follows_a_panning_camera_and_a_card_that_comes_nearer(later_zoom):
    eyes = tuple(panned(eye, 5) for eye in scene(4, 16.4))
    match = match_between(key_frame((4, 16)), key_frame((4, 17.2), 15, later_zoom), eyes, 1 / 3)
    assert (np.abs(match.disparity[0] - panned(view((4, 16.4))[1], 5)) < 0.1).mean() > 0.97


@pytest.mark.parametrize("card_px", [10, 20])
def test_a_leap_in_depth_is_taken_from_the_side_that_fits(card_px):
    eyes = tuple(panned(eye, 0) for eye in scene(4, card_px))
    match = match_between(key_frame((4, 10)), key_frame((4, 20)), eyes, 1 / 3)
    assert np.median(match.disparity[1][60:140, 120:200]) == pytest.approx(card_px, abs=0.1)


def test_a_frame_with_something_new_is_left_to_the_search():
    eyes = tuple(panned(eye, 0) for eye in scene(4, 16))
    assert match_between(key_frame((4,)), key_frame((4,)), eyes, 1 / 3) is None

"""What the network is shown. Stored models depend on these values."""

import cv2
import numpy as np
import pytest
from planted import eyes

from stereolint.core.pair import StereoPair
from stereolint.detect.features import CHANNELS, features
from stereolint.detect.features.sparks import sparks
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import CELLS, SIZE


def planes_of(left, right):
    planes, columns = features(Geometry(StereoPair(left, right)))
    return [dict(zip(CHANNELS, eye, strict=True)) for eye in planes], columns


def test_a_flat_scene_leaves_nothing_unexplained():
    planes, columns = planes_of(*eyes(*SIZE, disparity=40))
    for eye in planes:
        usual = {name: np.median(plane[:, 16:]) for name, plane in eye.items()}
        assert {usual[name] for name in CHANNELS if name.endswith(("gap", "step"))} == {128}
        assert {usual[name] for name in ("unexplained", "best_cost", "brighter", "darker", "best_agreement")} == {0}
        # The outer band is ten cells wide, and each further cell has room for one more.
        assert not eye["room"][:, :6].any()
        assert eye["room"][0, [10, 20, 60]] == pytest.approx([32, 112, 255], abs=1)
    assert columns[:, 0, 16] == pytest.approx([(CELLS[0] - 1 - 66 + 10 + 0.5) / CELLS[0] * 2 - 1] * 2, abs=0.002)


def test_a_red_patch_in_one_eye_shows_with_opposite_signs():
    left, right = eyes(*SIZE, disparity=40)
    left[200:216, 200:216] = cv2.add(left[200:216, 200:216], (50, 0, 0, 0))
    (own, other), _ = planes_of(left, right)
    in_left, in_right = (52, 52), (52, CELLS[0] - 1 - 42)
    root_of_fifty = 127 * (50 / 128) ** 0.5
    assert own["red_gap"][in_left] == pytest.approx(128 + root_of_fifty, abs=4)
    assert other["red_gap"][in_right] == pytest.approx(128 - root_of_fifty, abs=4)
    assert own["unexplained"][in_left] == pytest.approx(255 * (100 / 255) ** 0.5, abs=12)
    assert own["unexplained"][in_left] == pytest.approx(other["other_unexplained"][in_right], abs=12)


@pytest.mark.parametrize("seed", range(3))
def test_sparks_are_what_opencv_computes(seed):
    rng = np.random.default_rng(seed)
    own, other = (cv2.blur(eye, (5, 3)) for eye in rng.integers(0, 256, (2, *SIZE[::-1]), np.uint8))
    disparity = np.float32(rng.integers(-900, 900, (CELLS[1], 2 * CELLS[0])) / 16 + 0.013)
    rows, columns = np.indices(own.shape, np.float32)
    matches = cv2.resize(2 * disparity, SIZE) + columns[:, ::-1]
    seen = cv2.remap(other, matches, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    near = np.ones((3, 5), np.uint8)
    excesses = cv2.subtract(own, cv2.dilate(seen, near)), cv2.subtract(cv2.erode(seen, near), own)
    for found, excess in zip(sparks(own, other, disparity), excesses, strict=True):
        expected = cv2.resize(np.float32(excess).clip(0, 85) * 3, CELLS, interpolation=cv2.INTER_AREA)
        assert expected.mean() > 1
        assert np.abs(found - expected).max() <= 1

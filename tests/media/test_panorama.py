import cv2
import numpy as np
import pytest
from planted import eyes
from room import directions, room

from stereolint import check, media
from stereolint.core.boxes import EYES, overlap
from stereolint.core.judgement import Evidence, Judgement
from stereolint.core.pair import Panorama, StereoPair
from stereolint.core.result import Finding
from stereolint.detect.panorama import judge_views
from stereolint.media.panorama_views import level_views


def sphere(span_deg):
    waves = np.random.default_rng(0).normal(0, 3, (3, 36))
    return np.uint8(128 + 9 * np.sin(directions(span_deg, 256) @ waves + 1).reshape(256, -1, 3, 12).sum(axis=3))


def differences(pair):
    heat = np.float32(cv2.absdiff(*pair.eyes).max(axis=2) > 40)
    found = [Finding("object_omission", 0.9, dict.fromkeys(EYES, cv2.boundingRect(np.uint8(heat))), "")] * bool(
        heat.any()
    )
    return Judgement(float(heat.max()), found, lambda: Evidence(*pair.eyes, (heat, heat)))


@pytest.mark.parametrize(("span_deg", "stack", "layout"), [(360, np.vstack, "tb-360"), (180, np.hstack, "sbs-180")])
def test_a_panorama_is_told_by_its_poles(span_deg, stack, layout):
    pair = media.read_pair(stack([sphere(span_deg)] * 2))
    assert (pair.layout, pair.projection) == (layout, Panorama(-span_deg / 2, span_deg / 2))
    assert media.read_pair(stack([sphere(span_deg)] * 2), layout="flat").projection is None


@pytest.mark.parametrize("width", [256, 512])
def test_a_plain_sky_and_floor_make_no_panorama(width):
    left, right = eyes(width, 256)
    for eye in (left, right):
        eye[:30], eye[-30:] = (120, 170, 230), (60, 90, 40)
    assert media.read_pair(left, right).projection is None


@pytest.mark.parametrize(
    ("span_deg", "x", "y"),
    [
        *[(360, 0, 120), (360, 290, 50), (360, 420, 190), (180, 30, 110), (180, 130, 55)],
        *[(360, 100, 10), (360, 300, 225), (180, 120, 12), (180, 100, 222)],  # in the caps
    ],
)
def test_a_fault_is_found_once_and_where_it_is(span_deg, x, y):
    shot = np.vstack([sphere(span_deg)] * 2)
    shot[256 + y : 256 + y + 20, x : x + 20] = 0
    judgement = judge_views(media.read_pair(shot, layout=f"tb-{span_deg}"), differences)
    (finding,) = judgement.findings
    assert overlap(finding.boxes["left"], (x, y, 20, 20)) > 0.3
    assert overlap(finding.boxes["right"], (x, 256 + y, 20, 20)) > 0.3
    heat = cv2.resize(judgement.evidence().heat[0], (shot.shape[1], 256))
    assert heat[y + 10, x + 10] > 0.9 > 0.02 > heat.mean()


@pytest.mark.parametrize(
    ("span_deg", "fade", "ball"), [(360, False, (40, 70)), (360, True, (-100, -75)), (180, False, (20, -72))]
)
def test_a_ball_near_a_pole_is_a_fault_only_if_one_eye_lacks_it(span_deg, fade, ball):
    left, right = room(span_deg, fade=fade, ball=ball, in_both=True, height=384)
    assert check(left, right, layout=str(span_deg)).ok
    x, y, width, height = (
        check(left, room(span_deg, fade=fade, height=384)[1], layout=str(span_deg)).findings[0].boxes["left"]
    )
    assert 0 < (ball[0] + span_deg / 2) * 384 / 180 - x < width
    assert 0 < (90 - ball[1]) * 384 / 180 - y < height


def test_half_a_turn_that_was_cut_from_a_full_one_is_no_fault():
    """Its eyes turn with the view, so near things differ along other lines than they do between fixed cameras."""
    cut = [eye[:, 256:768].copy() for eye in room(360)]
    for both, fixed in ((cut, False), (room(180), True)):
        assert level_views(StereoPair(*both), Panorama(-90, 90))[0].has_fixed_cameras == fixed
    assert check(*cut, layout="180").ok


def test_the_tags_may_put_half_a_turn_anywhere():
    left, right = sphere(180), sphere(180)
    right[120:140, 220:240] = 0
    judgement = judge_views(StereoPair(left, right, projection=Panorama(-180, 0)), differences)
    assert overlap(judgement.findings[0].boxes["right"], (220, 120, 20, 20)) > 0.3


def test_a_fault_all_round_is_one_finding():
    pair = media.read_pair(sphere(360), 0 * sphere(360), layout="360")
    assert len(judge_views(pair, differences).findings) == 1


def test_fixed_cameras_differ_only_along_the_rows_of_a_view():
    """The planes through the baseline are the same for both eyes, so each must fall on one row."""
    _, up, ahead = directions(180, 256).transpose(2, 0, 1)
    tilt = np.float32(np.degrees(np.arctan2(up, ahead)))
    blank = np.zeros((*tilt.shape, 3), np.uint8)
    for view in level_views(StereoPair(blank, blank), Panorama(-90, 90)):
        x, y = view.to_panorama(*np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in view.size)))
        seen = cv2.remap(tilt, np.float32(x - 0.5), np.float32(y - 0.5), cv2.INTER_LINEAR)
        assert np.ptp(seen, axis=1).max() < 0.5

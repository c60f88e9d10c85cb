"""A finding on the whole view needs evidence that a person would accept."""

import cv2
import numpy as np
import pytest
from eye_edits import graded
from planted import texture
from skimage import data
from view_faults import ghosts

from stereolint.core.pair import StereoPair
from stereolint.detect import judge
from stereolint.detect.checks import ghosting, near_sky, no_stereo, relation, tone
from stereolint.detect.subject import Subject
from stereolint.geometry.analysis import Geometry


def found(check, left, right):
    subject = Subject(Geometry(StereoPair(np.ascontiguousarray(left), np.ascontiguousarray(right))))
    return [finding for finding in check(subject) if finding.confidence >= 0.5]


def test_a_tint_counts_only_if_it_can_be_seen(clean):
    """The same ratio of blue, in a grey room and in an orange one that has next to no blue."""
    for light, count in (((1, 1, 1), 1), ((1.3, 0.7, 0.16), 0)):
        left, right = (graded(eye, light) for eye in clean.eyes)
        assert len(found(tone.check_colour, left, graded(right, (1, 1, 1.18)))) == count


@pytest.mark.parametrize("share", [0.15, 0.3, 0.42])
def test_a_ghost_is_measured(clean, share):
    [finding] = found(ghosting.check, *ghosts(clean.left[:, :-60], clean.right[:, 60:], share))
    assert finding.size == pytest.approx(share, abs=0.02)


def landscape(sky_px):
    """Clouds at a disparity of `sky_px`, behind peaks at 1 pixel, above ground that comes nearer."""
    clouds = cv2.GaussianBlur(texture(560, 576, seed=1), (0, 0), 2) // 2 + np.uint8([70, 100, 125])
    ground, (y, x) = texture(560, 576) // 2, np.indices((576, 512), np.float32)

    def eye(side):
        at = x + side * np.maximum(1, (y - 300) / 24)
        is_sky = y < 220 + np.abs(at % 64 - 32) * 2
        land = cv2.remap(ground, at, y, cv2.INTER_LINEAR)
        return np.where(is_sky[..., None], clouds[:, side * sky_px :][:, :512], land)

    return eye(0), eye(1)


def test_a_sky_that_is_nearer_than_the_skyline():
    [finding] = found(near_sky.check, *landscape(11))
    assert finding.size == pytest.approx(10 / 512, rel=0.2)
    assert not found(near_sky.check, *landscape(0))


def test_a_faint_near_thing_in_an_empty_sky_is_not_the_sky():
    def wisp(eye, left_px):
        eye[eye[..., 2] > 127] = (150, 180, 205)
        eye[40:210, left_px : left_px + 24] += 14
        return eye

    left, right = landscape(0)
    assert not found(near_sky.check, wisp(left, 250), wisp(right, 239))


@pytest.mark.parametrize("photo", [data.gravel, data.grass])
def test_a_photograph_at_infinity_is_not_missing_parallax(photo):
    sky = cv2.resize(np.broadcast_to(np.atleast_3d(photo()), (*photo().shape[:2], 3)), (620, 576))
    assert not found(no_stereo.check, sky[:, :512], sky[:, 108:])


@pytest.mark.parametrize("offset_px", [-100, 110])
def test_the_order_of_the_eyes_does_not_follow_the_offset(clean, offset_px):
    def categories(left, right):
        first, second = np.s_[:, : -abs(offset_px)], np.s_[:, abs(offset_px) :]
        eyes = (left[first], right[second]) if offset_px > 0 else (left[second], right[first])
        return [finding.category for finding in judge(StereoPair(*eyes)).findings]

    assert categories(clean.left, clean.right) == []
    assert categories(clean.right, clean.left) == ["swapped_eyes"]


def test_a_symmetric_scene_is_not_a_mirrored_eye():
    bars = np.uint8(128 + 90 * np.sin(np.abs(np.arange(520) - 259.5)[None] / np.linspace(2, 6, 576)[:, None]))
    scene = np.dstack([bars] * 3)
    assert not found(relation.check_flip, scene[:, :512], scene[:, 8:])


def test_a_still_that_is_blank_in_both_eyes_says_so(clean):
    assert "blank" in judge(StereoPair(*np.zeros((2, 64, 64, 3), np.uint8))).summary
    assert judge(clean).summary is None

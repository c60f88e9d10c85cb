"""What a video's pixels show by themselves, with a method that finds nothing."""

import cv2
import numpy as np
import pytest
from planted import eyes, panning, texture, write_clip

from stereolint.core.boxes import share_inside
from stereolint.core.judgement import Judgement
from stereolint.detect.video.pipeline import examine_video
from stereolint.media import Source, Video

WIDTH, HEIGHT, DISPARITY = 160, 176, 6


@pytest.fixture
def findings(tmp_path):
    def run(frames, crf="20"):
        clip = write_clip(tmp_path / "clip.mkv", [np.hstack(frame) for frame in frames], crf=crf)
        video = Video(Source.of(clip), layout="sbs")
        return examine_video(video, lambda pair, **_: Judgement(0.1, [], None), threads=1).result.findings

    return run


def lit(frames, span, side, x, *, size=14, speed=3):
    """With a white square on the scene, at `x` in the span's first frame."""
    frames = [[eye.copy() for eye in frame] for frame in frames]
    for index in range(span[0], span[1] + 1):
        at = x - speed * (index - span[0])
        frames[index][side][80 : 80 + size, at : at + size] = 255
    return frames


@pytest.mark.parametrize(("side", "span", "speed"), [(0, (3, 4), 3), (1, (3, 12), 3), (1, (4, 9), 0)])
def test_a_place_that_blinks_in_one_eye_has_its_frames_and_its_box(findings, side, span, speed):
    (finding,) = findings(lit(panning(16, speed=speed), span, side, 90, speed=speed))
    assert (finding.frames, ("left", "right")[side] in finding.message) == (span, True)
    in_left = 90 + side * DISPARITY
    for box, x in ((finding.boxes["left"], in_left), (finding.boxes["right"], WIDTH + in_left - DISPARITY)):
        assert share_inside((x, 80, 14, 14), box) > 0.8
        assert box[2] < 40


def test_frames_that_the_recorder_repeats_hide_no_blink(findings):
    (finding,) = findings([frame for frame in lit(panning(10), (3, 6), 0, 90) for _ in range(2)])
    assert finding.frames == (6, 13)


def test_a_lamp_that_both_eyes_see_may_blink(findings):
    assert not findings(lit(lit(panning(10), (3, 6), 0, 90), (3, 6), 1, 90 - DISPARITY))


def test_a_lamp_beyond_the_other_eyes_view_may_blink(findings):
    still = [eyes(disparity=36)] * 12
    assert not findings(lit(still, (4, 7), 0, 14, speed=0))
    assert len(findings(lit(still, (4, 7), 0, 70, speed=0))) == 1


def test_a_glint_is_no_fault(findings):
    assert not findings(lit(panning(10), (3, 5), 0, 90, size=2))


def test_eyes_that_are_exchanged_for_a_while_are_swapped(findings):
    frames = [frame[:: -1 if 3 <= at <= 6 else 1] for at, frame in enumerate(panning(10, speed=0))]
    assert [(one.category, one.frames) for one in findings(frames)] == [("swapped_eyes", (3, 6))]


def test_an_eye_that_blurs_and_sharpens_again(findings):
    grain = np.random.default_rng(0).integers(0, 20, (HEIGHT, WIDTH + DISPARITY, 1), np.uint8)
    left, right = (eye + grain[:, start : start + WIDTH] for eye, start in zip(eyes(), (0, DISPARITY), strict=True))
    frames = [(left, cv2.blur(right, (3, 3)) if 4 <= at <= 8 else right) for at in range(13)]
    (finding,) = findings(frames, crf="0")  # a lossy encoder would blur other frames too
    assert (finding.frames, finding.message[:13]) == ((4, 8), "The right eye")


@pytest.mark.parametrize("seed", range(2))
def test_dropped_frames_and_a_waving_hand_are_no_faults(findings, seed):
    rng, hand, frames = np.random.default_rng(seed), texture(30, 30, seed=9), []
    for at, frame in enumerate(panning(32)):
        x, y = round(70 + 40 * np.sin(at / 4 + seed)), round(70 + 50 * np.sin(at / 7))
        left, right = (eye.copy() for eye in frame)
        left[y : y + 30, x : x + 30] = right[y : y + 30, x - 16 : x + 14] = hand
        frames += [(left, right)] * (rng.random() > 0.35)
    assert not findings(frames)

import weakref
from itertools import cycle

import av
import cv2
import numpy as np
import pytest
from layers import scene, tv_px
from planted import distance, write_clip

import stereolint
from stereolint import media
from stereolint.api import Rater
from stereolint.core.displays import DISPLAYS
from stereolint.core.errors import InputError
from stereolint.methods import Method
from stereolint.retarget import soundness
from stereolint.retarget.goal import Plan
from stereolint.retarget.video.course import Course, plan_shots
from stereolint.retarget.video.frames import render_clip
from stereolint.viewing.inputs.choice import DisplayChoice
from stereolint.viewing.inputs.reader import SceneReader
from stereolint.viewing.scene import Scene
from stereolint.viewing.score import Depth, Misalignment
from stereolint.viewing.video.timeline import Measurement
from stereolint.viewing.zone import Zone

SIZE = (192, 120)


def frame(degrees, seed=0):
    return np.hstack(scene(0, tv_px(degrees, SIZE[0]), size=SIZE, seed=seed))


def frames_of(path):
    return [frame.pair for frame in media.Video(path, layout="sbs")]


def sound_of(path):
    with av.open(str(path)) as file:
        return [bytes(packet) for packet in file.demux(audio=0)]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Black, a mild shot in which the card leaps forward at frame 13, and a cut to a flat shot at frame 24."""
    frames = [0 * frame(0)] * 2 + [frame(0.5)] * 11 + [frame(2.5)] * 11 + [frame(0.6, seed=5)] * 12
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", frames, sound=True, movflags="faststart", g="6")


def test_comfort_finds_the_worst_moment_and_each_jump(clip):
    comfort = stereolint.comfort(clip, display="tv")
    assert comfort.score == pytest.approx(1.7, abs=0.1)
    assert [moment["frames"] for moment in comfort.extra["worst"]] == [[13, 23]]
    assert [(jump["frame"], jump["cut"]) for jump in comfort.extra["jumps"]] == [(13, False), (24, True)]
    assert comfort.extra["jumps"][0]["change_deg"] == pytest.approx(2, abs=0.15)
    assert comfort.extra["timeline"][0]["score"] == pytest.approx(3.8, abs=0.15)


def test_a_cut_off_video_gives_its_score_so_far_and_is_never_adjusted(clip, tmp_path):
    short = tmp_path / "short.mp4"
    short.write_bytes(clip.read_bytes()[: clip.stat().st_size * 6 // 10])
    result = Rater(SceneReader(DisplayChoice.create("tv"), report=tmp_path / "page"), Method("comfort"))(
        media.Source.of(short)
    )
    assert result.verdict == "error"
    assert result.extra["comfort"]["timeline"]
    assert result.extra["pictures"][0]["title"] == "Comfort over time"
    with pytest.raises(InputError):
        stereolint.adjust(short, baseline_scale=0.5).save(tmp_path / "out.mp4")
    assert not list(tmp_path.glob("*out*"))


def test_adjust_makes_every_shot_comfortable_and_keeps_the_sound(clip, tmp_path):
    adjustment = stereolint.adjust(clip, display="tv", converge=False)
    (out,) = adjustment.save(tmp_path / "out.mp4")
    afresh = {point["frame"]: point["score"] for point in stereolint.comfort(out, display="tv").extra["timeline"]}
    assert min(afresh.values()) > 2.7
    assert afresh[35] == pytest.approx(3, abs=0.3)
    assert adjustment.baseline_range == pytest.approx([0.4, 1 / 0.6], rel=0.12)
    assert sound_of(out) == sound_of(clip)


def test_scale_one_gives_the_same_frames(clip, tmp_path):
    (out,) = stereolint.adjust(clip, display="tv", baseline_scale=1).save(tmp_path / "same.mkv", codec="ffv1")
    pairs = list(zip(frames_of(clip), frames_of(out), strict=True))
    assert max(distance(np.hstack(before.eyes), np.hstack(after.eyes)) for before, after in pairs) < 1


def test_noise_does_not_make_a_still_scene_flicker(tmp_path):
    rng = np.random.default_rng(0)
    noisy = [np.uint8(frame(3) + rng.normal(0, 1.5, (120, 384, 3))) for _ in range(6)]
    source = write_clip(tmp_path / "still.mp4", noisy, crf="4")
    (out,) = stereolint.adjust(source, baseline_scale=2).save(tmp_path / "out.mkv", codec="ffv1")
    assert np.quantile(np.ptp([pair.left for pair in frames_of(out)], axis=0), 0.999) < 12


def test_a_frame_is_freed_without_the_garbage_collector():
    frame_scene = Scene(stereolint.StereoPair(*scene(0, 4)), DISPLAYS["tv"])
    assert frame_scene.profile.score() < 5
    remains = weakref.ref(frame_scene)
    del frame_scene
    assert remains() is None


def test_a_video_of_unrelated_eyes_is_refused(tmp_path):
    halves = np.hstack([frame(0, seed)[:, : SIZE[0]] for seed in (1, 7)])
    with pytest.raises(InputError, match="cannot be matched"):
        stereolint.adjust(write_clip(tmp_path / "two.mp4", [halves] * 4), display="tv", layout="sbs")


def test_the_baseline_eases_ahead_of_a_deep_moment():
    def depth(near_deg):
        return Depth(Zone(DISPLAYS["tv"]), near_deg, 0, 0, 0, Misalignment())

    samples = [Measurement(index, index / 6, 0, depth(3 if 30 <= index < 42 else 1)) for index in range(72)]
    course = Course(plan_shots(samples, 3, converge=False), Plan(1.0))
    scales = np.array([course.at(0, index / 30).scale for index in range(360)])
    assert scales[[0, -1]] == pytest.approx(1, abs=0.01)
    assert np.abs(np.diff(np.log(scales))).max() < 0.035
    assert min(sample.depth.score(course.at(0, sample.time_s).scale) for sample in samples) > 2.85


def test_threads_change_no_result(clip, monkeypatch):
    def run(threads):
        monkeypatch.setattr(cv2, "getNumThreads", lambda: threads)
        adjustment = stereolint.adjust(clip, display="tv")
        rendered = render_clip(adjustment.video, adjustment.display, adjustment.course)
        return (adjustment.before, adjustment.after), [eyes[0].tobytes() for _, eyes, _ in rendered]

    assert run(1) == run(3)


def test_a_flash_is_rendered_with_the_last_disparity_and_leaves_no_trace(tmp_path):
    flash = np.hstack([frame(3)[:, : SIZE[0]], frame(3, seed=9)[:, SIZE[0] :]])
    source = write_clip(tmp_path / "flash.mp4", [frame(3), flash, frame(3), frame(3)], crf="4")
    rendered = list(render_clip(media.Video(source, layout="sbs"), None, Course({}, Plan(2), cuts=set())))
    assert all(done for *_, done in rendered)
    assert max(distance(rendered[index][1][0], frame(6)[:, : SIZE[0]]) for index in (0, 2, 3)) < 4


def test_a_shot_keeps_one_set_of_bars_over_what_neither_eye_saw(tmp_path):
    frames = [np.hstack(scene(6 + step / 4, 24, size=SIZE)) for step in range(8)]
    adjustment = stereolint.adjust(write_clip(tmp_path / "in.mp4", frames, crf="4"), display="tv", layout="sbs")
    rendered = render_clip(adjustment.video, adjustment.display, adjustment.course)
    bars_px = {int(eye.any(axis=(0, 2))[::-1].argmax()) for _, eyes, _ in rendered for eye in eyes}
    assert len(bars_px) == 1
    assert bars_px.pop() == pytest.approx(tv_px(1, SIZE[0]), abs=1.5)


def test_something_that_shows_between_two_searched_frames_gets_its_own_depth(tmp_path):
    frames = [np.hstack(scene(*layers, size=SIZE)) for layers in ([4], [4, 20], [4], [4])]
    source = media.Video(write_clip(tmp_path / "pop.mp4", frames, crf="4"), layout="sbs")
    _, (left, _), _ = list(render_clip(source, None, Course({}, Plan(0.5), cuts=set())))[1]
    assert distance(left, scene(2, 10, size=SIZE)[0]) < 3


@pytest.mark.parametrize(
    ("sound_renders", "scale", "softened", "limit"),
    [
        ([True], 0.4, False, None),
        ([False, True], 0.4, True, None),
        ([False, False, False, True], 0.4**0.5, False, "detector"),
    ],
)
def test_a_shot_whose_render_the_detector_faults_gets_a_gentler_one(
    tmp_path, monkeypatch, sound_renders, scale, softened, limit
):
    answers = cycle(sound_renders)
    monkeypatch.setattr(soundness, "_is_sound", lambda *_: next(answers))
    source = write_clip(tmp_path / "in.mp4", [frame(2.5)] * 2)
    adjustment = stereolint.adjust(source, display="tv", layout="sbs", converge=False)
    assert adjustment.baseline_scale == pytest.approx(scale, abs=0.03)
    assert (adjustment.softened, adjustment.limited_by) == (softened, limit)


def test_a_swapped_video_is_named_and_not_deepened(clean, tmp_path):
    source = write_clip(tmp_path / "in.mp4", [np.hstack([clean.right, clean.left])] * 2)
    adjustment = stereolint.adjust(source, display="phone", layout="sbs", target=1.2)
    assert (adjustment.baseline_scale, adjustment.limited_by) == (1, "swapped_eyes")


def test_frames_that_are_too_large_to_hold_give_the_same_comfort(clip, monkeypatch):
    held = stereolint.comfort(clip, display="tv")
    monkeypatch.setattr("stereolint.viewing.video.survey._MAX_HELD_BYTES", 0)
    assert stereolint.comfort(clip, display="tv") == held

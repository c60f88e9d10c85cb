import tracemalloc

import cv2
import numpy as np
import pytest
from planted import eyes, panning, write_clip

from stereolint.core.boxes import EYES
from stereolint.core.errors import InputError
from stereolint.core.judgement import Judgement
from stereolint.core.result import Finding
from stereolint.detect.video.pipeline import examine_video
from stereolint.media import Source, Video

WIDTH, HEIGHT = 160, 176
MAGENTA = (255, 0, 255)


def magenta_judge(pair, **_):
    """Stands in for a method: it finds each magenta patch, and nothing else."""
    findings = []
    for eye in pair.eyes:
        _, _, stats, _ = cv2.connectedComponentsWithStats(cv2.inRange(eye, (225, 0, 225), (255, 25, 255)))
        for *box, area in stats[1:].tolist():
            boxes = {side: pair.source_box(side, tuple(box)) for side in EYES}
            findings.append(Finding("unilateral_object", 0.6 + area / 10_000, boxes, "A patch."))
    return Judgement(max((finding.confidence for finding in findings), default=0.1), findings, None)


def patched(frames, span, x=60, y=60, speed=0):
    frames = [(left, right.copy()) for left, right in frames]
    for index in range(span[0], span[1] + 1):
        at = x + speed * (index - span[0])
        frames[index][1][y : y + 24, at : at + 24] = MAGENTA
    return frames


@pytest.fixture
def check(tmp_path, monkeypatch):
    def run(frames, judge=magenta_judge, **options):
        if judge is not magenta_judge:  # such a judge counts its calls
            monkeypatch.setattr("stereolint.detect.video.pipeline.STRIDE_FRAMES", options.pop("stride", 1))
        clip = write_clip(tmp_path / "clip.mkv", [np.hstack(frame) for frame in frames], crf="20")
        return examine_video(Video(Source.of(clip)), judge, **{"threads": 1, **options}).result

    return run


def spans(result):
    return sorted(finding.frames for finding in result.findings)


def scripted(answers):
    """A method that finds something at a fixed place in the given calls, with the given confidence."""
    calls = iter(range(10_000))

    def judge(pair, **_):
        confidence = answers.get(next(calls))
        boxes = {eye: pair.source_box(eye, (60, 60, 24, 24)) for eye in EYES}
        return Judgement(
            confidence or 0.1, [Finding("object_omission", confidence, boxes, "")] * bool(confidence), None
        )

    return judge


@pytest.mark.parametrize("span", [(5, 5), (5, 6), (0, 4), (8, 19), (0, 19)])
def test_a_moving_fault_is_one_finding_with_its_frames(check, span):
    result = check(patched(panning(20), span, x=20, speed=4))
    assert (result.verdict, spans(result), result.extra["frame_count"]) == ("fault", [span], 20)
    assert result.findings[0].extra["times_s"] == pytest.approx(np.divide(span, 30), abs=0.001)


def test_faults_at_other_times_or_places_stay_apart(check):
    frames = patched(patched(patched(panning(24), (3, 5)), (14, 16)), (0, 23), x=120, y=130)
    assert spans(check(frames)) == [(0, 23), (3, 5), (14, 16)]


def test_one_cause_in_two_places_and_a_flicker_are_one_finding_each(check):
    frames = patched(patched(panning(26), (3, 6)), (3, 6), x=120, y=130)
    for index in (14, 16, 19, 21):
        frames = patched(frames, (index, index))
    assert spans(check(frames)) == [(3, 6), (14, 21)]


def test_the_pixels_give_the_frames_that_the_method_missed(check):
    assert spans(check(patched(panning(24), (4, 19)), scripted({7: 0.7, 8: 0.7, 15: 0.6}))) == [(4, 19)]


def test_a_fault_hides_no_blink_elsewhere(check):
    frames = [(left.copy(), right) for left, right in patched(panning(16, speed=0), (2, 13))]
    for left, _ in frames[6:10]:
        left[130:146, 90:106] = 255
    assert spans(check(frames)) == [(2, 13), (6, 9)]


def test_a_passing_alarm_needs_a_sudden_change_and_a_lasting_one_does_not(check):
    passing = check(panning(24), scripted({7: 0.95, 8: 0.7, 15: 0.6}))
    assert (passing.verdict, passing.score < 0.5) == ("ok", True)
    assert spans(check(panning(56), scripted(dict.fromkeys(range(12, 42), 0.97)))) == [(12, 41)]


def test_pops_at_a_place_that_always_shimmers_bear_out_nothing(check):
    frames = panning(30)
    for first in range(2, 28, 4):
        frames = patched(frames, (first, first + 1))
    assert not [one for one in check(frames, scripted({14: 0.9})).findings if one.category == "object_omission"]


def test_a_fault_that_fills_a_shot_counts_however_short_that_is(check):
    assert spans(check(panning(6) + panning(1, seed=1) + panning(6, seed=2), scripted({6: 0.6}))) == [(6, 6)]


def test_a_jolt_to_one_eye_is_found_where_the_method_sees_nothing(check):
    frames = [(left, np.roll(right, 7 * (4 < at < 9), axis=0)) for at, (left, right) in enumerate(panning(14))]
    (finding,) = check(frames).findings
    assert (finding.frames, finding.message) == (
        (5, 8),
        "The right eye alone changes abruptly, and again 4 frames later.",
    )


def test_an_eye_that_jumps_aside_and_back_is_found_in_a_fast_pan(check):
    frames = panning(14, speed=7)
    jumped = [(left, np.roll(right, -4 * (5 <= at <= 8), axis=1)) for at, (left, right) in enumerate(frames)]
    (finding,) = check(jumped).findings
    assert (finding.frames, finding.message[:9]) == ((5, 8), "The right")
    assert check(jumped, sensitivity=0.1).verdict == "ok"
    assert check([(np.roll(left, -4 * (5 <= at <= 8), axis=1), right) for at, (left, right) in enumerate(jumped)]).ok


def test_an_alarm_cannot_lean_on_the_pop_of_a_fault_beside_it(check):
    frames = [(left, right // (2 if 5 <= at <= 9 else 1)) for at, (left, right) in enumerate(panning(15))]
    alarm = scripted(dict.fromkeys(range(10, 15), 0.95))

    def judge(pair, **_):
        whole = {eye: pair.source_box(eye, (0, 0, *pair.size)) for eye in EYES}
        darker = [Finding("post_processing", 0.99, whole, "")] * int(pair.right.mean() < 0.7 * pair.left.mean())
        return Judgement(0.99, darker + alarm(pair).findings, None)

    assert spans(check(frames, judge)) == [(5, 9)]


def test_a_long_track_is_settled_in_pieces_and_stays_one_finding(check, monkeypatch):
    monkeypatch.setattr("stereolint.detect.video.tracks.LONGEST_FRAMES", 7)
    assert spans(check(patched([eyes()] * 40, (3, 34)))) == [(3, 34)]


def test_cuts_and_fades_do_not_bear_out_an_alarm(check):
    fading = [
        tuple(np.uint8(eye * (abs(index - 5) / 5)) for eye in pair) for index, pair in enumerate(panning(11, seed=1))
    ]
    assert check(panning(8) + fading + panning(8, seed=2), scripted({8: 0.8, 12: 0.8, 19: 0.8})).verdict == "ok"


def test_work_is_skipped_only_where_nothing_changed(check):
    calls = []
    result = check(patched([eyes()] * 20, (9, 10)), lambda pair, **_: calls.append(0) or magenta_judge(pair))
    assert spans(result) == [(9, 10)]
    assert 3 <= len(calls) < 8


def test_quiet_frames_are_passed_over_and_those_around_a_finding_are_not(check):
    judged = []
    frames = patched(panning(40), (17, 18))
    result = check(frames, lambda pair, **_: judged.append(0) or magenta_judge(pair), stride=5)
    assert spans(result) == [(17, 18)]
    assert len(judged) < 20


def test_a_fault_that_slides_in_without_a_pop_has_its_first_frame(check):
    frames = [(left, right.copy()) for left, right in panning(40)]
    for index in range(12, 40):
        frames[index][1][60:84, : 4 * (index - 11)][:, -24:] = MAGENTA
    assert spans(check(frames)) == [(12, 39)]


def test_pops_at_both_ends_bear_out_faint_findings_and_nothing_else_does(check):
    (finding,) = check(patched(panning(16), (4, 9)), scripted({6: 0.1})).findings
    assert (finding.frames, finding.confidence >= 0.5) == ((4, 9), True)
    assert check(panning(30), scripted(dict.fromkeys(range(30), 0.4))).ok


def test_a_blank_recording_is_an_error_and_a_frozen_one_says_so(check):
    with pytest.raises(InputError, match="blank throughout"):
        check([np.zeros((2, HEIGHT, WIDTH, 3), np.uint8)] * 5)
    frozen, moving = check([eyes()] * 6), check(panning(6))
    assert (frozen.ok, "never moves" in frozen.summary, moving.summary) == (True, True, None)
    assert frozen.duration_s == pytest.approx(0.2, abs=0.002)


def wandering(count, *, sideways=False):
    left, right = eyes(WIDTH + 80, HEIGHT + 80)
    places = [
        (40 + round(36 * np.sin(at / 6)), 40 + (not sideways) * round(30 * np.sin(at / 9))) for at in range(count)
    ]
    return [tuple(eye[y : y + HEIGHT, x : x + WIDTH] for eye in (left, right)) for x, y in places]


def late(frames, eye, size, span):
    shown = [max(at - size, 0) if span[0] <= at <= span[1] else at for at in range(len(frames))]
    return [
        (pair[0], frames[at][1]) if eye == "right" else (frames[at][0], pair[1])
        for pair, at in zip(frames, shown, strict=True)
    ]


def lags(result):
    return [(one.category, one.extra["late_eye"], one.extra["lag_frames"], one.frames) for one in result.findings]


@pytest.mark.parametrize(("eye", "size", "span"), [("right", 1, (6, 13)), ("left", 4, (6, 7)), ("right", 3, (8, 19))])
def test_an_eye_that_falls_behind(check, eye, size, span):
    result = check(late(panning(20), eye, size, span))
    assert lags(result) == [("temporal_lag", eye, size, span)]
    assert f"The {eye} eye is {size} frame" in result.findings[0].message


@pytest.mark.parametrize(("eye", "size", "sideways"), [("right", 1, False), ("left", 3, False), ("right", 2, True)])
def test_an_eye_that_is_late_throughout(check, eye, size, sideways):
    frames = late(wandering(48, sideways=sideways), eye, size, (0, 48))[4:]
    assert lags(check(frames)) == [("temporal_lag", eye, size, (0, 43))]


def test_a_cut_that_reaches_one_eye_first(check):
    frames = late([eyes()] * 6 + [eyes(seed=1)] * 8, "right", 2, (0, 14))
    assert lags(check(frames)) == [("temporal_lag", "right", 2, (0, 13))]


def test_a_frozen_eye(check):
    frames = panning(24)
    (finding,) = check([(left, frames[min(at, 4)][1]) for at, (left, _) in enumerate(frames)]).findings
    assert (finding.frames, finding.message) == ((5, 23), "The right eye is more than 12 frames behind the left.")
    assert finding.unjudged


def test_a_fault_behind_a_lag_is_found_with_the_eyes_back_in_step(check):
    def judge(pair, **_):
        """Finds the patch only if the eyes are in step, as a real method would."""
        is_in_step = np.median(cv2.absdiff(pair.left[:, 6:], pair.right[:, :-6])) < 4
        return magenta_judge(pair) if is_in_step else Judgement(0.1, [], None)

    result = check(patched(late(panning(30), "right", 3, (6, 29)), (15, 18)), judge)
    found = {one.category: (one.frames, one.unjudged) for one in result.findings}
    assert found == {"temporal_lag": ((6, 29), None), "unilateral_object": ((15, 18), None)}


def test_a_fault_in_a_looping_animation_is_no_lag(check):
    frames = patched(panning(8) * 4, (18, 21))
    assert [(one.category, one.frames) for one in check(frames).findings] == [("unilateral_object", (18, 21))]


def test_a_lower_eye_or_a_blank_one_is_no_lag(check):
    assert check([(left, np.roll(right, 4, axis=0)) for left, right in wandering(30)]).verdict == "ok"
    blank = check([(left, right * (not 4 < at < 9)) for at, (left, right) in enumerate(panning(14))])
    assert [finding.category for finding in blank.findings] == ["unclassified"]


def test_threads_change_nothing(check):
    frames = patched(panning(12), (3, 5))
    assert check(frames, threads=3) == check(frames)


def test_what_the_method_refuses_is_an_error(check):
    def judge(pair, **_):
        raise InputError("too small")

    with pytest.raises(InputError, match="too small"):
        check(panning(4), judge, threads=2)


def test_a_cut_off_video_gives_its_findings_with_their_best_frames(tmp_path):
    clip = write_clip(tmp_path / "clip.mkv", [np.hstack(frame) for frame in patched(panning(30), (3, 5))], g="5")
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 7 // 10])
    result, exhibits = examine_video(Video(Source.of(clip)), magenta_judge)
    assert (result.verdict, spans(result)) == ("error", [(3, 5)])
    assert [(one.frame, len(one.judgement.findings)) for one in exhibits()] == [(result.findings[0].best_frame, 1)]
    assert "cut short" in result.error


def test_memory_does_not_grow_with_length(tmp_path, monkeypatch):
    monkeypatch.setattr("stereolint.detect.video.lag.watch.STRETCH_FRAMES", 30)
    peaks = []
    for count in (70, 140):
        frames = panning(count, 64, 64, speed=1)
        clip = write_clip(tmp_path / "clip.mkv", [np.hstack(frame) for frame in frames])
        tracemalloc.start()
        examine_video(Video(Source.of(clip)), magenta_judge, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.05 * peaks[0]

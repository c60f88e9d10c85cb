import numpy as np
import pytest
from eye_edits import moved, oval
from planted import eyes, write_clip

import stereolint
from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.clip import settle_alignment
from stereolint.geometry.analysis import Geometry


def on_panels(left, right, degrees=21):
    turned = moved(left, clockwise_deg=degrees), moved(right, clockwise_deg=-degrees)
    return StereoPair(*(eye * oval(eye)[..., None] for eye in turned))


def scene(seed):
    return eyes(256, 288, seed=seed)


def roll_deg(alignment):
    return np.degrees(alignment.terms.roll)


@pytest.mark.parametrize("degrees", [-21, 21, 12])
def test_turned_panels_are_recovered(degrees):
    assert roll_deg(Geometry(on_panels(*scene(0), degrees)).alignment) == pytest.approx(-2 * degrees, abs=0.3)


def test_the_rig_is_what_most_samples_show():
    samples = [on_panels(*scene(seed), degrees) for seed, degrees in enumerate([15, 21, 21, 0, 21])]
    assert roll_deg(settle_alignment(samples)) == pytest.approx(-42, abs=0.2)


def test_a_fault_in_some_samples_is_no_rig():
    samples = [
        StereoPair(left, moved(right, down=0.03 * (seed < 2))) for seed in range(4) for left, right in [scene(seed)]
    ]
    assert settle_alignment(samples) is None
    assert settle_alignment([]) is None


def test_a_frame_keeps_the_rig_unless_it_plainly_differs():
    rig = settle_alignment([on_panels(*scene(0))])
    bare = on_panels(*np.full((2, 288, 256, 3), 90, np.uint8))
    for pair in (on_panels(*scene(1)), bare):
        assert Geometry(pair, clip_alignment=rig).alignment is rig
    assert roll_deg(Geometry(on_panels(*scene(1), 19), clip_alignment=rig).alignment) == pytest.approx(-38, abs=0.3)


def test_a_misalignment_throughout_a_clip_becomes_its_rig_and_is_still_reported(clean, tmp_path):
    frames = [
        np.hstack([moved(clean.left, right=at / 100), moved(clean.right, right=at / 100, down=0.03)]) for at in range(4)
    ]
    [finding] = stereolint.check(write_clip(tmp_path / "clip.mkv", frames, crf="14")).findings
    assert (finding.category, finding.frames) == ("view_misalignment", (0, 3))

"""One fault must not hide another."""

import os
from itertools import permutations

import numpy as np
import pytest
from eye_edits import moved
from PIL import Image
from planted import write_clip
from view_faults import FAULTS, accepting, patch, with_faults

import stereolint
from stereolint.core.boxes import overlap
from stereolint.core.pair import StereoPair
from stereolint.detect import judge

# With no parallax there is no order of the eyes, and a ghost cannot be told from the picture.
_NO_SECOND_FAULT = [{"mono", "swapped"}, {"mono", "ghosts"}]
PAIRS = [pair for pair in permutations(FAULTS, 2) if set(pair) not in _NO_SECOND_FAULT]
SAMPLE = np.random.default_rng(0).permutation(PAIRS)[: int(os.environ.get("FAULT_PAIRS", 24))].tolist()
CANNOT_BE_UNDONE = ("ghosts", "upside down", "black")


@pytest.fixture
def check(clean, tmp_path):
    def run(*faults, settings=None):
        Image.fromarray(np.hstack(with_faults(clean.eyes, *faults))).save(tmp_path / "shot.bmp")
        return stereolint.check(tmp_path / "shot.bmp", layout="sbs", settings=settings)

    return run


@pytest.mark.parametrize(("first", "second"), [*SAMPLE, ("swapped", "mono")])
def test_with_one_fault_accepted_another_still_fails_the_run(check, tmp_path, first, second):
    before = check(first)
    assert before.verdict == "fault"
    assert not check(first, second, settings=accepting(before, tmp_path)).ok


@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault_is_one_finding_and_passes_once_accepted_if_the_rest_was_judged(check, tmp_path, fault):
    before = check(fault)
    assert len(before.findings) == 1
    after = check(fault, settings=accepting(before, tmp_path))
    assert after.verdict == ("error" if fault in CANNOT_BE_UNDONE else "ok")


def test_a_pile_of_faults_is_taken_apart(check):
    found = {one.quantity or one.category: one.size for one in check("swapped", "darker", "lower", "rolled").findings}
    assert found == {
        "vertical_shift": pytest.approx(0.025, rel=0.15),
        "roll_deg": pytest.approx(4, rel=0.1),
        "brightness_change": pytest.approx(-0.43, rel=0.2),
        "swapped_eyes": None,
    }


@pytest.mark.parametrize(
    ("spoil", "box"),
    [
        (lambda left, right: (right, patch(left)), (253, 404, 57, 57)),
        (lambda left, right: (left, patch(right)[::-1]), (253, 115, 57, 57)),
        (lambda left, right: (left, patch(right)[:, ::-1]), (202, 404, 57, 57)),
        (lambda left, right: (left, patch(moved(right, scale=(1.18, 1)))), (253, 404, 57, 57)),
    ],
    ids=["swapped", "upside down", "mirrored", "wider"],
)
def test_a_fault_behind_another_is_boxed_in_the_eye_as_it_came(clean, spoil, box):
    findings = judge(StereoPair(*map(np.ascontiguousarray, spoil(*clean.eyes)))).findings
    assert not findings[0].boxes["right"][0]
    assert max(overlap(found.boxes["right"], box) for found in findings) > 0.4


@pytest.mark.parametrize(
    ("first", "second", "frames"),
    [("lower", "swapped", range(8)), ("lower", "black", range(3, 5)), ("darker", "patch", range(2, 6))],
)
def test_in_a_video_a_lasting_fault_hides_no_other(clean, tmp_path, first, second, frames):
    def check(added, settings=None):
        panned = ([eye[:, 4 * at : 480 + 4 * at] for eye in clean.eyes] for at in range(8))
        shown = [np.hstack(with_faults(eyes, first, *[second] * (at in added))) for at, eyes in enumerate(panned)]
        return stereolint.check(write_clip(tmp_path / "clip.mkv", shown), layout="sbs", settings=settings)

    settings = accepting(check(()), tmp_path)
    result = check(frames, settings)
    assert [finding.frames for finding in result.findings] == [(frames[0], frames[-1])]
    assert [finding.frames for finding in result.ignored] == [(0, 7)]

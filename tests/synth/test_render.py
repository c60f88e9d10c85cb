import csv

import cv2
import numpy as np
import pytest

from stereolint import synth
from stereolint.cli import main
from stereolint.core.categories import CATEGORIES
from stereolint.core.displays import HEADSETS
from stereolint.evaluation.labels import read_labels
from stereolint.media import read_pair

pytestmark = pytest.mark.usefixtures("opengl")
SMALL = synth.Rig().resized((160, 180))


def test_a_seed_decides_the_sample():
    first, again, other = (synth.render(seed, category="object_omission", size=(96, 108)) for seed in (4, 4, 5))
    assert np.array_equal(first.pair.eyes, again.pair.eyes)
    assert not np.array_equal(first.pair.eyes, other.pair.eyes)


@pytest.mark.parametrize("category", CATEGORIES)
def test_each_fault_changes_its_own_eye_where_its_mask_says(category):
    sample = synth.render(CATEGORIES.index(category), category=category, rig=SMALL)
    side = ("left", "right").index(sample.eye)
    change = cv2.absdiff(np.hstack(sample.pair.eyes), np.hstack(sample.clean.eyes)).max(2)
    changes = np.hsplit(change, 2)
    assert np.array_equal(changes[side] > 14, sample.mask)
    assert sample.mask.mean() >= 0.0015
    assert changes[1 - side].any() == (category == "swapped_eyes")


@pytest.mark.parametrize("name", ["pico4", "quest3", "psvr2"])
@pytest.mark.parametrize("scale", [0.5, 1])
def test_disparity_follows_from_depth_and_the_rig(name, scale):
    headset = HEADSETS[name]
    sample = synth.render(1, rig=synth.Rig(headset), size=(160, 180), baseline_scale=scale)
    for disparity, depth_m in zip(sample.disparity, sample.depth_m, strict=True):
        expected = 160 * (headset.offset + headset.focal * headset.ipd_m * scale / depth_m)
        assert disparity == pytest.approx(expected, abs=0.02)


def test_the_pictures_agree_with_the_true_disparity_except_where_occluded():
    errors = []
    for seed in range(5):
        sample = synth.render(seed, rig=synth.Rig(supersample=2).resized((256, 288)), world="room")
        y, x = np.indices((288, 256), np.float32)
        seen = cv2.remap(sample.pair.right, x - sample.disparity[0], y, cv2.INTER_LINEAR)
        error = cv2.absdiff(seen, sample.pair.left).mean(2)
        errors.append((error[~sample.occlusion[0]].mean(), error[sample.occlusion[0]].mean()))
    visible, occluded = np.mean(errors, 0)
    assert visible < 4
    assert occluded > 5 * visible


def test_a_clip_moves_and_is_faulty_only_in_its_span():
    clip = list(synth.render_clip(2, 6, category="shader_absence", span=(2, 3), rig=SMALL))
    assert [bool(sample.mask.any()) for sample in clip] == [False, False, True, True, False, False]
    assert not np.array_equal(clip[0].pair.left, clip[5].pair.left)


def _run(*words):
    with pytest.raises(SystemExit) as ended:
        main([str(word) for word in words])
    return ended.value.code


def test_the_command_writes_a_folder_that_eval_reads_and_never_writes_over_one(tmp_path):
    words = ("synth", "-o", tmp_path, "--count", 4, "--size", 96, 108, "--category", "no_stereo", "--truth")
    assert _run(*words) == 0
    labels = read_labels([tmp_path])
    assert [label.category for label in labels] == ["", "no_stereo", "", "no_stereo"]
    assert read_pair(labels[1].source, layout="sbs").size == (96, 108)
    assert labels[1].mask_path.exists()
    assert np.load(tmp_path / "truth" / "000000.npz")["disparity_px"].shape == (2, 108, 96)
    assert _run(*words) == 2


def test_the_command_writes_clips(tmp_path):
    assert _run("synth", "-o", tmp_path, "--count", 1, "--faults", 1, "--frames", 6, "--size", 96, 108) == 0
    [row] = csv.DictReader((tmp_path / "labels.csv").read_text().splitlines())
    assert (row["file"], row["first_frame"], row["last_frame"]) == ("000000.mp4", "2", "4")
    assert (tmp_path / "frames" / row["file"]).stat().st_size > 1000


@pytest.mark.parametrize("seed", range(4))
def test_an_eye_without_stereo_stands_at_the_other_whatever_the_baseline(seed):
    sample = synth.render(seed, category="no_stereo", rig=SMALL, baseline_scale=2)
    views = list(sample.take.views)
    side = ("left", "right").index(sample.eye)
    assert sample.planted.fault.apply(views[side]).place == pytest.approx(views[1 - side].place, abs=1e-6)

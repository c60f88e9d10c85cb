import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import EXAMPLES
from eye_edits import moved, through_lens
from planted import distance, texture

import stereolint
from stereolint.core.boxes import EYES, overlap
from stereolint.core.categories import FAMILY
from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.detect import judge, network

BOX = X, Y, WIDTH, HEIGHT = (225, 425, 56, 48)
PLACE = np.s_[Y : Y + HEIGHT, X : X + WIDTH]


def with_ball(eye):
    eye = eye.copy()
    inside = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDTH, HEIGHT)) > 0
    eye[PLACE][inside] = texture(WIDTH, HEIGHT)[inside]
    return eye


@pytest.mark.parametrize("side", [0, 1])
def test_an_object_in_one_eye_is_boxed_in_both(clean, side):
    eyes = list(clean.eyes)
    eyes[side] = with_ball(eyes[side])
    [finding] = judge(StereoPair(*eyes)).findings
    assert overlap(finding.boxes[EYES[side]], BOX) > 0.5
    assert overlap(finding.boxes[EYES[1 - side]], BOX) > 0.2
    assert FAMILY[finding.category] == "presence"
    assert f"{EYES[side]} eye shows" in finding.message


@pytest.mark.parametrize("side", [0, 1])
def test_a_flat_patch_is_never_put_in_the_wrong_eye(clean, side):
    eyes = [eye.copy() for eye in clean.eyes]
    cv2.circle(eyes[side], (300, 490), 30, (255, 0, 255), -1)
    message = judge(StereoPair(*eyes)).findings[0].message
    assert f"flat colour in the {EYES[side]}" in message or f"The {EYES[side]} eye shows" in message


def test_a_box_is_in_the_pixels_of_the_eye_as_it_came(clean):
    left, right = (through_lens(eye[:, part]) for eye, part in ((clean.left, np.s_[:-64]), (clean.right, np.s_[64:])))
    [finding] = judge(
        StereoPair(cv2.resize(left, None, fx=2, fy=2), cv2.resize(with_ball(right), None, fx=2, fy=2))
    ).findings
    assert overlap(finding.boxes["right"], np.multiply(BOX, 2)) > 0.45


def test_thin_sparks_survive_the_reduction_of_a_full_size_frame(clean):
    left, right = (cv2.resize(eye, (2064, 2208), interpolation=cv2.INTER_CUBIC) for eye in clean.eyes)
    for angle in np.linspace(0, 6, 24):
        ray = np.array([np.cos(angle), np.sin(angle)])
        ends = (np.rint((1250, 1350) + reach * ray).astype(int).tolist() for reach in (40, 150))
        cv2.line(right, *ends, (255, 240, 170), 3)
    finding = judge(StereoPair(left, right)).findings[0]
    assert overlap(finding.boxes["right"], (1100, 1200, 300, 300)) > 0.4


@pytest.mark.parametrize(
    ("spoil", "category"),
    [
        (lambda eye: moved(eye, down=0.02), "view_misalignment"),
        (lambda eye: moved(eye, clockwise_deg=4), "asymmetric_angle"),
        (lambda eye: cv2.convertScaleAbs(eye, alpha=0.6), "post_processing"),
        (lambda eye: cv2.multiply(eye, (1.25, 1, 0.7, 1)), "post_processing"),
        (lambda eye: np.uint8(255 * (eye / 255) ** 0.65), "post_processing"),
        (lambda eye: cv2.GaussianBlur(eye, (0, 0), 2), "post_processing"),
    ],
)
def test_a_view_fault_neither_hides_a_local_one_nor_passes_for_one(clean, spoil, category):
    assert [found.category for found in judge(StereoPair(clean.left, spoil(clean.right))).findings] == [category]
    view, second = judge(StereoPair(with_ball(clean.left), spoil(clean.right))).findings
    assert view.category == category
    assert overlap(second.boxes["left"], BOX) > 0.4


def test_the_evidence_lines_the_eyes_up_and_is_hot_at_the_fault(clean):
    evidence = judge(StereoPair(with_ball(clean.left), clean.right)).evidence()
    assert distance(evidence.aligned_right[:, 60:], clean.left[:, 60:]) < distance(clean.right, clean.left) / 2
    assert evidence.heat[0][PLACE].mean() > 0.5 > 10 * evidence.heat[0].mean()


@pytest.mark.parametrize("path", sorted(EXAMPLES.iterdir()), ids=lambda path: path.stem)
def test_the_examples_show_what_their_names_say(path):
    found = {FAMILY[finding.category] for finding in stereolint.check(path).findings}
    assert found == ({FAMILY[path.stem]} if path.stem != "clean" else set())


def test_a_model_that_is_not_ours_or_too_new_is_refused(clean, tmp_path):
    (tmp_path / network.MAIN).write_bytes(b"not a network")
    with pytest.raises(UsageError, match="not a detector"):
        judge(clean, model=tmp_path)
    newer = onnx.load(network.SHIPPED / network.MAIN)
    onnx.helper.set_model_props(newer, {"stereolint": '{"format": 99}'})
    onnx.save(newer, tmp_path / network.MAIN)
    with pytest.raises(UsageError, match="newer stereolint"):
        judge(clean, model=tmp_path)


def test_a_model_of_the_first_format_still_finds_faults(clean, tmp_path):
    older = onnx.load(network.SHIPPED / network.MAIN)
    del older.graph.output[4:]
    onnx.helper.set_model_props(older, {"stereolint": '{"format": 1}'})
    onnx.save(older, tmp_path / network.MAIN)
    [finding] = judge(StereoPair(with_ball(clean.left), clean.right), model=tmp_path).findings
    assert "left eye shows" in finding.message


def test_a_gpu_that_does_not_start_is_an_error_and_not_the_cpu(clean, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    monkeypatch.setattr(onnxruntime.InferenceSession, "set_providers", lambda *chosen: None)
    with pytest.raises(UsageError, match="cannot use cuda:7"):
        judge(clean, device="cuda:7")

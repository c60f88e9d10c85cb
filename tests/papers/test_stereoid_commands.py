import shutil

import numpy as np
import pytest
import torch
from planted import eyes

from stereolint import check, media
from stereolint.core.boxes import overlap
from stereolint.papers.stereoid.depth import depth_maps, load_estimator
from stereolint.papers.stereoid.model import Model
from stereolint.papers.stereoid.presets import TRANSLATORS
from stereolint.papers.stereoid.training import tables

CPU = torch.device("cpu")


def spoiled(seed=20):
    """A pair with a large offset, and a white square in its right eye."""
    left, right = eyes(200, 220, disparity=40, seed=seed)
    right[120:170, 30:80] = 255
    return left, right


def test_a_model_trained_on_captures_finds_and_places_a_fault(command, captures, tiny_dpt, tmp_path):
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    model = tmp_path / "mödel"
    train = "train", "stereoid", captures, tmp_path / "broken.png", "--depth-model", tiny_dpt, "-o", model
    status, said = command(*train, "--batch", 2, "--steps", 2, "--device", "cpu")
    assert status == 0, said
    assert "left out" in said
    assert list(model.glob("samples/painter-*.png"))
    assert Model.load(model, CPU).provenance["split"] == [6, 1, 1]

    result = check(*spoiled(), method="stereoid", model=model, report=tmp_path / "report")
    (finding,) = result.findings
    assert finding.category == "unclassified"
    assert overlap(finding.boxes["right"], (30, 120, 50, 50)) > 0.5
    assert overlap(finding.boxes["left"], (70, 120, 50, 50)) > 0.5
    clean = check(*eyes(256, 281, disparity=10, seed=30), method="stereoid", model=model)
    assert clean.ok
    assert clean.score < 0.5 < result.score

    status, said = command(*train, "--batch", 2, "--steps", 3, "--device", "cpu")
    assert "painter  33%" not in said  # It took up where it was.
    assert Model.load(model, CPU).provenance["steps"] == 3


def test_the_shipped_model_calls_a_blind_eye_a_fault(tiny_dpt):
    left, right = eyes()
    assert check(left, right * 0, method="stereoid", depth_model=str(tiny_dpt)).verdict == "fault"


def test_a_trained_depth_head_loads_as_a_depth_model(command, tiny_dino, tmp_path):
    options = "--scenes", 3, "--steps", 2, "--device", "cpu", "--backbone", tiny_dino
    status, said = command("train", "depth", "-o", tmp_path, *options)
    assert status == 0, said
    pair = media.read_pair(next(tmp_path.glob("scenes/*.png")))
    assert np.ptp(depth_maps(load_estimator(str(tmp_path), CPU), pair.left[None], (20, 20))) == 255


def test_one_command_makes_the_tables(command, captures, tiny_dpt, tmp_path, monkeypatch):
    monkeypatch.setattr("stereolint.papers.stereoid.forest.GRID_TREES", range(10, 21, 10))
    monkeypatch.setattr(tables, "GRID_TREES", range(10, 21, 10))
    frames = shutil.copytree(captures, tmp_path / "app" / "frames")
    media.save_capture(frames / "bad.png", np.hstack(spoiled()))
    rows = ["file,label,category", *(f"{n}.png,clean," for n in range(8)), "bad.png,fault,a|b", "gone.png,clean,"]
    (tmp_path / "app" / "labels.csv").write_text("\n".join(rows))
    options = "--depth-model", tiny_dpt, "--steps", 1, "--batch", 1, "--device", "cpu", "-o", tmp_path / "out"
    status, said = command("reproduce", "stereoid", tmp_path / "app", "--captures", captures, *options)
    assert status == 0, said
    text = (tmp_path / "out" / "tables.md").read_text(encoding="utf-8")
    assert all(f"## Table {number}" in text for number in (2, 3, 4, 5))
    assert all(f"| {title} " in text for title in (*TRANSLATORS.values(), "Default detector", r"a\|b"))
    assert "gone.png" in text
    ranking = [line.split("|") for line in text.partition("## Ranking")[2].splitlines() if "| Painter  " in line]
    assert ranking[0][2].strip() == "1.000"
    assert (tmp_path / "out" / "figure5.png").stat().st_size > 1000


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--preset", "huge"], "unknown preset 'huge'"),
        (["--translator", "gan"], "unknown translator"),
        (["--weights", 0, 0, 0], "at least one must be positive"),
        (["--device", "tpu"], "unknown device"),
        (["--translator", "unet", "--layout", "sbs", "--crop", "900,900,5,5"], "at least 3 different pairs"),
    ],
)
def test_a_wrong_call_names_the_cause(command, captures, tmp_path, words, message):
    status, said = command("train", "stereoid", captures, "-o", tmp_path, *words)
    assert status == 2
    assert message in said


def test_a_folder_without_a_model_is_refused(command, captures, tmp_path):
    status, said = command("check", captures, "--method", "stereoid", "--model", tmp_path, "--json", "-")
    assert status == 2
    assert "holds no stereoid.safetensors" in said

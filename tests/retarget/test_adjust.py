import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from layers import SIZE, scene, view
from PIL import Image, ImageCms
from planted import distance, texture

import stereolint
from stereolint import media
from stereolint.cli import main
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import InputError, UsageError
from stereolint.viewing.scene import Scene


@pytest.fixture(autouse=True)
def in_a_folder_with_a_deep_pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    media.save_picture("deep.png", np.hstack(scene(10, 40)))


@pytest.fixture
def run(capsys):
    def command(line):
        """The exit status, the results, and what was printed beside them."""
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), "--json", "-"])
        out, err = capsys.readouterr()
        return stop.value.code, json.loads(out)["results"] if out else [], err

    return command


@pytest.mark.parametrize("converge", [True, False])
@pytest.mark.parametrize(("display", "layers"), [("tv", (10, 40)), ("tv", (-3, 6)), ("quest2", (40, 65))])
def test_the_written_file_scores_the_target(display, layers, converge):
    adjustment = stereolint.adjust(*scene(*layers), display=display, converge=converge)
    adjustment.save("out.png")
    afresh = stereolint.comfort("out.png", display=display)
    assert adjustment.reached
    assert adjustment.after.score == pytest.approx(3, abs=0.01)
    assert afresh.score == pytest.approx(3, abs=0.3)


def test_a_cinema_is_left_without_divergence():
    adjustment = stereolint.adjust(*scene(-30, 30, size=(960, 400)), display="cinema")
    assert adjustment.before.divergent_share > 0.5
    assert stereolint.comfort(adjustment.left, adjustment.right, display="cinema").divergent_share < 0.05


def test_converging_first_keeps_more_depth():
    both, baseline_only = (stereolint.adjust("deep.png", display="tv", converge=way) for way in (True, False))
    assert (baseline_only.baseline_scale, baseline_only.shift_px) == pytest.approx((9.3 / 40, 0), abs=0.01)
    assert both.baseline_scale == pytest.approx(18.6 / 30, abs=0.02)
    assert both.shift_px == pytest.approx(-25 * both.baseline_scale, abs=0.3)


def test_a_target_out_of_reach_is_said_to_be(run):
    media.save_picture("flat.png", np.hstack(scene(0, 2)))
    status, (result,), printed = run("adjust flat.png -o out.png --display tv")
    assert (status, result["baseline_scale"], result["reached"]) == (0, 2.5, False)
    assert "out of reach" in printed


@pytest.mark.parametrize(
    ("line", "is_said"), [("flat.png", True), ("deep.png", False), ("flat.png --baseline-scale 2", False)]
)
def test_spending_comfort_on_depth_is_explained(run, line, is_said):
    media.save_picture("flat.png", np.hstack(scene(0, 4)))
    _, (result,), _ = run(f"adjust {line} -o out.png --display tv")
    assert ("comfort to spare" in result["summary"]) == is_said


def test_baseline_scale_moves_only_the_left_camera_and_keeps_the_frustum_offset(run):
    offset = HEADSETS["quest3"].offset * SIZE[0]
    eyes = scene(offset + 2, offset + 20)
    for name, eye in zip(("l.png", "r.png"), eyes, strict=True):
        media.save_picture(name, eye)
    status, (result,), _ = run("adjust --left l.png --right r.png -o out.png --display quest3 --baseline-scale 0.5")
    left, right = np.hsplit(np.asarray(Image.open("out.png")), 2)
    assert (status, result["source"], result["baseline_scale"], result["display"]) == (0, "l.png", 0.5, "quest3")
    assert result["after"]["nearest_m"] == pytest.approx(2 * result["before"]["nearest_m"], rel=0.01)
    assert (right == eyes[1]).all()
    assert cv2.PSNR(left, view((offset + 1, offset + 10))[0]) > 33


def test_scale_one_changes_nothing_and_needs_no_display(run):
    status, (result,), _ = run("adjust deep.png -o out.png --baseline-scale 1")
    assert (status, "before" in result) == (0, False)
    assert (np.asarray(Image.open("out.png")) == np.asarray(Image.open("deep.png"))).all()


def test_borders_layout_and_colour_profile_stay():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    canvas = np.pad(np.vstack(scene(10, 40)), ((0, 0), (30, 30), (0, 0)))
    media.save_picture("framed.png", canvas, icc_profile=profile)
    stereolint.adjust("framed.png", display="tv", layout="tb").save("out.png")
    with Image.open("out.png") as image:
        changed = (np.asarray(image) != canvas).any(axis=2)
        assert image.info["icc_profile"] == profile
    assert changed[:200, 30:-30].mean() > 0.9
    assert changed.sum() == changed[:, 30:-30].sum()
    assert not changed[200:, :-42].any()


def test_sixteen_bits_stay():
    deep = np.hstack(scene(4, 20)).astype(np.uint16) * 256 + 77
    cv2.imwrite("in.png", deep)
    stereolint.adjust("in.png", baseline_scale=0.5).save("out.png")
    left, right = np.hsplit(cv2.imread("out.png", cv2.IMREAD_UNCHANGED), 2)
    assert (right == deep[:, 320:]).all()
    assert len(np.unique(left)) > 5000
    assert distance(left / 256, view((2, 10))[0]) < 2


@pytest.mark.parametrize(
    ("layout", "sizes"), [("tb", [(320, 400)]), ("anaglyph", [(320, 200)]), ("two-files", [(320, 200)] * 2)]
)
def test_other_layouts(run, layout, sizes):
    _, (result,), _ = run(f"adjust deep.png -o out.png --display tv --out-layout {layout}")
    assert [cv2.imread(file).shape[1::-1] for file in result["outputs"]] == sizes


@pytest.mark.parametrize(("drop_px", "roll_deg", "size"), [(12, 0, 1), (0, 1.5, 1), (0, 0, 1.03), (-8, -1, 0.98)])
def test_align_mends_the_geometry(clean, drop_px, roll_deg, size):
    matrix = cv2.getRotationMatrix2D((256, 288), roll_deg, size) + np.array([[0, 0, 0], [0, 0, drop_px]])
    right = cv2.warpAffine(clean.right, matrix, clean.size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    adjustment = stereolint.adjust(clean.left, right, display="tv", align=True, baseline_scale=1)
    mended = Scene(stereolint.StereoPair(adjustment.left, adjustment.right))
    assert "Vertical" in " ".join(adjustment.before.reasons)
    assert "exchanged" not in " ".join(adjustment.mended)
    assert mended.framing.misalignment.strain < 0.1
    assert stereolint.check(adjustment.left, adjustment.right).ok


def test_align_mends_colour_and_leaves_a_sound_pair_alone(clean):
    sound = stereolint.adjust(*clean.eyes, align=True, baseline_scale=1)
    assert (sound.mended, (sound.left == clean.left).all()) == ((), True)
    tinted = np.uint8(255 * (clean.right / 255) ** (1.3, 1.2, 1.1) * 0.75)
    assert distance(stereolint.adjust(clean.left, tinted, align=True, baseline_scale=1).right, clean.right) < 2


def test_align_exchanges_swapped_eyes(clean):
    adjustment = stereolint.adjust(clean.right, clean.left, align=True, baseline_scale=1)
    assert (adjustment.left == clean.left).all()
    assert "exchanged" in adjustment.mended[0]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(48, 90), st.integers(32, 90), st.sampled_from(["tv", "index"]), st.integers(0, 99))
def test_any_small_scene_is_adjusted(width, height, display, seed):
    layers = np.sort(np.random.default_rng(seed).uniform(-4, 4, 2))
    adjustment = stereolint.adjust(*scene(*layers, size=(width, height), seed=seed), display=display)
    assert adjustment.left.shape == (height, width, 3)
    assert 1 <= adjustment.before.score <= 5
    assert 0 < adjustment.baseline_scale <= 2.5


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        (*scene(0, 2, size=(90, 31)), "32 pixels a side"),
        (texture(90, 60, 1), texture(90, 60, 2), "cannot be matched"),
        (texture(90, 60, 1), np.zeros((60, 90, 3), np.uint8), "cannot be matched"),
        (*np.zeros((2, 60, 90, 3), np.uint8), "too little detail"),
    ],
)
def test_a_pair_without_depth_to_measure_is_refused_with_its_cause(left, right, cause):
    with pytest.raises(InputError, match=cause):
        stereolint.adjust(left, right, display="tv")


def test_a_folder_gives_a_folder_and_a_bad_file_costs_one_result(run, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    media.save_picture("in/sub/é b.jpg", np.hstack(scene(10, 40)))
    media.save_picture("in/other.png", np.hstack([texture(320, 200, seed) for seed in (1, 2)]))
    for name, eye in zip(("in/x_left.png", "in/x_right.png"), scene(5, 30), strict=True):
        media.save_picture(name, eye)
    status, results, _ = run("adjust in -o in/out --display tv --jobs 1")
    assert (status, [result["verdict"] for result in results]) == (2, ["error", "ok", "ok"])
    assert "cannot be matched" in results[0]["error"]
    written = {path.relative_to(tmp_path / "in/out").as_posix() for path in tmp_path.glob("in/out/**/*.*g")}
    assert written == {"x.png", "sub/é b.jpg"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("adjust deep.png -o deep.png --display tv", "never writes over"),
        ("adjust deep.png -o . --display tv", "never writes over"),
        ("adjust . -o out.png --display tv", "need a folder"),
        ("adjust deep.png -o out.png", "--display"),
        ("adjust deep.png -o out.xyz --display tv", "must end in"),
        ("adjust deep.png -o deep.png/out.png --display tv", "cannot write"),
        ("adjust deep.png -o out.png --display tv --target 7", "--target"),
        ("adjust deep.png -o out.png --display tv --baseline-scale nan", "--baseline-scale"),
        ("adjust deep.png -o out.png --display tv --method best", "unknown method"),
        ("comfort deep.png", "quest3"),
        ("comfort deep.png --display tv --fov 90", "only one"),
        ("comfort deep.png --screen-width 1", "both"),
        ("comfort deep.png --fov 90 --ipd 0.063", "millimetres"),
        ("comfort deep.png --fov 90 --offset 900", "--offset"),
        ("comfort deep.png --display tv --saliency none.png", "saliency map"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(run, tmp_path, line, cause):
    before = (tmp_path / "deep.png").read_bytes()
    status, _, printed = run(line)
    assert status == 2
    assert cause in printed
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"deep.png": before}


def test_the_library_never_writes_over_an_input():
    for source in ("deep.png", Image.open("deep.png"), media.read_pair("deep.png")):
        with pytest.raises(UsageError, match="never writes over"):
            stereolint.adjust(source, baseline_scale=1).save("./deep.png")


def test_comfort_writes_the_disparity_and_gates_on_the_score(run):
    status, (result,), _ = run("comfort deep.png --fov 90 --ipd 60 --offset 10 --disparity-dir maps --min-score 3")
    disparity = np.load("maps/deep.npy")
    assert (status, result["verdict"], result["comfort"]["display"]) == (1, "fault", "custom headset")
    assert result["comfort"]["nearest_m"] == pytest.approx(160 * 0.06 / 30, rel=0.03)
    assert disparity.dtype == np.float32
    assert np.median(np.abs(disparity - view((10, 40))[1])) < 0.1
    assert run("comfort deep.png --screen-width 0.1 --screen-distance 3 --min-score 3")[0] == 0


def test_two_inputs_never_share_an_output(run):
    media.save_picture("deep.jpg", np.hstack(scene(1, 4)))
    assert "both be written" in run("comfort . --display tv --disparity-dir maps")[2]


@pytest.mark.parametrize(("line", "count"), [("comfort deep.png", 3), ("adjust deep.png -o out.png", 6)])
def test_the_report_has_its_pictures(run, tmp_path, line, count):
    _, (result,), _ = run(f"{line} --display tv --report page")
    pictures = {one["title"]: np.asarray(Image.open(tmp_path / "page" / one["file"])) for one in result["pictures"]}
    assert len(pictures) == count
    red, _, blue = next(picture for title, picture in pictures.items() if "too near" in title)[100, 160]
    assert red > blue + 80

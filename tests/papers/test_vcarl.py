import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from planted import distance, eyes
from safetensors.torch import save_file

from stereolint import adjust, comfort, media, synth
from stereolint.core.displays import HEADSETS, SCREENS
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import StereoPair
from stereolint.papers.backbones import vgg
from stereolint.papers.vcarl import methods, network
from stereolint.papers.vcarl.agent import load_policy, run_episode
from stereolint.papers.vcarl.environment import MOVES_MM, STEP_LIMIT, STOP, BaselineEnv, reward
from stereolint.papers.vcarl.maps import Maps, perceptual_maps
from stereolint.papers.vcarl.presets import PRESETS
from stereolint.papers.vcarl.training.agent import epsilon
from stereolint.papers.vcarl.training.comfort import split_by_scene
from stereolint.papers.vcarl.training.examples import Example
from stereolint.papers.vcarl.training.ratings import read_ratings
from stereolint.training.modelfile import open_weights
from stereolint.viewing.scene import Scene
from stereolint.viewing.zone import Zone
from stereolint.weights import SHIPPED

CPU, TV = torch.device("cpu"), SCREENS["tv"]
WIDER_7, WIDER_3, NARROWER_3, NARROWER_7 = range(4)


class Ruler:
    """A comfort network whose score is 3 at a baseline of 42 mm, and falls by 0.1 a millimetre."""

    feature_size = 1

    def state(self, maps):
        return np.float32([0, 3 + (42 - 63 * maps.both.item(0)) / 10])


def ruled(**options):
    return BaselineEnv(Ruler(), [Maps(np.ones((2, 1, 1), np.float32), 1)], **options)


@pytest.mark.parametrize(
    ("action", "before", "after", "expected"),
    [
        (0, 4.5, 4.4, 1),
        (0, 2.9, 2.5, -1),
        (2, 2.9, 3.5, -1),
        (1, 2, 2, 0),
        (STOP, 3.29, 3.29, 0.3),
        (STOP, 2.69, 2.69, -0.3),
    ],
)
def test_rewards_follow_the_equations(action, before, after, expected):
    assert reward(action, before, after) == expected


def test_a_leftward_move_widens_the_baseline_and_errors_do_not_pile_up():
    environment = ruled()
    start, _ = environment.reset()
    assert environment.step(WIDER_7)[4]["baseline_mm"] == 70
    assert environment.step(NARROWER_7)[0].tolist() == start.tolist()


def test_the_papers_rewards_pay_for_circling_so_practice_ends_at_a_bad_move():
    environment = ruled()
    environment.reset()
    assert [environment.step(action)[1] for action in (WIDER_7, NARROWER_3, NARROWER_3)] == [-1, 1, 1]
    practice = ruled(practice=True)
    state, _ = practice.reset(seed=0)
    assert practice.step(WIDER_3 if state[-1] < 3 else NARROWER_3)[1:3] == (-1, True)


@pytest.mark.filterwarnings("ignore:.*(infinity|render modes)")
def test_the_environment_keeps_to_gymnasium():
    check_env(ruled(practice=True))


@pytest.mark.parametrize(
    ("policy", "last_mm", "ending"),
    [
        (lambda state: np.eye(5)[NARROWER_7 if state[-1] < 2.9 else STOP], 42, "chose to stop"),
        (lambda state: np.eye(5)[NARROWER_3] - 2, 63, "negative"),
        (lambda state: np.eye(5)[NARROWER_3 if state[-1] < 3.1 else WIDER_3], 42, "anywhere new"),
    ],
)
def test_each_rule_for_stopping(policy, last_mm, ending):
    trace = run_episode(ruled(), policy)
    assert trace.steps[-1].baseline_mm == last_mm == 63 - sum(step.move_mm for step in trace.steps)
    assert ending in trace.ending


def test_an_episode_ends_at_the_step_limit():
    trace = run_episode(ruled(), lambda _: np.eye(len(MOVES_MM))[WIDER_3], may_revisit=True)
    assert len(trace.steps) == STEP_LIMIT + 1
    assert trace.steps[-1].baseline_mm == 157 == 63 - sum(step.move_mm for step in trace.steps)


def test_exploration_falls_from_one_to_a_tenth_in_tenths():
    assert list(dict.fromkeys(map(epsilon, np.linspace(0, 1, 99)))) == [tenths / 10 for tenths in range(10, 0, -1)]


@pytest.mark.parametrize("display", [TV, HEADSETS["quest3"]])
def test_pad_is_importance_times_depth_and_follows_the_baseline(display):
    zone, depth_px = Zone(display), np.full((176, 160), 1, np.float32)
    depth_px[88:] = 4

    def maps(scale):
        disparity = scale * depth_px + zone.pivot_px(160)
        scene = Scene(StereoPair(*eyes()), display, np.full_like(depth_px, 0.4), disparity)
        return perceptual_maps(scene, replace(PRESETS["paper"], map_height=88, map_width=80), CPU)

    limits = (np.array([1, 4]) * zone.degrees_per_width / 160 / zone.near_deg) ** maps(1).power
    assert maps(1).both[0, [10, 70], 20] == pytest.approx(limits * [0.2, 0.7], rel=1e-3)
    assert np.flatnonzero(maps(1).both[1, :, 20] > 1e-4).tolist() == [43, 44]
    assert maps(1).at(2).both == pytest.approx(maps(2).both, rel=1e-3, abs=1e-4)


def test_the_maps_take_in_the_shift_that_a_player_adds_to_a_spatial_photo():
    disparity = np.full((176, 160), 6, np.float32)
    disparity[88:] = 12

    def maps(in_pixels, player_px):
        pair = StereoPair(*eyes(160, 176), player_shift=player_px / 160)
        scene = Scene(pair, TV, saliency=np.ones((176, 160), np.float32), disparity=in_pixels)
        return perceptual_maps(scene, PRESETS["paper"], CPU).both

    by_player, in_picture = (each.mean(axis=(1, 2)) for each in (maps(disparity, -8), maps(disparity - 8, 0)))
    assert by_player == pytest.approx(in_picture, rel=1e-3)


def test_the_paper_preset_has_the_papers_feature():
    with torch.device("meta"):
        assert network.ComfortNetwork(PRESETS["paper"]).feature(torch.empty(1, 2, 352, 320)).shape == (1, 1024, 11, 10)


def test_vgg_takes_a_timm_file(tmp_path):
    saved = vgg(((4, 4), (8,)))
    tensors = {f"features.{name}": value for name, value in saved.state_dict().items()}
    save_file(tensors | {"head.fc.bias": torch.ones(3)}, tmp_path / "model.safetensors")
    assert torch.equal(vgg(((4, 4), (8,)), weights=str(tmp_path))[5].weight, saved[5].weight)


@pytest.mark.parametrize("strained", [0.55, 1.85])
def test_the_shipped_agent_reaches_comfort_from_both_sides(strained, tmp_path):
    """With a saliency map given, nothing is downloaded."""
    rig, given = synth.Rig(HEADSETS["pico4"]).resized((320, 288)), {"saliency": np.full((288, 320), 0.7, np.float32)}
    probe = synth.render(3, rig=rig, world="room")
    strain = Scene(probe.clean, rig.headset, disparity=probe.disparity[0]).profile.strain
    pair = synth.render(3, rig=rig, world="room", baseline_scale=strained / strain).clean
    rating = comfort(pair, display="pico4", method="network", **given)
    assert rating.score == pytest.approx(rating.extra["default_score"], abs=0.4)
    assert abs(rating.score - 3) > 1
    adjustment = adjust(pair, display="pico4", method="agent", **given)
    assert adjustment.shift_px == 0
    assert comfort(*adjustment.save(tmp_path / "out.png"), display="pico4").score == pytest.approx(3, abs=0.3)


def test_the_report_shows_each_step(command, tmp_path):
    media.save_capture(tmp_path / "in.png", np.hstack(eyes(disparity=8)))
    media.save_picture(tmp_path / "map.png", np.full((176, 160, 3), 200, np.uint8))
    options = "--method", "agent", "--display", "tv", "--saliency", tmp_path / "map.png", "--report", tmp_path / "r"
    status, said = command("adjust", tmp_path / "in.png", "-o", tmp_path / "o.png", "--json", tmp_path / "j", *options)
    (result,) = json.loads((tmp_path / "j").read_bytes())["results"]
    assert (status, result["verdict"]) == (0, "ok"), said
    assert result["baseline_scale"] == pytest.approx(result["trace"][-1]["baseline_mm"] / 63, abs=1e-5)
    page = (tmp_path / "r" / "index.html").read_text(encoding="utf-8")
    assert len(result["trace"]) > 2
    assert all(f"baseline {step['baseline_mm']} mm" in page for step in result["trace"])


def test_a_headsets_trace_is_drawn_without_the_frustum_offset():
    headset = HEADSETS["quest3"]
    offset_px = round(headset.offset * 160)
    pair, flat = StereoPair(*eyes(disparity=offset_px)), np.ones((176, 160), np.float32)
    scene = Scene(pair, headset, 0.7 * flat, offset_px * flat, wants_pictures=True)
    _, picture = methods.plan(scene, 3).pictures[0]
    assert distance(picture, media.anaglyph(pair.right, pair.right)) < 2


def test_the_agent_refuses_a_target_that_it_has_not_learnt():
    with pytest.raises(UsageError, match="use --method solver"):
        adjust(*eyes(), display="tv", method="agent", target=4)


def test_the_shipped_network_says_that_no_people_rated_for_it():
    with open_weights(SHIPPED / network.FILE, network.KIND) as (_, info):
        assert "no human ratings" in info["provenance"]["labels"]


def test_training_on_ratings_then_the_agent_then_the_assessment(command, captures, tiny_dino, tmp_path):
    rows = [f"{n};{4.8 - n / 2:.1f};scene {n % 4}".replace(".", ",") for n in range(8)]
    (tmp_path / "mos.csv").write_text("\r\n".join(["File;MOS;Scene", *rows]), encoding="utf-8-sig")
    common = "--display", "tv", "-o", tmp_path, "--device", "cpu"
    rated = "train", "comfort", captures, "--ratings", tmp_path / "mos.csv", "--saliency-model", tiny_dino, *common
    status, said = command(*rated, "--folds", 2, "--steps", 60, "--batch", 4)
    assert status == 0, said
    assert "2-fold cross-validation over 4 scenes" in said
    with open_weights(tmp_path / network.FILE, network.KIND) as (_, info):
        assert info["provenance"]["on_unseen_scenes"]["PLCC"] > 0.7

    status, said = command("train", "agent", captures, *common, "--steps", 3)
    assert status == 0, said
    status, said = command("reproduce", "vcarl", captures / "7.png", *common[:4], "--model", tmp_path, "--scenes", 2)
    assert status == 0, said
    assert all(words in said for words in ("on 3 pairs", "least comfortable tenth", "Horizontal shift"))

    (tmp_path / network.FILE).write_bytes((SHIPPED / network.FILE).read_bytes())
    with pytest.raises(UsageError, match="another comfort network"):
        load_policy(tmp_path)


def test_no_scene_is_in_two_folds():
    folds = split_by_scene([Example(None, 0, f"scene {n // 5}") for n in range(100)], 10, seed=1).reshape(20, 5)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(folds[:, 0]).tolist() == [2] * 10


SOURCES = [media.Source.of("set/a/x.png"), media.Source.of("set/b/x.png"), media.Source.of("y_L.bmp", "y_R.bmp")]


def ratings_in(tmp_path, text):
    (tmp_path / "mos.csv").write_text(text)
    return read_ratings(tmp_path / "mos.csv", SOURCES)


def test_a_row_names_a_pair_as_people_write_it(tmp_path):
    rated = ratings_in(tmp_path, "mos,file\n1.5,A\\X.PNG\n2,./b/x\n5,y_R\n")
    assert [(one.source, one.score) for one in rated] == list(zip(SOURCES, (1.5, 2, 5), strict=True))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x.png,3,s", "several pairs are named"),
        ("z.png,3,s", "no pair is named"),
        ("y_L,3,s\ny_R,4,s", "line 3: y_R is rated twice"),
        ("y_L,73,s", "from 1"),
        ("y_L,3,s\na/x,3,", "scene is missing"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        ratings_in(tmp_path, f"file,mos,scene\n{rows}")

"""What `comfort` tells a VR developer."""

import math
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from layers import CARD, scene, view
from planted import texture

import stereolint
from stereolint import media
from stereolint.api import Rater
from stereolint.core.captured import Named
from stereolint.core.comfort import Comfort
from stereolint.core.displays import HEADSETS
from stereolint.geometry.cameras import Pose, cameras_of
from stereolint.media.formats.capture_twin import About, Behind, write_behind
from stereolint.methods import Method
from stereolint.report.pictures.drawing import MARK
from stereolint.viewing.inputs.choice import DisplayChoice
from stereolint.viewing.inputs.reader import SceneReader

QUEST = HEADSETS["quest2"]
SIZE = QUEST.eye_size(320)
CARD_BOX = np.multiply((*CARD[:2], CARD[2] - CARD[0], CARD[3] - CARD[1]), SIZE * 2)
AWAY = Pose((0, -1, 0))


def px(distance_m):
    return (QUEST.offset + QUEST.focal * QUEST.ipd_m / distance_m) * SIZE[0]


def depths_m(card_m):
    """Of a card before a wall at 4 m."""
    return tuple(np.float32(np.where(view((-1, at), SIZE)[1] == at, card_m, 4)) for at in (px(card_m), 0))


def captured(path, eyes, *, hand=AWAY, **behind):
    rgb = np.hstack(eyes)
    pose = {"head": asdict(Pose((0, 0, 0))), "left": {"pose": asdict(AWAY)}, "right": {"pose": asdict(hand)}}
    media.save_capture(path, rgb, display=QUEST, pose=pose)
    write_behind(path, rgb, Behind(**behind))
    return path


def test_a_near_thing_is_boxed_and_the_baseline_is_left_alone():
    comfort = stereolint.comfort(np.hstack(scene(px(4), px(0.45), size=SIZE)), layout="sbs", display=QUEST)
    (thing,) = comfort.too_near
    assert (thing.distance_m, thing.move_beyond_m) == pytest.approx((0.45, 0.75), abs=0.02)
    assert thing.boxes["left"] == pytest.approx(np.add(CARD_BOX, (px(0.45), 0, 0, 0)), abs=6)
    assert thing.boxes["right"] == pytest.approx(np.add(CARD_BOX, (SIZE[0], 0, 0, 0)), abs=6)
    assert comfort.cause == "near"
    assert "move it beyond 0.75 m" in comfort.reasons[1]
    assert "baseline" not in " ".join(comfort.reasons)
    assert Comfort.from_json(comfort.to_json()).too_near == comfort.too_near


def test_a_capture_names_the_thing(tmp_path):
    names = [Named((0, 0, 30, 30), "lamp"), Named((170, 80, 100, 160), "menu")]
    path = captured(tmp_path / "a.png", scene(px(4), px(0.45), size=SIZE), about=About(near=names))
    assert stereolint.comfort(path).reasons[1].startswith('"menu" is at 0.4')


@pytest.mark.parametrize(("hand_m", "is_hand"), [(0.25, True), (0.7, False)])
def test_the_players_hand_does_not_count(tmp_path, hand_m, is_hand):
    middle = cameras_of(QUEST)[1].points(np.divide(SIZE, 2), hand_m, SIZE)
    path = captured(tmp_path / "a.png", scene(px(4), px(0.25), size=SIZE), hand=Pose(tuple(middle)))
    comfort = stereolint.comfort(path)
    assert (comfort.score > 4.5, comfort.too_near == []) == (is_hand, is_hand)


def test_true_depth_finds_a_thing_that_nothing_shows(tmp_path):
    blank = np.full((*SIZE[::-1], 3), 90, np.uint8)
    assert stereolint.comfort(captured(tmp_path / "a.png", (blank, blank), depth_m=depths_m(0.3))).nearest_m == 0.3


def test_a_panel_that_is_drawn_without_depth_is_still_found(tmp_path):
    path = captured(tmp_path / "a.png", scene(px(4), px(0.4), size=SIZE), depth_m=depths_m(4))
    assert stereolint.comfort(path).nearest_m == pytest.approx(0.4, abs=0.02)


def test_a_repeating_pattern_is_not_put_beyond_infinity():
    tiles = np.tile(texture(100, SIZE[1], 0), (1, 6, 1))
    left, right = (tiles[:, start : start + SIZE[0]].copy() for start in (100 - round(px(2)), 100))
    comfort = stereolint.comfort(left, right, display=QUEST)
    assert comfort.divergent_share == 0
    assert comfort.nearest_m == pytest.approx(2, rel=0.15)


def slanted(surface, disparity):
    """The eyes for a surface that the right eye sees as it is, with this disparity."""
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE))
    sources = [np.interp(x[0], x[0] + row, x[0]) for row in disparity]
    return cv2.remap(surface, np.float32(sources), y, cv2.INTER_LINEAR), surface


def test_a_dark_bonnet_is_followed_to_its_near_end():
    rng, rows = np.random.default_rng(0), np.linspace(0, 1, SIZE[1])[:, None]
    surface = texture(*SIZE, 0)
    surface[200:] = 30 + cv2.GaussianBlur(surface, (0, 0), 3)[200:] // 12
    disparity = np.broadcast_to(np.interp(rows, (0, 0.62, 1), (px(5), px(2), px(0.2))), SIZE[::-1])
    eyes = (np.uint8(np.clip(eye + rng.normal(0, 1, eye.shape), 0, 255)) for eye in slanted(surface, disparity))
    assert stereolint.comfort(*eyes, display=QUEST).nearest_m == pytest.approx(0.2, rel=0.2)


def test_a_wall_is_followed_where_only_one_eye_sees_it():
    disparity = np.broadcast_to(np.interp(np.arange(SIZE[0]), (150, SIZE[0]), (px(5), px(0.25))), SIZE[::-1])
    comfort = stereolint.comfort(*slanted(texture(*SIZE, 0), disparity), display=QUEST)
    assert comfort.nearest_m == pytest.approx(0.25, rel=0.2)


@pytest.mark.parametrize(
    ("layers", "drop_px", "display", "cause"),
    [
        ((0, 20), 0, "tv", "near"),
        ((-16, 0), 0, "monitor", "far"),
        ((-5, 0), 0, "cinema", "divergence"),
        ((2, 5), 6, "tv", "misalignment"),
        ((px(math.inf) - 8, px(3)), 0, "quest2", "divergence"),
    ],
)
def test_every_low_score_states_its_cause(layers, drop_px, display, cause):
    left, right = scene(*layers)
    comfort = stereolint.comfort(left, np.roll(right, drop_px, axis=0), display=display)
    assert (comfort.score < 3, comfort.cause) == (True, cause)
    assert comfort.reasons[0].startswith("The score is low because")


def test_the_report_boxes_the_near_thing(tmp_path):
    path = captured(tmp_path / "a.png", scene(px(4), px(0.45), size=SIZE))
    result = Rater(SceneReader(DisplayChoice(), report=tmp_path / "page"), Method("comfort"))(media.Source.of(path))
    first = result.pictures[0]
    picture = cv2.imread(str(tmp_path / "page" / first.file), cv2.IMREAD_COLOR_RGB)
    x, y, width, height = result.comfort.too_near[0].boxes["right"]
    assert first.title.startswith("Too near")
    assert picture[y + height + 2, x - SIZE[0] + width // 2].tolist() == pytest.approx(MARK, abs=50)

import json
from dataclasses import asdict

import numpy as np
import pytest
from planted import eyes

from stereolint.capture.agent import CLEARANCE_M, START, Agent
from stereolint.capture.driving import Drawn
from stereolint.capture.review import Review
from stereolint.capture.sight import FAR_M, Sight
from stereolint.capture.steps import BUTTONS, Step
from stereolint.core.displays import HEADSETS

NO_POINTS = np.zeros((0, 3))


def walk(agent, count, see=lambda step: NO_POINTS):
    steps = []
    for _ in range(count):
        steps.append(agent.explore())
        agent.observe(steps[-1], see(steps[-1]))
    return steps


def hands(steps):
    return [hand for step in steps for hand in (step.left, step.right)]


def test_a_seed_fixes_the_path_and_a_stored_step_comes_back_unchanged():
    steps = walk(Agent(1), 30)
    assert steps == walk(Agent(1), 30) != walk(Agent(2), 30)
    assert steps == [Step.from_dict(json.loads(json.dumps(asdict(step)))) for step in steps]


@pytest.mark.parametrize("seed", range(5))
def test_the_first_few_views_face_every_way(seed):
    yaws_deg = np.sort([step.head.yaw_deg for step in walk(Agent(seed), 8)])
    assert np.diff(yaws_deg, append=yaws_deg[0] + 360).max() < 100


def test_it_walks_within_its_bounds_and_uses_every_control():
    steps = walk(Agent(0, roam_m=2), 150)
    assert 1.8 < max(np.hypot(*step.head.position_m[::2]) for step in steps) < 2.04
    assert {button for hand in hands(steps) for button in hand.buttons} == set(BUTTONS)
    assert all(step.right.buttons == ("trigger",) for step in steps[4:14])
    assert any(any(hand.stick) for hand in hands(steps))
    assert not any(hand.buttons or any(hand.stick) for hand in hands(walk(Agent(0, buttons=False), 50)))


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_clear_of_a_wall_that_it_has_seen(seed):
    wall_m = np.mgrid[-4:4:0.2, 0:3:0.2, -1.5:-1.4].reshape(3, -1).T

    def see(step):
        points_m = (wall_m - step.head.position_m) @ step.head.rotation
        return points_m[np.abs(points_m[:, :2]).max(axis=1) < -points_m[:, 2]]

    assert min(step.head.position_m[2] for step in walk(Agent(seed), 60, see)) > -1.5 + 0.7 * CLEARANCE_M


def test_it_turns_back_to_the_only_thing_in_a_void():
    steps = walk(Agent(0), 60, lambda step: NO_POINTS if abs(step.head.yaw_deg) < 30 else None)
    assert sum(abs(step.head.yaw_deg) < 30 for step in steps) >= 15


def test_a_second_look_is_nearby_and_presses_nothing_new():
    agent = Agent(0)
    for step in walk(agent, 20):
        again = agent.look_again(step)
        assert 0 < np.linalg.norm(np.subtract(again.head.position_m, step.head.position_m)) < 0.25
        assert [(hand.buttons, hand.stick) for hand in hands([again])] == [(h.buttons, (0, 0)) for h in hands([step])]
    assert Agent(0).explore().head == START


@pytest.mark.parametrize("name", ["quest2", "quest3", "pico4"])
def test_a_planted_wall_is_seen_at_its_distance(name):
    headset = HEADSETS[name]
    disparity_px = round(512 * headset.offset) + 12
    distance_m = 512 * headset.focal * headset.ipd_m / (disparity_px - 512 * headset.offset)
    points_m = Sight(Drawn(*eyes(512, 560, disparity_px)), headset).points_m
    assert len(points_m) > 50
    assert -np.median(points_m[:, 2]) == pytest.approx(distance_m, rel=0.03)


def test_only_the_same_nothing_in_both_eyes_is_blank():
    def is_blank(left, right):
        return Sight(Drawn(left, right), HEADSETS["quest3"]).is_blank

    scene, black = eyes()[0], np.zeros((176, 160, 3), np.uint8)
    sky = black + np.linspace(90, 200, 176).astype(np.uint8)[:, None, None]
    assert is_blank(black, black) and is_blank(sky, sky)
    assert not (is_blank(scene, black) or is_blank(sky, black))


@pytest.mark.parametrize("seed", range(3))
def test_it_prefers_a_near_thing_to_a_sky_full_of_detail(seed):
    rng = np.random.default_rng(seed)
    sky_m = rng.normal(size=(400, 3))
    statue_m = rng.uniform((2.5, 0, -1), (4, 3, 1), (400, 3))
    world_m = np.concatenate([statue_m, FAR_M * sky_m / np.linalg.norm(sky_m, axis=1, keepdims=True)])

    def see(step, points_m=world_m):
        points_m = step.head.from_room(points_m)
        return points_m[np.abs(points_m[:, :2]).max(axis=1) < -points_m[:, 2]]

    steps = walk(Agent(seed, roam_m=1.5), 30, see)
    assert sum(len(see(step, statue_m)) > 100 for step in steps) >= 18


def test_a_plain_wall_is_seen_by_the_apps_depth():
    plain, depth_m = np.full((138, 128, 3), 200, np.uint8), np.full((138, 128), 1.5, np.float32)
    points_m = Sight(Drawn(plain, plain, (depth_m, depth_m)), HEADSETS["quest3"]).points_m
    assert len(points_m) > 100
    assert points_m[:, 2] == pytest.approx(-1.5)


@pytest.mark.parametrize(("seen", "side_px", "moves"), [("next to nothing", 4, True), ("same picture", 100, False)])
def test_a_speck_or_a_notice_fixed_to_the_head_is_too_little(seen, side_px, moves):
    review = Review()
    for number, step in enumerate(walk(Agent(0), 4)):
        eye = np.zeros((176, 160, 3), np.uint8)
        eye[:side_px, :side_px] = eyes()[0][:side_px, :side_px]
        eye = np.roll(eye, 21 + 20 * number * moves, axis=(0, 1))
        review.add(step, Sight(Drawn(eye, eye), HEADSETS["quest3"]))
    assert seen in review.too_little()

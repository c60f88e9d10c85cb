"""The test app in capture/openxr/cards: building it, and what it must be seen to draw."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np

from stereolint.capture.driving import Setup, cameras_of
from stereolint.capture.steps import Hand, Step
from stereolint.geometry.cameras import Pose

SOURCE = Path(__file__).parent / "capture" / "openxr" / "cards" / "cards.c"
LOADER = "libopenxr_loader.so.1"
SETUP = Setup(eye_width_px=160, timeout_s=300)
HAND = Hand(Pose((0.2, 1.0, 0.0)))
STEP = Step(Pose((0.05, 1.55, 0.1), 8, -5, 2), HAND, HAND)
KINDS, FIRST_MULTISAMPLED = 12, 6

NEAREST_CARD_M, QUAD_M = (0.1, 1.3, -2.0), (-0.4, 1.8, -1.5)
# The app's linear (0.8, 0.4, 0.2) and (0.05, 0.1, 0.2), in sRGB.
CARD_RGB, BACKGROUND_RGB = (231, 170, 124), (63, 89, 124)


def build(api, folder):
    """For Linux: VULKAN or OPENGL."""
    program = Path(folder, f"cards-{api.lower()}")
    libraries = ["-lm", "-ldl", *(["-lGL", "-lX11"] if api == "OPENGL" else [])]
    subprocess.run(["cc", SOURCE, f"-DAPI_{api}", "-o", program, *libraries], check=True)
    return program


def pressing(hand, button):
    return replace(STEP, **{hand: replace(HAND, buttons=(button,))})


def place_of(point_m, eye):
    """A point's row and column, and its depth."""
    from_head_m = STEP.head.from_room(point_m)
    column, row = np.rint(cameras_of(SETUP.headset)[eye].project(from_head_m, SETUP.eye_size)).astype(int)
    return (row, column), -from_head_m[2]


def assert_shows_the_cards(drawn, *, has_depth=True):
    assert (drawn.depth_m is not None) == has_depth
    for eye, picture in enumerate((drawn.left, drawn.right)):
        at, depth_m = place_of(NEAREST_CARD_M, eye)
        assert picture.shape[1::-1] == SETUP.eye_size
        np.testing.assert_allclose(picture[at], CARD_RGB, atol=2)
        np.testing.assert_allclose(picture[-1, 80], BACKGROUND_RGB, atol=2)
        if has_depth:
            np.testing.assert_allclose(drawn.depth_m[eye][at], depth_m, rtol=0.002)
            assert drawn.depth_m[eye][-1, 80] == np.inf


def assert_kind_is_read(app, kind, first):
    """Each kind of swapchain gives the first one's picture. The app is then moved on to the next."""
    drawn = app.look(STEP)
    app.pass_through(pressing("right", "trigger"))
    assert_shows_the_cards(drawn, has_depth=kind < FIRST_MULTISAMPLED)
    np.testing.assert_allclose([drawn.left, drawn.right], np.int16([first.left, first.right]), atol=2)


def assert_quad_is_in_the_left_eye_alone(app):
    plain, drawn = app.look(STEP), app.look(pressing("left", "trigger"))
    at, depth_m = place_of(QUAD_M, 0)
    assert tuple(drawn.left[at]) == (0, 255, 0)
    np.testing.assert_allclose(drawn.depth_m[0][at], depth_m, rtol=0.01)
    assert np.array_equal(drawn.right, plain.right)

"""Real apps on software Vulkan and OpenGL, through the real loader."""

import json
import subprocess
import sys
from dataclasses import replace

import cards
import numpy as np
import pytest

from stereolint.capture import OpenXR
from stereolint.capture.driving import cameras_of


@pytest.fixture(params=["VULKAN", "OPENGL"])
def command(request, needs, tmp_path):
    if request.param == "VULKAN":
        return request.getfixturevalue("app_command")
    needs("cc", "xvfb-run", "/usr/include/openxr", "/usr/include/GL/glx.h")
    return ["xvfb-run", "-a", cards.build("OPENGL", tmp_path), cards.LOADER]


def test_every_kind_of_swapchain_gives_the_same_picture(command):
    with OpenXR(command).start(cards.SETUP) as app:
        cards.assert_quad_is_in_the_left_eye_alone(app)
        first = app.look(cards.STEP)
        for kind in range(cards.KINDS):
            cards.assert_kind_is_read(app, kind, first)
        assert app.troubles() == []


def test_a_second_session_carries_on_and_the_first_is_freed(app_command):
    with OpenXR(app_command).start(cards.SETUP) as app:
        handles = set(app.runtime.handles)
        app.pass_through(cards.pressing("right", "squeeze"))
        cards.assert_shows_the_cards(app.look(cards.STEP))
        assert len(app.runtime.handles) == len(handles)
        assert app.runtime.session.value not in handles


def test_a_redraw_takes_other_cameras(app_command):
    left, right = cameras_of(cards.SETUP.headset)
    with OpenXR(app_command).start(cards.SETUP) as app:
        real, swapped = app.look(cards.STEP), app.redraw((right, left))
        assert np.array_equal(swapped.left, real.right)
        assert np.array_equal(swapped.right, real.left)
        turned = app.redraw((left, right), head=replace(cards.STEP.head, yaw_deg=90))
        assert not np.array_equal(turned.left, real.left)
        assert np.array_equal(app.redraw((left, right)).left, real.left)


def test_one_eye_can_be_read_alone(app_command):
    cameras = cameras_of(cards.SETUP.headset)
    with OpenXR(app_command).start(cards.SETUP) as app:
        real = app.look(cards.STEP)
        left, right = (app.redraw(cameras, only=eye) for eye in (0, 1))
        assert np.array_equal(left.left, real.left)
        assert np.array_equal(right.right, real.right)
        assert not left.right.any()
        assert not right.left.any()


@pytest.mark.parametrize("graphics", ["Vulkan", "Vulkan2"])
def test_hello_xr_passes_under_the_validation_layer(graphics, needs, software_vulkan, monkeypatch, tmp_path):
    needs("hello_xr", "/usr/lib/x86_64-linux-gnu/openxr/1/api_layers/libXrApiLayer_core_validation.so")
    monkeypatch.setenv("XR_ENABLE_API_LAYERS", "XR_APILAYER_LUNARG_core_validation")
    monkeypatch.setenv("XR_CORE_VALIDATION_EXPORT_TYPE", "text")
    monkeypatch.setenv("XR_LOADER_DEBUG", "all")
    options = ["-o", tmp_path, "--frames", "3", "--eye-width", "256", "--sparse", "--json", tmp_path / "results.json"]
    run = subprocess.run(
        [sys.executable, "-m", "stereolint", "capture", "openxr", *options, "--", "hello_xr", "-g", graphics],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert [each["verdict"] for each in json.loads((tmp_path / "results.json").read_bytes())["results"]] == ["ok"] * 3
    log = (tmp_path / "app.log").read_text()
    assert "succeeded loading layer XR_APILAYER_LUNARG_core_validation" in log
    assert "XR_SESSION_STATE_FOCUSED" in log
    assert "VALID_" not in log
    assert "XR_ERROR" not in log

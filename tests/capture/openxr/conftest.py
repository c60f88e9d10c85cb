import os
import platform
import shutil
import sys
from functools import partial
from pathlib import Path

import cards
import pytest
from xr_client import CAMERAS, Client, Memory

from stereolint.capture.openxr.bridge.server import serving
from stereolint.capture.openxr.lockstep import Moment
from stereolint.capture.openxr.runtime import Runtime, serve, session


@pytest.fixture(scope="session")
def needs():
    """Skips unless these programs and files are there. On Linux, where the set-up installs them, CI fails instead."""

    def require(*things):
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            pytest.skip("needs Linux on x86-64")
        if missing := [thing for thing in things if not shutil.which(thing) and not Path(thing).exists()]:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")

    return require


@pytest.fixture
def software_vulkan(needs, monkeypatch):
    needs(driver := "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
    monkeypatch.setenv("VK_ICD_FILENAMES", driver)
    monkeypatch.setenv("LP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def vulkan_cards(needs, tmp_path_factory):
    needs("cc", "/usr/include/openxr", "/usr/include/vulkan")
    return cards.build("VULKAN", tmp_path_factory.mktemp("cards"))


@pytest.fixture
def app_command(vulkan_cards, software_vulkan):
    return [str(vulkan_cards), cards.LOADER]


@pytest.fixture
def client(needs, tmp_path, monkeypatch):
    """Connected to a runtime, with no instance yet."""
    needs()
    runtime, device = Runtime((8, 8), Moment(cards.STEP, CAMERAS)), Memory()
    monkeypatch.setenv("XR_RUNTIME_JSON", str(tmp_path / "runtime.json"))
    monkeypatch.setattr(session, "bind_device", lambda *_: device)
    with serving(tmp_path / "runtime.json", partial(serve, runtime)):
        yield Client(runtime)
    assert runtime.failure is None

"""End to end, in real Chromium."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from stand_ins.judge import stereolint

from stereolint.capture.steps import Step
from stereolint.capture.webxr.app import App
from stereolint.capture.webxr.browser import PROGRAMS
from stereolint.core.displays import HEADSETS
from stereolint.media import read_pair
from stereolint.report.jsonfile import read_results

pytestmark = pytest.mark.skipif(not any(map(shutil.which, PROGRAMS)), reason="needs Chromium on PATH")

PROBE = Path(__file__).with_name("probe.html")
TOON = Path(__file__).parents[3] / "examples" / "webxr" / "toon"
PROBE_OPTIONS = ("--eye-width", 256, "--timeout", 120, "--enter", "#menu", "--enter", "#go")
MARKER_M = (0.5, 1.9, -1.0)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pictures(folder):
    return sorted(Path(folder).glob("frame_*.png"))


def test_the_examples_bug_is_found_and_its_fix_confirmed():
    assert stereolint("capture", "webxr", TOON, "-o", "bug", "--frames", 2, "--json", "bug.json") == 1
    first, second = results = read_results("bug.json")
    assert [Path(result.source) for result in results] == pictures("bug")
    assert len(results) == 2
    x, y, width, height = first.findings[0].boxes["left"]
    assert x < 372 < x + width, "the snowman"
    assert y < 320 < y + height
    assert (first.findings[0].culprit.kind, first.findings[0].culprit.only_in) == ("shader", "left")
    assert second.extra["second_look_at"] == first.source

    assert stereolint("capture", "webxr", f"{TOON}?fixed", "--replay", "bug.json", "-o", "fix", "--json", "-") == 0
    assert len(pictures("fix")) == sum(not result.ok for result in results)


@pytest.mark.parametrize(("headset", "mode"), [("quest3", "webgl1"), ("index", "")])
def test_each_eye_has_the_headsets_own_frustum(headset, mode):
    options = ("--frames", 1, "--no-twin", "--display", headset, *PROBE_OPTIONS)
    assert stereolint("capture", "webxr", f"{PROBE}?{mode}", "-o", "out", *options) == 0
    pair = read_pair(*pictures("out"))
    rig, head = HEADSETS[headset], Step.from_dict(pair.notes["pose"]).head
    assert pair.display == rig
    for eye, side in zip(pair.eyes, (-1, 1), strict=True):
        right_m, up_m, back_m = (np.subtract(MARKER_M, head.position_m) @ head.rotation) - (side * rig.ipd_m / 2, 0, 0)
        bearing = np.arctan2(right_m, -back_m) - side * np.radians(rig.cant_deg)
        left_edge = rig.left if side < 0 else -rig.right
        column = (np.tan(bearing) - left_edge) * rig.focal * pair.size[0]
        rise = up_m / (np.hypot(right_m, back_m) * np.cos(bearing))
        row = (rig.top - rise) / (rig.top - rig.bottom) * pair.size[1]
        assert np.argwhere(eye.min(axis=2) == 255).mean(axis=0) + 0.5 == pytest.approx((row, column), abs=0.6)


def test_a_replay_repeats_presses_time_and_chance():
    assert stereolint("capture", "webxr", PROBE, "-o", "first", "--frames", 4, "--seed", 4, *PROBE_OPTIONS) == 0
    last = pictures("first")[-1]
    assert read_pair(last).left[-1, 0, 0] > 0, "the page counts presses in red"
    assert stereolint("capture", "webxr", PROBE, "-o", "again", "--replay", last, "--frames", 2) == 0
    again, nearby = map(read_pair, pictures("again"))
    assert np.array_equal(again.eyes, read_pair(last).eyes)
    assert nearby.notes["pose"]["head"] != again.notes["pose"]["head"]


def test_each_frame_starts_with_a_clear_stencil():
    options = "--frames", 1, "--eye-width", 128, "--no-twin", "--timeout", 120
    assert stereolint("capture", "webxr", PROBE.with_name("stencil.html"), "-o", "out", *options) == 0
    assert read_pair(*pictures("out")).left[69, 64].tolist() == [255] * 3


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("stops", "the app stopped drawing"),
        ("hangs", "the app stopped drawing"),
        ("leaves", "the app left VR"),
    ],
)
def test_a_broken_page_is_an_error_that_keeps_the_pairs_so_far(mode, cause, capsys, monkeypatch):
    look = App.look

    def look_with_little_patience_once_broken(app, step):
        if len(pictures("out")) == 2 and mode != "leaves":
            app._tab._timeout_s = 1
        return look(app, step)

    monkeypatch.setattr(App, "look", look_with_little_patience_once_broken)
    assert stereolint("capture", "webxr", f"{PROBE}?{mode}", "-o", "out", "--no-twin", *PROBE_OPTIONS) == 2
    assert cause in capsys.readouterr().err
    assert len(pictures("out")) == 2


def test_a_server_that_never_answers_is_an_error_result():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        assert stereolint("capture", "webxr", url, "-o", "out", "--timeout", 1, "--json", "out.json") == 2
    (result,) = read_results("out.json")
    assert result.error == "the page did not load (waited 1 s; see --timeout)"


def test_an_app_inside_a_frame_is_entered():
    shutil.copytree(TOON, "site/game")
    Path("site/index.html").write_text('<button>Log in</button><iframe src="game/index.html"></iframe>')
    assert stereolint("capture", "webxr", "site", "-o", "out", "--frames", 1, "--eye-width", 128, "--no-twin") == 0
    assert read_pair(*pictures("out")).size == (128, 138)


@pytest.mark.skipif(os.name == "nt", reason="sends Ctrl-C as a POSIX terminal does")
def test_ctrl_c_reports_every_saved_pair():
    command = [sys.executable, "-m", "stereolint", "capture", "webxr", TOON, "-o", "out", "--json", "out.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while len(pictures("out")) < 2 and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 1
    assert [Path(result.source) for result in read_results("out.json")] == pictures("out")

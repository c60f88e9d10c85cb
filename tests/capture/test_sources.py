"""A real window on a virtual screen, a stand-in for adb, and what every source shares."""

import gzip
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import mss
import numpy as np
import pytest
from PIL import Image
from stand_ins.judge import RED, install, screenshot, stereolint

from stereolint.capture.recording import record
from stereolint.capture.screens.quest import find_adb
from stereolint.capture.screens.window import _choose, grab_screen
from stereolint.capture.shot import Shot
from stereolint.capture.webxr.browser import launch_options
from stereolint.capture.webxr.server import served
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import InputError
from stereolint.core.result import Result
from stereolint.media import read_pair, save_picture
from stereolint.report.jsonfile import read_results

FAULTY = screenshot((RED, (40, 30, 30, 20)))
ADB = """
import pathlib, sys, time
with open("adb.log", "a") as log:
    print(*sys.argv[1:], file=log)
calls = len(pathlib.Path("adb.log").read_text().splitlines())
panel = pathlib.Path("panel.png").read_bytes()
if calls == 1:
    sys.stdout.buffer.write(b"[Warning] Multiple displays were found\\n" + panel)
else:
    {then}
"""


@pytest.fixture(autouse=True)
def _planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    install(monkeypatch)


def adb(then="sys.stdout.buffer.write(panel)"):
    """The options for a headset that sends one picture, and then does as it is told."""
    save_picture("panel.png", FAULTY)
    Path("adb.py").write_text(ADB.format(then=then))
    program = Path("adb.bat" if os.name == "nt" else "adb").absolute()
    program.write_text(
        f'@"{sys.executable}" adb.py %*' if os.name == "nt" else f'#!/bin/sh\nexec "{sys.executable}" adb.py "$@"'
    )
    program.chmod(0o755)
    return "capture", "quest", "--adb", program, "--interval", 0, "--layout", "sbs", "-o", "out"


def saved():
    return [np.asarray(Image.open(path)) for path in sorted(Path("out").glob("*.png"))]


def test_quest_takes_exactly_the_frames_asked_for():
    assert stereolint(*adb(), "--serial", "1WMH", "--frames", 3, "--display", "quest2", "--json", "out.json") == 1
    assert Path("adb.log").read_text().splitlines() == ["-s 1WMH exec-out screencap -p"] * 3
    assert np.array_equal(saved(), [FAULTY] * 3)
    assert read_pair("out/frame_00000.png").display == HEADSETS["quest2"]
    assert stereolint("check", "out/frame_00002.png", "--json", "later.json") == 1
    (later,), live = read_results("later.json"), read_results("out.json")[2]
    # A bug's id comes from its first sighting, which the later run does not have.
    assert later == replace(live, findings=[replace(live.findings[0], bug=later.findings[0].bug)])


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        ("sys.exit('error: device unauthorized.')", "allow USB debugging"),
        ("sys.stdout.buffer.write(panel[:999])", "cut short"),
        ("pass", "sent no picture"),
        ("time.sleep(60)", "did not answer"),
    ],
)
def test_a_failing_headset_ends_in_an_error_after_the_results_so_far(then, cause):
    assert stereolint(*adb(then), "--timeout", 2, "--json", "out.json") == 2
    first, failure = read_results("out.json")
    assert (first.verdict, failure.verdict) == ("fault", "error")
    assert cause in failure.error


def test_an_earlier_capture_is_replaced_only_on_request_and_other_files_never(capsys):
    assert stereolint(*adb(), "--frames", 3) == 0
    assert "3 pairs in out, not checked" in capsys.readouterr().out
    assert (stereolint(*adb(), "--frames", 1), len(saved())) == (2, 3)
    assert (stereolint(*adb(), "--frames", 1, "--overwrite"), len(saved())) == (0, 1)
    save_picture("out/frame_00001.png", FAULTY)
    assert (stereolint(*adb(), "--frames", 1, "--overwrite"), len(saved())) == (2, 2)


def test_a_source_that_fails_to_start_leaves_the_earlier_capture():
    assert stereolint(*adb(), "--frames", 2) == 0
    assert stereolint(*adb("sys.exit('error: no devices')"), "--overwrite") == 2
    assert stereolint("capture", "webxr", "nowhere", "-o", "out", "--overwrite") == 2
    assert len(saved()) == 2


def test_adb_is_found_in_the_sdk_by_windows_rules(monkeypatch):
    program = Path("sdk/platform-tools/adb.exe").absolute()
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    for name, value in {"ANDROID_HOME": str(program.parents[1]), "PATH": "nowhere", "PATHEXT": ".exe"}.items():
        monkeypatch.setenv(name, value)
    if sys.version_info < (3, 12):  # Later ones call Windows itself.
        monkeypatch.setattr(shutil, "sys", SimpleNamespace(platform="win32"))
    elif os.name != "nt":
        pytest.skip("needs Windows")
    assert Path(find_adb(None)) == Path(find_adb(str(program.with_suffix("")))) == program


def test_ctrl_c_while_judging_loses_no_result_and_closes_the_source():
    events = []

    def shots():
        try:
            while True:
                events.append((yield Shot(FAULTY)).source)
        finally:
            events.append("closed")

    def judge(path):
        if len(events) == 1:
            events.append("interrupted")
            raise KeyboardInterrupt
        return Result(path.name, "ok")

    assert [result.source for result in record(shots(), Path("out"), None, judge)] == [
        "frame_00000.png",
        "frame_00001.png",
    ]
    assert events == ["frame_00000.png", "interrupted", "closed"]


@pytest.fixture
def mirror_window(monkeypatch):
    """A window named VR View at 50,40 that shows FAULTY."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    from Xlib import X, display

    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24"], stdout=subprocess.PIPE) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            connection = display.Display()
            height, width = FAULTY.shape[:2]
            window = connection.screen().root.create_window(50, 40, width, height, 0, X.CopyFromParent)
            window.set_wm_name("VR View")
            window.map()
            window.put_image(
                window.create_gc(), 0, 0, width, height, X.ZPixmap, 24, 0, FAULTY[..., [2, 1, 0, 0]].tobytes()
            )
            connection.sync()
            yield window, connection
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "where", [("--title", "vr view"), ("--region", "50,40,320,120"), ("--whole-screen", "--crop", "50,40,320,120")]
)
def test_window_saves_what_is_on_the_screen(mirror_window, where):
    assert (
        stereolint(
            "capture", "window", *where, "-o", "out", "--frames", 2, "--interval", 0, "--layout", "sbs", "--check"
        )
        == 1
    )
    assert np.array_equal(saved(), [FAULTY] * 2)


@pytest.mark.parametrize(
    "where", [(), ("--title", ""), ("--crop", "50,40,320,120"), ("--title", "a", "--whole-screen")]
)
def test_the_desktop_is_saved_only_on_request(where, capsys):
    assert stereolint("capture", "window", *where, "-o", "out", "--frames", 1) == 2
    assert "--whole-screen" in capsys.readouterr().err
    assert not saved()


def test_window_follows_a_window_that_moves_and_says_when_it_is_gone(mirror_window):
    window, connection = mirror_window
    pictures = grab_screen("VR", None, interval_s=0)
    next(pictures)
    window.configure(x=200, y=300)
    connection.sync()
    assert np.array_equal(next(pictures), FAULTY)
    window.destroy()
    connection.sync()
    with pytest.raises(InputError, match="closed"):
        next(pictures)


@pytest.mark.parametrize(
    ("where", "cause"), [(("--title", "Unity"), "'VR View'"), (("--region", "600,0,99,99"), "not wholly")]
)
def test_window_says_why_it_has_nothing_to_take(mirror_window, where, cause, capsys):
    assert stereolint("capture", "window", *where, "-o", "out") == 2
    assert cause in capsys.readouterr().err


def test_the_titles_of_other_windows_stay_out_of_the_results(mirror_window):
    assert stereolint("capture", "window", "--title", "Unity", "-o", "out", "--json", "out.json") == 2
    assert not Path("out.json").exists()


@pytest.mark.parametrize(
    "terminal",
    [
        "stereolint capture window --title VR",
        "Command Prompt - stereolint  capture window --title VR",
        r"cmd.exe - .venv\Scripts\stereolint.exe  capture window --title VR",
    ],
)
def test_the_terminal_that_runs_the_command_is_not_the_window(terminal):
    assert _choose([(terminal, "terminal"), ("VR View", "mirror")], "VR") == "mirror"


def test_with_two_screens_the_main_one_is_taken_and_the_gap_beside_the_smaller_is_not(mirror_window, monkeypatch):
    keys = "left", "top", "width", "height", "is_primary"
    screens = [(0, 0, 640, 480, False), (0, 0, 40, 100, False), (40, 0, 600, 480, True)]
    monkeypatch.setattr(mss.MSS, "monitors", [dict(zip(keys, screen, strict=True)) for screen in screens])
    assert np.array_equal(next(grab_screen(None, None, interval_s=0))[40:160, 10:330], FAULTY)
    assert next(grab_screen(None, (10, 0, 70, 100), interval_s=0)).shape == (100, 70, 3)
    with pytest.raises(InputError, match="not wholly"):
        next(grab_screen(None, (10, 0, 70, 101), interval_s=0))


def test_a_folder_is_served_on_loopback_with_the_types_that_browsers_insist_on():
    Path("app é").mkdir()
    Path("app é/index.html").write_text("hello")
    Path("app é/game.wasm.gz").write_bytes(gzip.compress(b"code"))
    fetch = build_opener(ProxyHandler({})).open
    with served("app é?level=2") as url:
        assert url.startswith("http://localhost:") and url.endswith("/index.html?level=2")
        assert fetch(url).read() == b"hello"
        headers = fetch(url.replace("index.html", "game.wasm.gz")).headers
    assert (headers["Content-Type"], headers["Content-Encoding"]) == ("application/wasm", "gzip")


@pytest.mark.parametrize(("user", "sandboxed"), [(0, False), (1000, True)])
def test_only_root_goes_without_the_browsers_sandbox(user, sandboxed, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    assert launch_options(gpu=False)["chromium_sandbox"] is sandboxed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "does not exist"),
        ([".", "--display", "tv"], "needs a headset"),
        ([".", "--replay", "panel.png"], "trail.jsonl"),
        (["panel.png", "--browser", "no-such-browser"], "no-such-browser"),
    ],
)
def test_a_wrong_call_is_named(arguments, cause, capsys):
    save_picture("panel.png", FAULTY)
    assert stereolint("capture", "webxr", *arguments, "-o", "out") == 2
    assert cause in capsys.readouterr().err

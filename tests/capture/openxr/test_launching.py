"""Starting and ending apps, and what is said when they fail."""

import os
import shlex
import signal
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import cards
import psutil
import pytest
from xr_client import negotiate

from stereolint.capture import OpenXR
from stereolint.capture.openxr import app as native
from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.bridge.server import serving
from stereolint.capture.openxr.log import AppLog
from stereolint.capture.openxr.source import editor_manifest
from stereolint.core.errors import InputError, UsageError


@pytest.fixture(autouse=True)
def linux(needs):
    needs()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def process_of(app):
    return psutil.Process(app.runtime.session.instance.process_id)


@pytest.mark.parametrize(
    ("script", "timeout_s", "said"),
    [
        ("echo no licence; exit 3", 300, r"never loaded the OpenXR runtime: it exited with status 3.*: no licence$"),
        ("echo ERROR: no GPU; seq 99; exit 1", 300, r"ERROR: no GPU \| ... \| 94 .* 99$"),
        ("kill -SEGV $$", 300, r"it crashed \(Segmentation fault\)"),
        ("exec sleep 300", 0.2, r"never loaded the OpenXR runtime \(waited 0.2 s"),
    ],
)
def test_an_app_that_never_enters_vr(script, timeout_s, said):
    with (
        pytest.raises(InputError, match=said),
        OpenXR(["sh", "-c", script]).start(replace(cards.SETUP, timeout_s=timeout_s)),
    ):
        pass


def test_a_program_that_is_not_there(tmp_path):
    with (
        pytest.raises(InputError, match=r"cannot start .*game: No such file"),
        OpenXR(tmp_path / "game").start(cards.SETUP),
    ):
        pass


@pytest.mark.parametrize(
    ("after", "number", "said"),
    [
        ("exit $?", signal.SIGKILL, "stopped drawing: it exited with status 137"),
        ("sleep 300", signal.SIGKILL, "stopped drawing: its session is gone"),
        ("exit $?", signal.SIGSTOP, r"stopped drawing \(waited"),
    ],
)
def test_an_app_that_dies_or_hangs_under_a_wrapper(app_command, monkeypatch, after, number, said):
    monkeypatch.setattr(native, "LEAVING_S", 0)
    with OpenXR(["sh", "-c", f"{shlex.join(app_command)}; {after}"]).start(cards.SETUP) as app:
        (process := process_of(app)).send_signal(number)
        if number == signal.SIGSTOP:
            app._setup = replace(cards.SETUP, timeout_s=0.2)
        elif "sleep" in after:
            monkeypatch.setattr(native, "NEXT_SESSION_S", 0)
        with pytest.raises(InputError, match=f"{said}.*kind 0"):
            app.look(cards.STEP)
    assert not is_alive(process)


def test_a_launcher_may_exit_and_all_that_it_left_is_ended(app_command, monkeypatch, tmp_path):
    monkeypatch.setattr(native, "LEAVING_S", 0)
    script = f"setsid sleep 300 & echo $! > {tmp_path}/helper; setsid {shlex.join(app_command)} &"
    with OpenXR(["sh", "-c", script]).start(cards.SETUP) as app:
        cards.assert_shows_the_cards(app.look(cards.STEP))
        processes = [process_of(app), psutil.Process(int((tmp_path / "helper").read_text()))]
    assert not any(map(is_alive, processes))


def test_ctrl_c_keeps_the_pairs_and_ends_the_app(app_command, tmp_path):
    options = ["-o", tmp_path, "--frames", "9999", "--eye-width", "128", "--", *app_command]
    with psutil.Popen([sys.executable, "-m", "stereolint", "capture", "openxr", *options]) as run:
        while run.poll() is None and not (tmp_path / "frame_00001.png").exists():
            time.sleep(0.05)
        (app,) = run.children()
        run.send_signal(signal.SIGINT)
    assert not is_alive(app)
    assert (tmp_path / "frame_00000.png").exists()
    assert "kind 0" in (tmp_path / "app.log").read_text()


def test_an_app_that_the_user_starts_is_driven_and_left_running(app_command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "Zoë K"))
    ticket = shlex.quote(f"{editor_manifest()}.ticket")
    script = f"until [ -s {ticket} ]; do sleep 0.05; done; {shlex.join(app_command)}; echo played $?; read line"
    environment = os.environ | {"XR_RUNTIME_JSON": str(editor_manifest())}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", script], env=environment, text=True, **pipes) as editor:
        with OpenXR().start(cards.SETUP) as app:
            cards.assert_shows_the_cards(app.look(cards.STEP))
        assert next(line for line in editor.stdout if line.startswith("played"))
        assert editor.poll() is None
    assert [file.name for file in editor_manifest().parent.iterdir()] == ["runtime.json"]


def test_the_connection_is_a_private_unix_socket_and_leaves_nothing(app_command, monkeypatch, tmp_path):
    (scratch := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with OpenXR(app_command).start(cards.SETUP) as app:
        assert process_of(app).net_connections("inet") == []
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in scratch.iterdir()] == [0o700, 0o700]
    assert list(scratch.iterdir()) == []


def test_the_library_obeys_only_a_server_that_knows_the_ticket(monkeypatch, tmp_path):
    manifest, ticket, served = tmp_path / "runtime.json", tmp_path / "runtime.json.ticket", []
    monkeypatch.setenv("XR_RUNTIME_JSON", str(manifest))
    with serving(manifest, served.append):
        ticket.write_bytes(bytes(32) + ticket.read_bytes()[32:])
        assert negotiate()[0] == xr.Result.ERROR_INSTANCE_LOST
    assert negotiate()[0] == xr.Result.ERROR_INSTANCE_LOST
    assert served == []


def test_errors_are_picked_from_the_log_once_each(tmp_path):
    log = AppLog(tmp_path / "app.log")
    lines = [
        "0 errors, no error found [cache-file-error]",
        "\x1b[31mERROR:\x1b[0m bad axis 1",
        "ERROR: bad axis 22",
        "LogMesh: Error: x",
    ]
    log.file.write("\r\n".join([*lines, "NullReferenceException: y", "ERROR: Failed loading res"]).encode())
    assert [each.message for each in log.errors()] == ["ERROR: bad axis 1", lines[3], "NullReferenceException: y"]
    log.file.write(b"ource: res://hall\xff.glb\n")
    assert [each.spoils_run for each in log.errors()] == [False, False, False, True]
    log.close()


def test_an_earlier_log_is_replaced_but_no_other_file(tmp_path):
    for _ in range(2):
        AppLog(tmp_path / "app.log").close()
    (tmp_path / "own.log").write_text("the game's own")
    with pytest.raises(UsageError, match="not replaced"):
        AppLog(tmp_path / "own.log")
    assert (tmp_path / "own.log").read_text() == "the game's own"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["env", "A=1", "godot", "--path", "games/yard", "--", "--bug=sky"], "yard"),
        (["env", "UnrealEditor", "projects/Hall.uproject", "-game"], "Hall"),
        (["nice", "-n", "5", sys.executable, "test"], Path(sys.executable).stem),
        (["Build/Game.exe"], "Game"),
    ],
)
def test_an_app_is_named_whatever_starts_it(command, name):
    assert OpenXR(command).name == name

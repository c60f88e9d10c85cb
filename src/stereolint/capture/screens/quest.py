"""Pictures of a Quest's panel, over adb."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stereolint.capture.screens.watching import every
from stereolint.core.errors import InputError, UsageError
from stereolint.media.pictures import decode, decoding, open_image

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
ADVICE = {
    "unauthorized": "put the headset on and allow USB debugging",
    "more than one": "choose one with --serial; `adb devices` lists them",
    "no devices": "connect the headset, and turn on its developer mode",
}


def find_adb(program: str | None) -> str:
    """`program`, or else the adb on PATH or in the Android SDK."""
    if program:
        places = [os.path.split(program)]
    else:
        sdk = os.environ.get("ANDROID_HOME")
        places = [("", "adb"), *([(str(Path(sdk, "platform-tools")), "adb")] if sdk else [])]
    for folder, name in places:
        # Given a whole path, Python 3.11 would not try it with ".exe".
        if path := shutil.which(name, path=folder or None):
            return path
    raise UsageError(f"cannot find {program or 'adb'}; install Android's platform-tools, or give its path with --adb")


def grab_quest(adb: str, serial: str | None, *, interval_s: float, timeout_s: float) -> Iterator[np.ndarray]:
    """Yield the panel as RGB, at the interval. Nothing on the headset is changed."""
    # `exec-out` passes bytes unchanged, where `shell` may turn each LF into CR LF.
    command = [adb, *(["-s", serial] if serial else []), "exec-out", "screencap", "-p"]
    for _ in every(interval_s):
        output = _output(command, timeout_s)
        # A device with several displays prints a warning before the picture.
        _, signature, rest = output.partition(PNG_SIGNATURE)
        if not signature:
            said = _last_line(output) or "it may be asleep, or showing protected content"
            raise InputError(f"the headset sent no picture: {said}")
        with decoding():
            rgb = decode(open_image(signature + rest)).rgb
        yield rgb


def _output(command: list[str], timeout_s: float) -> bytes:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout_s)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"the headset did not answer (waited {timeout_s:g} s; see --timeout)") from error
    except OSError as error:
        raise UsageError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        line = next((line for line in said.splitlines() if not line.startswith("*")), f"status {done.returncode}")
        advice = next((f" ({advice})" for sign, advice in ADVICE.items() if sign in said), "")
        raise InputError(f"adb failed: {line.removeprefix('adb: ').removeprefix('error: ')}{advice}")
    return done.stdout


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2][:200]

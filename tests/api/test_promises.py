"""Nothing leaves the machine, and running out of memory is named as that."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from stereolint.core.errors import UsageError, explain

SHOTS = Path(__file__).parents[2] / "examples" / "screenshots"
CALLS = {
    "command": ["-m", "stereolint", "check", SHOTS / "clean.jpg", SHOTS / "object_omission.jpg", "--report", "report"],
    "api": ["-c", f"import stereolint; stereolint.check({str(SHOTS / 'clean.jpg')!r})"],
}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, to see what native libraries do")
@pytest.mark.parametrize("call", CALLS)
def test_no_socket_is_opened_and_nothing_is_stored_for_later(call, tmp_path):
    (home := tmp_path / "home").mkdir()
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_", "CI"))}
    # Making a socket fails, so even a library that tried could reach nothing.
    trace = ["strace", "-f", "-qq", "-o", "calls", "-e", "trace=socket", "-e", "inject=socket:error=EACCES"]
    done = subprocess.run([*trace, sys.executable, *CALLS[call]], cwd=tmp_path, env=inherited | {"HOME": str(home)})
    assert done.returncode == (call == "command")
    assert "AF_INET" not in (tmp_path / "calls").read_text()
    assert not list(home.iterdir())


def too_much_for_opencv():
    cv2.resize(np.zeros((2, 2, 4)), (2**30, 2**20))


def taken_for_a_bad_model():
    raise UsageError("this is not a detector") from RuntimeError("[ONNXRuntimeError] : 1 : FAIL : std::bad_alloc")


@pytest.mark.parametrize("fail", [lambda: np.empty(2**60, np.uint8), too_much_for_opencv, taken_for_a_bad_model])
def test_running_out_of_memory_is_named(fail):
    with pytest.raises((MemoryError, cv2.error, UsageError)) as caught:
        fail()
    assert explain(caught.value).startswith("there is not enough memory")


def test_a_file_name_is_not_taken_for_a_lack_of_memory():
    assert explain(FileNotFoundError(2, "No such file", "out of memory.png")) == "out of memory.png: No such file"


def test_an_error_that_is_its_own_cause_is_explained():
    lost = UsageError("the scheduler was lost")
    lost.__cause__ = lost
    assert explain(lost) == "the scheduler was lost"

"""The real command, with the real detector in real workers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from stand_ins.judge import screenshot, stereolint

from stereolint.media import save_picture
from stereolint.report.jsonfile import read_results


def blind() -> np.ndarray:
    return screenshot(((0, 0, 0), (0, 0, 999, 999)))


def test_a_folder_is_checked_reported_and_evaluated(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_picture("set/frames/blind é #1.png", blind())
    save_picture("set/frames/loading.png", np.full((120, 320, 3), 40, np.uint8))
    Path("set/frames/empty.png").touch()
    assert stereolint("check", "set", "--json", "out.json", "--report", "report", "--jobs", 2) == 2
    faulty, empty, loading = read_results("out.json")
    assert (faulty.findings[0].category, empty.error, loading.ok) == ("monocular_blindness", "the file is empty", True)
    assert all(Path("report", file).is_file() for file in faulty.findings[0].extra["pictures"].values())

    stereolint("accept", "out.json")
    Path("set/labels.csv").write_text("file,label\nblind é #1.png,fault\nloading.png,clean", encoding="utf-8")
    assert stereolint("eval", "set", "--jobs", 1) == 0
    assert "Accuracy 1.000" in capsys.readouterr().out  # an accepted fault still counts as found


def test_one_picture_imports_only_what_it_needs(tmp_path):
    save_picture(tmp_path / "shot.png", blind())
    command = [sys.executable, "-X", "importtime", "-m", "stereolint", "check", "shot.png", "--json", "out.json"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)  # the first run on a machine compiles the loops
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "cv2" in imported) == (1, True)
    assert not imported & {"numba", "torch", "av", "jinja2", "pydantic", "rich", "sqlite3", "matplotlib"}

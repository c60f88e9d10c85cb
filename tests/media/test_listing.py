"""Which files become inputs, and which of them pairs."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import screenshots
from PIL import Image
from planted import eyes, write_clip

from stereolint.core.errors import InputError, UsageError
from stereolint.media import read_pair
from stereolint.media.destinations import Mirror, OutputRecord, adjusted_path, refuse_clashes
from stereolint.media.layouts import layout_in_name
from stereolint.media.sources import OUTPUT_MARK, Source, discover

LEFT, RIGHT = eyes(320, 180)
SBS = np.hstack(eyes(160, 180))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content) if isinstance(content, bytes) else Image.fromarray(content).save(name)


def listed(*paths):
    return [[path.as_posix() for path in source.paths] for source in discover(paths or ["."])]


@pytest.mark.parametrize(
    ("left", "right", "output"),
    [
        ("left/0001.png", "right/0001.png", "0001.png"),
        ("LeftEye/a/1.png", "RightEye/a/1.png", "1.png"),
        ("left/left_1.png", "right/right_1.png", "1.png"),
        ("left_0001.png", "right_0001.png", "0001.png"),
        ("shotLeft.png", "shotRight.png", "shot.png"),
        ("x_left_small.jpg", "x_right_small.jpg", "x_small.jpg"),
        ("left_door_LEFT.png", "left_door_RIGHT.png", "left_door.png"),
        ("IMG01L.jpg", "IMG01R.JPG", "IMG01.jpg"),
        ("lefteye.png", "righteye.png", "pair.png"),
    ],
)
def test_the_usual_spellings_pair(left, right, output):
    save(left, LEFT)
    save(right, RIGHT)
    assert listed() == listed(right, left) == [[left, right]]
    (source,) = discover(["."])
    assert "going by their names" in read_pair(source).assumed[0]
    assert adjusted_path(Mirror(Path("out")), source, keeps_layout=True).name == output


def test_two_folders_given_side_by_side_pair_and_lose_no_file():
    for name in ("left/1.png", "right/1.png", "right/2.png"):
        save(name, LEFT)
    assert listed("left", "right") == [["left/1.png", "right/1.png"], ["right/2.png"]]


@pytest.mark.parametrize("names", [("cleft.png", "cright.png"), ("lock.png", "rock.png"), ("TOOL.png", "TOOR.png")])
def test_parts_of_words_do_not(names):
    for name in names:
        save(name, LEFT)
    assert len(listed()) == 2


@pytest.mark.parametrize("both", [SBS, screenshots.through_lenses(SBS), np.vstack(eyes(160, 180))])
def test_two_files_that_each_hold_both_eyes_are_no_pair(both):
    save("turn_left.png", both)
    save("turn_right.png", both[..., ::-1].copy())
    assert listed() == [["turn_left.png"], ["turn_right.png"]]


def test_nor_are_two_such_videos():
    for side, eye in (("left", LEFT), ("right", RIGHT)):
        write_clip(f"a_{side}.mp4", [eye] * 2)
        write_clip(f"turn_{side}.mp4", [SBS] * 2)
    assert listed() == [["a_left.mp4", "a_right.mp4"], ["turn_left.mp4"], ["turn_right.mp4"]]


@pytest.mark.skipif(sys.platform == "win32", reason="no name there holds a colon")
def test_a_time_in_such_a_videos_name_is_not_taken_for_a_protocol():
    names = ["12:30_turn_left.mp4", "12:30_turn_right.mp4"]
    for name in names:
        Path(write_clip("clip.mp4", [SBS] * 2)).rename(name)
    assert [source.name for source in discover(names)] == names


def test_such_files_late_in_a_numbered_run_are_an_error():
    for name, rgb in {"1_L.png": LEFT, "1_R.png": RIGHT, "2_L.png": SBS, "2_R.png": SBS}.items():
        save(name, rgb)
    with pytest.raises(InputError, match="each hold both eyes"):
        read_pair(list(discover(["."]))[1])


def test_listing_headset_eyes_loads_no_numpy():
    for name in ("a_left.png", "a_right.png", "b.png"):
        save(name, LEFT[:, :170])
    code = "import sys, stereolint.media.sources as s; print(len(list(s.discover(['.']))), 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "False"]


@pytest.mark.parametrize(
    ("name", "right_first"),
    [
        *[
            (name, False)
            for name in ("swords_crossed", "door_crossed_02", "cross-eyed", "cross_eye_bug", "half_life_sbs")
        ],
        *[(name, True) for name in ("rose_3d_crossed", "rose_sbs_crossed", "rose_crossview", "rose_cross-eye")],
    ],
)
def test_an_ordinary_word_sets_no_layout(name, right_first):
    layout = layout_in_name(Path(f"{name}.jpg"))
    assert (bool(layout.right_first), layout.half) == (right_first, None)


def test_a_frame_number_makes_no_panorama():
    save("shot_sbs_180.png", SBS)
    assert read_pair("shot_sbs_180.png").projection is None


def test_nothing_is_passed_over():
    wanted = {".hidden.png": b"", "a.exr": b"", "b.jxl": b"", "c.ts": b"G" * 600, "d.MTS": b"G" * 600, "e": b"\x89PNG"}
    others = {
        "main.ts": b"Game.start()",
        "._a.png": b"",
        ".0123456789ab.part.png": b"",
        "LICENSE": b"",
        ".git/a.png": b"",
    }
    for name, content in (wanted | others).items():
        save(name, content)
    assert listed() == [[name] for name in wanted]


def test_an_animated_picture_is_a_video():
    Image.fromarray(SBS).save("a.png", save_all=True, append_images=[Image.fromarray(0 * SBS)])
    save("b.png", SBS)
    assert [source.is_video for source in discover(["."])] == [True, False]


def test_the_mark_that_adjust_once_left_hides_nothing():
    save("day2/bug.png", SBS)
    save(f"day2/{OUTPUT_MARK}", b"stereolint skips this folder when it reads the one around it.\n")
    assert listed() == [["day2/bug.png"]]


def test_adjust_knows_its_own_files_from_the_users():
    OutputRecord(Path("day2")).add([Path("day2/a.png")])
    for name in ("a.png", "day2/a.png", "day2/bug.png"):
        save(name, SBS)
    record = OutputRecord(Path("day2").absolute())
    assert [record.holds(source) for source in discover([os.curdir])] == [False, True, False]
    with pytest.raises(UsageError, match="never writes over"):
        refuse_clashes([Source.of("day2/bug.png")], lambda _: [Path("day2/bug.png")])


def test_the_smallest_eye():
    assert read_pair(LEFT[:32, :32], RIGHT[:32, :32]).size == (32, 32)
    with pytest.raises(InputError, match="32 pixels"):
        read_pair(SBS[:40, :62], layout="sbs")

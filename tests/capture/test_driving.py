"""Exploring, storing, replaying and scripting, with an app that needs no browser."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from stand_ins.app import SIGN_M, Panels
from stand_ins.judge import stereolint

from stereolint import check, media
from stereolint.capture import drive
from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup
from stereolint.capture.exploring import explore, replay
from stereolint.capture.recording import earlier_capture, record
from stereolint.capture.trail import read_replay
from stereolint.core.errors import InputError, UsageError
from stereolint.detect.twin.frames import Frames
from stereolint.media.formats import png_chunks
from stereolint.media.formats.capture_twin import hands_m, read_behind, true_depth_m
from stereolint.report.jsonfile import read_results
from stereolint.triage.settings import Settings

SETUP = Setup(eye_width_px=128, timeout_s=0.1)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(switches, frames, folder="out", judge=check, setup=SETUP):
    shots = explore(Panels(switches), setup, Agent(0, roam_m=1), frames)
    return list(record(shots, Path(folder), frames, judge))


def again(picture, switches):
    earlier = read_replay([Path(picture)], Panels(switches), SETUP)
    (result,) = record(replay(earlier, Agent(0)), Path("again"), 1, check)
    return result


def test_a_later_check_of_the_folder_says_the_same():
    results = run("missing named font depth", 3)
    assert stereolint("check", "out", "--json", "later.json", "-j", 1) == 1
    later = read_results("later.json")
    assert [result.source for result in later] == [result.source for result in results]
    for first, second in zip(results, later, strict=True):
        assert [replace(each, bug=None).to_json() for each in first.findings] == [
            replace(each, bug=None).to_json() for each in second.findings
        ]
        assert (first.summary, first.captured.pose) == (second.summary, second.captured.pose)
    assert "a font did not load" in later[0].summary
    assert "The agent took 1 view" in later[2].summary
    assert later[0].captured.app == "panels"
    assert later[0].captured.replay[-3:] == ["--replay", later[0].source, "missing named font depth"]


@pytest.mark.parametrize(
    "switches", ["spinning", "swapped", "culling spinning", "moved depth", "exchanged words", "own-eyes darker"]
)
def test_judging_from_memory_gives_what_the_saved_files_give(switches):
    (fresh,) = run(switches, 1)
    assert replace(check(fresh.source), assumed=[]).to_json() == fresh.to_json()


def test_an_earlier_runs_screenshot_goes_only_once_there_is_a_pair(monkeypatch):
    monkeypatch.setattr("stereolint.capture.webxr.source.WebXR.start", lambda _, setup: Panels().start(setup))
    screenshot = Path("out/did-not-enter-vr.png")
    screenshot.parent.mkdir()
    screenshot.touch()
    command = "capture", "webxr", "http://localhost", "-o", "out", "--frames", 1, "--eye-width", 128
    for refused in (("--display", "tv"), ("--replay", "missing.png"), ("--check", "--sensitivity", 7)):
        assert stereolint(*command, *refused) == 2
        assert screenshot.exists()
    assert stereolint(*command) == 0
    assert not screenshot.exists()


def test_depth_and_hands_can_be_read_back():
    run("depth", 1, judge=None)
    pair = media.read_pair("out/frame_00000.png")
    left_m, _ = true_depth_m(pair)
    assert np.isinf(left_m[0, 0])
    assert left_m[48, 94] == pytest.approx(2.5, abs=0.1), "the sign"
    assert hands_m(pair)[:, 0] == pytest.approx((-0.25, 0.25), abs=0.01)
    assert true_depth_m(replace(pair, left=pair.right)) is None


def test_without_its_own_twin_a_pair_is_judged_by_the_picture_and_says_so():
    run("", 2, judge=None)
    Path("out/frame_00001.twin.zip").replace("out/frame_00000.twin.zip")
    for picture in sorted(Path("out").glob("*.png")):
        assert "without its twin" in check(picture).summary


@pytest.mark.parametrize(("about", "cause"), [("{", "is damaged"), ('{"version": 3}', "has version 3")])
def test_a_twin_that_cannot_be_read_is_an_error(about, cause):
    run("", 1, judge=None)
    with zipfile.ZipFile("out/frame_00000.twin.zip", "w") as archive:
        archive.writestr("about.json", about)
    with pytest.raises(InputError, match=cause):
        check("out/frame_00000.png")


@pytest.mark.parametrize("switches", ["swapped", "missing depth"])
def test_a_twin_of_version_1_gives_the_same(switches):
    """That version named only the frames, and had a file for each eye of those in colour."""
    (fresh,) = run(switches, 1)
    pair = media.read_pair(fresh.source)
    behind = read_behind(pair)
    frames = behind.frames | {"twin": Frames(pair.eyes, pair.display, None, behind.about.cameras, behind.frames).twin}
    with zipfile.ZipFile("out/frame_00000.twin.zip") as archive:
        about = json.loads(archive.read("about.json")) | {"version": 1, "frames": list(frames)}
        depths = {name: archive.read(name) for name in archive.namelist() if name.startswith("depth")}
    with zipfile.ZipFile("out/frame_00000.twin.zip", "w") as archive:
        archive.writestr("about.json", json.dumps(about))
        for name, png in depths.items():
            archive.writestr(name, png)
        for frame, eyes in frames.items():
            for eye, pixels in zip(("left", "right"), eyes, strict=False):
                archive.writestr(f"{frame}_{eye}.png", png_chunks.from_pixels(pixels))
    assert check(fresh.source).findings == fresh.findings != []


@pytest.mark.parametrize(("switches", "count"), [("", 2), ("missing", 6)])
def test_no_picture_is_saved_that_another_gives(switches, count):
    run(switches, 1, judge=None)
    with zipfile.ZipFile("out/frame_00000.twin.zip") as archive:
        assert sum(name.endswith(".png") for name in archive.namelist()) == count


def test_overwriting_takes_the_twins_too():
    run("", 2, judge=None)
    assert set(earlier_capture(Path("out"), overwrite=True)) == set(Path("out").iterdir())


def test_a_replay_draws_the_further_frames_too_since_apps_move_with_each():
    last = run("spinning missing", 4)[-1].source
    assert np.array_equal(media.read_pair(again(last, "spinning missing").source).eyes, media.read_pair(last).eyes)


def test_a_capture_of_release_0_2_opens_and_replays(monkeypatch):
    run("", 2, judge=None, setup=replace(SETUP, twin=False))
    pair = media.read_pair("out/frame_00001.png")
    notes = {name: pair.notes[name] for name in ("step", "pose", "seed")}
    media.save_capture("old/frame_00001.png", np.hstack(pair.eyes), display=pair.display, **notes)
    steps = [json.loads(line) for line in Path("out/trail.jsonl").read_text().splitlines()[1:]]
    lines = [{"schema": 1}, *({name: step[name] for name in ("head", "left", "right")} for step in steps)]
    Path("old/trail.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert check("old/frame_00001.png").summary is None
    with pytest.raises(UsageError, match="taken by `capture webxr`"):
        again("old/frame_00001.png", "")
    monkeypatch.setattr(Panels, "kind", "webxr")
    assert np.array_equal(media.read_pair(again("old/frame_00001.png", "").source).eyes, pair.eyes)


def test_what_is_ignored_or_found_does_not_change_the_path():
    def path(results, second_looks):
        return [each.captured.pose for each in results if second_looks or not each.captured.second_look_at]

    found = run("missing", 5)
    ignored = run(
        "missing",
        5,
        "ignored",
        lambda picture: check(picture, settings=Settings(ignore_categories=("object_omission",))),
    )
    assert ignored[0].ignored
    assert path(found, second_looks=True) == path(ignored, second_looks=True)
    firsts = path(found, second_looks=False)
    assert [each["head"] for each in firsts[:2]] == [each.captured.pose["head"] for each in run("", 2, "mended")]


def test_a_run_that_saw_only_a_card_is_an_error_unless_that_is_all_there_is():
    assert "only one flat panel" in run("card", 4)[-1].error
    assert all(result.ok for result in run("card", 4, "sparse", setup=replace(SETUP, sparse=True)))


def test_a_model_that_did_not_load_is_one_error():
    first, second = run("model", 2)
    assert (first.verdict, second.verdict) == ("error", "ok")
    assert "ship.glb" in first.error


def test_a_route_gets_past_a_menu_and_explores_from_there():
    with drive(Panels("menu missing"), "route", eye_width=128) as player:
        player.wait_until_ready()
        player.assert_ok()
        player.press()
        player.assert_ok()  # The press missed, so this is still the menu.
        player.aim(SIGN_M)
        player.press()
        with pytest.raises(AssertionError, match=r"(?s)object_omission.*picture: "):
            player.assert_ok()
        player.move_to((0.5, 1.2, -0.5))
        results = player.explore(5, roam_m=0.2)
        with pytest.raises(AssertionError):
            player.assert_ok(results)
    heads_m = np.array([each.captured.pose["head"]["position_m"] for each in results])
    assert np.abs(heads_m - (0.5, 1.2, -0.5)).max() < 0.5
    assert again(results[0].source, "menu missing").findings == results[0].findings


def test_a_route_cannot_pass_on_nothing_or_wait_for_ever():
    with drive(Panels("card"), "route", eye_width=128, timeout_s=0.1) as player:
        player.look_at((0, 1.6, 5))
        with pytest.raises(AssertionError, match="show nothing"):
            player.assert_ok()
        with pytest.raises(InputError, match="not ready"):
            player.wait_until_ready()
        with pytest.raises(UsageError, match="trigger"):
            player.press("fire")


def test_a_stick_is_held_for_its_steps_and_let_go():
    with drive(Panels("card"), "route", eye_width=128, twin=False) as player:
        player.push_stick(0.5, 1, steps=2)
        player.take()
    steps = [json.loads(line) for line in Path("route/trail.jsonl").read_text().splitlines()[1:]]
    assert [step["left"]["stick"] for step in steps] == [[0.5, -1], [0.5, -1], [0, 0], [0, 0]]

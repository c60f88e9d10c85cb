import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from comforts import scored
from stand_ins.judge import GREEN, RED, checked, install, stereolint

from stereolint.core.result import Finding, Result
from stereolint.report.jsonfile import read_results, write_results
from stereolint.triage.accepted import Accepted
from stereolint.triage.migration import as_named_today
from stereolint.triage.settings import Settings
from stereolint.triage.sightings import Sighting
from stereolint.triage.verdict import triage

COUNTER, LAMP = (RED, (10, 10, 30, 12)), (GREEN, (90, 60, 20, 20))
RELEASED = Path(__file__).with_name("released")
BOXES = {"left": (0, 0, 90, 90), "right": (90, 0, 90, 90)}


@pytest.fixture(autouse=True)
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    install(monkeypatch)


def states():
    return [bug["state"] for bug in json.loads(Path("out.json").read_text())["bugs"]]


def test_accepting_many_bugs_builds_the_record_a_fixed_number_of_times(monkeypatch):
    (finding,) = checked(COUNTER).findings
    run = [Result(f"{at}.png", "fault", 1.0, [replace(finding, bug=f"{at:06}")]) for at in range(300)]
    write_results("out.json", run)
    built, build = [], Accepted.__init__
    monkeypatch.setattr(Accepted, "__init__", lambda *arguments: built.append(build(*arguments)))
    assert stereolint("accept", "out.json") == 0
    assert len(built) < 10
    assert [bug.id for bug in Accepted.load(Path("stereolint-accepted.json")).bugs] == [f"{at:06}" for at in range(300)]


def test_only_new_findings_fail_after_accept(monkeypatch):
    checked(COUNTER)
    assert stereolint("accept", "out.json") == 0
    assert checked((RED, (11, 11, 30, 12))).ignored[0].extra["reason"] == "accepted"
    assert stereolint("accept", "out.json") == 0  # accepting again keeps what is still there
    assert [finding.category for finding in checked(COUNTER, LAMP).findings] == ["lighting_shadow"]
    assert states() == ["new", "known"]
    assert not checked((RED, LAMP[1])).ok
    assert not checked((GREEN, COUNTER[1])).ok
    assert not checked(COUNTER, name="shots/b.png").ok
    assert not checked((RED, (10, 10, 70, 50))).ok
    assert states() == ["worse"]
    monkeypatch.chdir("shots")
    assert checked(COUNTER, name="a.png").ok
    checked(name="a.png")
    assert states() == ["gone"]
    stereolint("accept", "out.json")  # the bug was fixed, so its return is news
    assert not checked(COUNTER, name="a.png").ok


def test_one_bug_is_accepted_by_itself_and_dropped_again(capsys):
    counter, lamp = (finding.bug for finding in checked(COUNTER, LAMP).findings)
    capsys.readouterr()
    assert stereolint("accept", "out.json", "--bug", counter, "--reason", "the FPS counter") == 0
    said = capsys.readouterr().out
    assert (f"accepted {counter}  object_omission in shots/a.png" in said, lamp in said) == (True, False)

    result = checked(COUNTER, LAMP, options=["--junit", "junit.xml"])
    assert ([one.bug for one in result.findings], [one.bug for one in result.ignored]) == ([lamp], [counter])
    bugs, inputs = ElementTree.parse("junit.xml").getroot()
    assert [(case.get("name"), case[0].tag) for case in bugs] == [(lamp, "failure"), (counter, "skipped")]
    assert ("the FPS counter" in bugs[1].findtext("system-out"), len(inputs)) == (True, 1)

    assert stereolint("accept", "out.json", "--bug", "ffffff") == 2
    assert stereolint("accept", "out.json", "--drop", counter) == 0
    assert len(checked(COUNTER, LAMP).findings) == 2


@pytest.mark.parametrize(
    ("source", "status"), [("shots/a.png", 0), (r"shots\a.png", 0), (r"D:\ci\shots\a.png", 2), ("/ci/shots/a.png", 2)]
)
def test_results_from_ci_are_accepted_without_their_pictures(source, status):
    write_results("ci.json", [replace(checked(COUNTER), source=source)])
    Path("shots/a.png").unlink()
    assert stereolint("accept", "ci.json") == status
    assert checked(COUNTER).ok == (status == 0)


def test_accept_refuses_the_results_of_another_command(capsys):
    checked(COUNTER)
    stereolint("accept", "out.json")
    write_results("out.json", [Result("shots/a.png", "ok", comfort=scored(4))])
    assert stereolint("accept", "out.json") == 2
    assert "comes from `comfort`" in capsys.readouterr().err
    assert checked(COUNTER).ok


def verdict_after_accepting(known, finding):
    record = Accepted(Path("accepted.json")).with_bugs({"abc123": [Sighting("a.mp4", known)]}, None)
    return triage(Result("a.mp4", "fault", 1, [finding]), Settings(), record)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"size": 0.024}, "ok"),
        ({"category": "asymmetric_angle", "message": "In other words."}, "ok"),
        ({"size": 0.06}, "fault"),
        ({"size": -0.021}, "fault"),
        ({"quantity": "height_change"}, "fault"),
        ({"category": "swapped_eyes", "quantity": None, "size": None}, "fault"),
        ({"frames": (11, 21)}, "ok"),
        ({"frames": (40, 50)}, "fault"),
        ({"frames": (10, 200)}, "fault"),
    ],
)
def test_what_counts_as_the_same_fault_of_the_view(change, verdict):
    known = Finding("view_misalignment", 0.9, BOXES, "", (10, 20), quantity="vertical_shift", size=0.021)
    assert verdict_after_accepting(known, replace(known, **change)).verdict == verdict


def test_setting_aside_a_fault_that_hides_the_rest_gives_no_ok():
    blank = Finding("monocular_blindness", 1, BOXES, "", unjudged="all that the eye should show")
    ignoring = Settings(ignore_categories=("blank",))
    for result in (verdict_after_accepting(blank, blank), triage(Result("a", "fault", 1, [blank]), ignoring, None)):
        assert result.verdict == "error"
        assert result.error.endswith("unjudged: all that the eye should show")


@pytest.mark.parametrize(
    ("message", "quantity", "size"),
    [
        ("The right eye is 2.1% higher than the left, as if its camera were tilted.", "vertical_shift", -0.021),
        ("The right eye is rotated 1.5° anticlockwise against the left.", "roll_deg", -1.5),
        ("The right eye's view is 3.0% taller than the left's.", "height_change", 0.03),
        ("The right eye's view is about 9% narrower than the left's.", "width_change", -0.09),
        ("The eyes look toward each other by about 12°.", "yaw_deg", -12),
        ("The left eye is shifted sideways: 8% of it, at its outer edge, is not drawn.", "undrawn_share", -0.08),
        ("The right eye is 30% brighter than the left.", "brightness_change", 0.3),
        ("The left eye has 15% more blue than the right.", "colour_change", -0.15),
        ("The left eye has 80% more fine detail than the right.", "detail_change", -0.8),
        ("The right eye is 1 frame behind the left.", "lag_frames", 1),
        ("The left eye is more than 12 frames behind the right.", "lag_frames", -12),
    ],
)
def test_an_old_message_gives_its_size(message, quantity, size):
    migrated = as_named_today(Finding("warped_view", 1, BOXES, message))[0]
    assert (migrated.quantity, migrated.size) == (quantity, pytest.approx(size))


@pytest.mark.parametrize("stored", ["stereolint-accepted.json", "check.json"])
def test_what_release_0_2_0_accepted_or_found_still_matches(stored, monkeypatch, tmp_path):
    monkeypatch.undo()  # these are the real detector's findings
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASED.parents[2] / "examples" / "screenshots", "shots")
    shutil.copy(RELEASED / stored, tmp_path)
    if stored == "check.json":
        assert stereolint("accept", stored) == 0
    assert stereolint("check", "shots", "--json", "out.json", "-j", 1) == 1
    assert states() == ["new", "known", "known", "known"]
    # The shifted eye also has an undrawn strip, which 0.2.0 did not look for behind the shift.
    assert [one.quantity for result in read_results("out.json") for one in result.findings] == ["undrawn_share"]


@pytest.mark.parametrize("name", ["check.json", "comfort.json", "adjust.json"])
def test_results_of_release_0_2_0_open_whole(name):
    stored = json.loads((RELEASED / name).read_text())["results"]
    assert [result.to_json() for result in read_results(RELEASED / name)] == stored
    assert not any(result.unknown for result in read_results(RELEASED / name))

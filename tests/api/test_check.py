import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stand_ins.judge import BLUE, EYE_WIDTH, GREEN, RED, checked, install, screenshot, stereolint

from stereolint import check
from stereolint.cli.app import COMMANDS
from stereolint.core.errors import InputError, UsageError
from stereolint.core.result import Finding
from stereolint.media import save_picture
from stereolint.testing import assert_stereo_ok
from stereolint.triage.settings import load_settings

COUNTER, LAMP = (RED, (10, 10, 30, 12)), (GREEN, (90, 60, 20, 20))


@pytest.fixture(autouse=True)
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    install(monkeypatch)


def test_the_json_has_the_documented_shape(capsys):
    checked(LAMP, COUNTER)
    document = json.loads(Path("out.json").read_text())
    (result,) = document["results"]
    assert (document["schema"], result["source"], result["verdict"], result["score"]) == (
        1,
        "shots/a.png",
        "fault",
        0.8,
    )
    finding = result["findings"][0]
    (bug,) = (bug for bug in document["bugs"] if bug["id"] == finding["bug"])
    assert (bug["state"], bug["sources"], bug["category"]) == ("new", ["shots/a.png"], "object_omission")
    assert {name: finding[name] for name in Finding.BASIC_FIELDS if name in finding} == {
        "category": "object_omission",
        "confidence": 0.8,
        "boxes": {"left": [10, 10, 30, 12], "right": [EYE_WIDTH + 10, 10, 30, 12]},
        "message": "A patch, on None.",
    }
    assert "object_omission (0.80): A patch" in capsys.readouterr().out


def test_every_form_of_input_gives_the_same_finding():
    picture = screenshot(COUNTER)
    left, right = np.hsplit(picture, 2)
    for name, pixels in {"both.png": picture, "l.png": left, "r.png": right}.items():
        save_picture(name, pixels)
    forms = [
        ("both.png",),
        (Path("both.png"),),
        (picture,),
        (Image.fromarray(picture),),
        (left, right),
        ("l.png", "r.png"),
    ]
    assert {check(*form).findings[0].boxes["left"] for form in forms} == {COUNTER[1]}
    assert check(screenshot()).ok


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, InputError, "no such file"),
        ({"method": "magic"}, UsageError, "default, stereoid"),
        ({"depth_model": "some/model"}, UsageError, "--method stereoid"),
        ({"device": "tpu"}, UsageError, "cpu or cuda"),
        ({"display": "quest9"}, UsageError, "quest3"),
        ({"sensitivity": float("nan")}, UsageError, "from 0 to 1"),
    ],
)
def test_the_library_raises_its_own_errors(options, error, message):
    with pytest.raises(error, match=message):
        check("missing.png", **options)


def test_an_option_wins_over_the_settings(monkeypatch):
    Path("pyproject.toml").write_text('[tool.stereolint]\ndisplay = "vive"\nsensitivity = 0.25', encoding="utf-8-sig")
    Path("inner").mkdir()
    Path("inner/pyproject.toml").write_text('[project]\nname = "another"')
    monkeypatch.chdir("inner")
    assert [finding.message for finding in checked(COUNTER, LAMP).findings] == ["A patch, on vive."]
    result = checked(COUNTER, LAMP, options=["--display", "index", "--sensitivity", "0.5"])
    assert [finding.message for finding in result.findings] == ["A patch, on index."] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensitivty = 0.4", "unknown key 'sensitivty'"),
        ("sensitivity = 'high'", "sensitivity must be a number"),
        ("sensitivity = true", "sensitivity must be a number"),
        ("sensitivity = 3", "from 0 to 1"),
        ("display = 'quest9'", "unknown display"),
        ("layout = 'diagonal'", "unknown layout"),
        ("ignore_categories = ['shadow']", "unknown category 'shadow'"),
        ("ignore_categories = 'view'", "must be a list"),
        ("ignore_regions = [[1, 2, 3, 4]]", "must be a table"),
        ("[[ignore_regions]]\nbox = [1, 2, 3]", r"\[x, y, width, height\]"),
        ("[[ignore_regions]]\nbox = [1, 2, 3, 4]\nfile = '*'", "unknown key 'file'"),
        ("display = ", "not valid TOML"),
        (r'accepted = "qa\known.json"', "not valid TOML.*single quotes"),
        (r'accepted = "tests\base.json"', "control character.*single quotes"),
    ],
)
def test_a_wrong_setting_is_named(text, message):
    Path("stereolint.toml").write_text(text)
    with pytest.raises(UsageError, match=f"stereolint.toml.*{message}"):
        load_settings()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("ignore_categories = ['lighting_shadow']", ["object_omission"]),
        ("ignore_categories = ['presence', 'appearance']", []),
        ("[[ignore_regions]]\nbox = [0, 0, 50, 30]", ["lighting_shadow"]),
        ("[[ignore_regions]]\nbox = [0, 0, 50, 30]\nreason = ''", ["lighting_shadow"]),
        ("[[ignore_regions]]\nbox = [160, 0, 50, 30]\nfiles = 'SHOTS\\*.png'", ["lighting_shadow"]),
        ("[[ignore_regions]]\nbox = [0, 0, 50, 30]\nfiles = './shots/**/a.png'", ["lighting_shadow"]),
        ("[[ignore_regions]]\nbox = [0, 0, 50, 30]\nfiles = 'hots/*'", ["object_omission", "lighting_shadow"]),
        ("[[ignore_regions]]\nbox = [0, 0, 15, 30]", ["object_omission", "lighting_shadow"]),
    ],
)
def test_ignored_findings_are_counted_and_do_not_fail(text, kept, capsys):
    Path("stereolint.toml").write_text(text)
    result = checked(COUNTER, LAMP)
    assert [finding.category for finding in result.findings] == kept
    assert len(result.ignored) == 2 - len(kept)
    assert ("ignored" in capsys.readouterr().out) == (len(kept) < 2)


def test_a_region_never_hides_a_fault_of_the_whole_view():
    Path("stereolint.toml").write_text("[[ignore_regions]]\nbox = [0, 0, 320, 120]")
    assert not checked((BLUE, COUNTER[1])).ok


def test_assert_stereo_ok_shows_the_finding_and_its_picture():
    assert assert_stereo_ok(screenshot()).ok
    with pytest.raises(AssertionError, match=r"object_omission \(0.80\)") as failure:
        assert_stereo_ok(tuple(np.hsplit(screenshot(COUNTER), 2)), report="failures")
    with Image.open(str(failure.value).split("picture: ")[1]) as picture:
        assert picture.width > 2 * EYE_WIDTH
    Path("stereolint.toml").write_text("ignore_categories = ['presence']")
    assert assert_stereo_ok(screenshot(COUNTER)).ignored


@pytest.mark.parametrize("args", [["--help"], ["check", "--help"]])
def test_help_imports_nothing_heavy(args):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "stereolint", *args], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("Usage: stereolint")
    assert not imported & {"numpy", "cv2", "PIL", "rich", "jinja2", "pydantic"}


@pytest.mark.parametrize("words", COMMANDS)
def test_every_command_is_listed_and_loads(words, capsys):
    assert stereolint(*words.split(), "--help") == 0
    assert f"Usage: stereolint {words} [OPTIONS]" in capsys.readouterr().out

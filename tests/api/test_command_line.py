"""What surrounds every command: its arguments, its standard streams and where its outputs go."""

import sys
from pathlib import Path

import pytest
import typer
from stand_ins.judge import install, screenshot, stereolint

from stereolint.core.files import write_text
from stereolint.media import Source, save_picture
from stereolint.media.destinations import Mirror
from stereolint.report.folder import RESULTS


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("word", "expanded"), [("shot[1].png", False), ("%x%.png", False), ("*.png", True), ("~", True)]
)
def test_windows_expands_only_what_cannot_be_a_file_name(word, expanded, monkeypatch):
    asked = {}
    monkeypatch.setattr(typer.Typer, "__call__", lambda *_, **options: asked.update(options))
    stereolint("check", word)
    assert asked["windows_expand_args"] == expanded


def test_a_run_needs_no_standard_streams(monkeypatch):
    install(monkeypatch)
    save_picture("a.png", screenshot())
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert stereolint("check", "a.png", "--json", "-") == 0


@pytest.mark.parametrize("words", [("comfort", "--disparity-dir"), ("adjust", "-o")])
def test_an_unwritable_folder_is_one_error_before_any_work(words, capsys):
    for name in ("a.png", "b.png", "file"):
        Path(name).touch()
    assert stereolint(*words, "file/out", "a.png", "b.png") == 2
    said = capsys.readouterr()
    assert (said.out, said.err.startswith(f"error: cannot write {Path('file/out')}: ")) == ("", True)


@pytest.mark.parametrize(
    ("file", "place"), [("in/sub/a.png", "out/in/sub/a"), ("../other/a.png", "out/a"), ("../other/b/a.png", "out/b/a")]
)
def test_an_output_never_leaves_its_folder(file, place):
    assert Mirror(Path("out"), (Path(), Path("../other"))).place(Source.of(file), "a") == Path(place)


def test_a_file_that_is_held_for_a_moment_is_still_replaced(monkeypatch):
    def refuse_once(*_):
        monkeypatch.setattr(Path, "replace", replace)
        raise PermissionError(13, "Access is denied")

    replace = Path.replace
    monkeypatch.setattr(Path, "replace", refuse_once)
    write_text("out.json", ["new"])
    assert [path.read_text() for path in Path().iterdir()] == ["new"]


def test_the_results_in_a_report_are_not_replaced_while_they_are_read(capsys):
    Path("report").mkdir()
    Path("report", RESULTS).write_text("")
    assert stereolint("check", "a.png", "--config", Path("report", RESULTS), "--report", "report") == 2
    assert "is an input" in capsys.readouterr().err

from pathlib import Path

import numpy as np
import pytest
from stand_ins.judge import EYE_HEIGHT, RED, install, screenshot, stereolint

from stereolint import check
from stereolint.core.boxes import EYES
from stereolint.core.judgement import Evidence
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.detect import judge
from stereolint.media import discover, read_pair, save_picture
from stereolint.report.folder import RESULTS
from stereolint.report.jsonfile import read_results
from stereolint.report.pictures import blink, drawing


@pytest.fixture(autouse=True)
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    install(monkeypatch)


@pytest.mark.parametrize("layout", ["full-sbs", "half-sbs", "full-crossed"])
def test_boxes_and_zooms_land_on_the_finding(layout):
    pair = read_pair(screenshot((RED, (100, 40, 20, 20))), layout=layout)
    finding = Finding("object_omission", 1, {eye: pair.source_box(eye, (100, 40, 20, 20)) for eye in EYES}, "")
    assert drawing.telling_colour(drawing.zoomed(pair, finding)) == pytest.approx(RED, abs=20)
    marked = (drawing.annotated(pair, [finding])[EYE_HEIGHT // 2 - 10] == drawing.MARK).all(axis=1)
    edges = np.flatnonzero(marked[: marked.size // 2]) / pair.pixel_aspect
    assert (edges.min(), edges.max()) == pytest.approx((100, 120), abs=4)


def test_the_heat_map_glows_only_where_the_heat_is():
    pair = read_pair(np.full((EYE_HEIGHT, 320, 3), 100, np.uint8), layout="full-sbs")
    cold, hot = np.zeros((30, 40), np.float32), np.ones((30, 40), np.float32)
    drawn = drawing.heat_map(pair, Evidence(pair.left, pair.right, (cold, hot)))
    red, green, blue = drawn[0, -1]
    assert drawn[0, 0].tolist() == pytest.approx((50, 50, 50), abs=3)
    assert min(red, green) > 200 > 120 > blue


def test_a_report_inside_the_inputs_is_not_checked_and_keeps_no_old_pictures():
    save_picture("shots/a.png", screenshot((RED, (10, 10, 30, 30))))
    assert stereolint("check", "shots", "--report", "shots/report") == 1
    (annotated,) = Path("shots/report").glob("*/a-eyes-*.jpg")
    assert len(list(discover(["shots"]))) == 1
    assert stereolint("check", annotated, "--report", "shots/report") == 2
    assert annotated.exists()
    save_picture("shots/a.png", screenshot())
    assert stereolint("check", "shots", "--report", "shots/report") == 0
    assert not annotated.exists()


def blinked(left, right):
    judgement = judge(pair := StereoPair(left, right))
    return blink.frames(pair, judgement.findings[0], judgement.evidence())


def test_the_blink_keeps_a_vertical_shift(clean):
    left, right = (frame.astype(int) for frame in blinked(clean.left, np.roll(clean.right, 17, axis=0)))
    gaps = [np.abs(np.roll(left, rows, axis=0) - right).mean() for rows in range(30)]
    assert np.argmin(gaps) == pytest.approx(17, abs=1)


def test_the_blink_paints_nothing_into_a_black_eye(clean):
    left, right = blinked(clean.left, np.zeros_like(clean.right))
    assert (left.any(), right.any()) == (True, False)


def test_the_last_report_stays_whole_while_a_run_fails_to_finish(monkeypatch):
    save_picture("a.png", screenshot((RED, (10, 10, 30, 30))))
    stereolint("check", "a.png", "--report", "report")
    before = {path: path.read_bytes() for path in Path("report").rglob("*.*")}
    save_picture("a.png", screenshot((RED, (60, 10, 30, 30))))

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("stereolint.report.spool.Spool.add", interrupt)
    assert stereolint("check", "a.png", "--report", "report") == 130
    assert {path: path.read_bytes() for path in before} == before


def test_a_passed_input_has_a_picture_and_the_report_its_results():
    save_picture("a.png", screenshot())
    assert stereolint("check", "a.png", "--report", "report") == 0
    (result,) = read_results(Path("report", RESULTS))
    assert Path("report", result.pictures[0].file).stat().st_size < 40_000
    assert check("a.png", report="other").pictures == []

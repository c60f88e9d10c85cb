import ntpath
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from comforts import scored
from stand_ins.judge import EYE_HEIGHT, GREEN, RED, install, screenshot, stereolint

from stereolint import check
from stereolint.core.boxes import EYES
from stereolint.core.comfort import Adjusted
from stereolint.core.judgement import Evidence
from stereolint.core.result import Finding, Result
from stereolint.media import discover, read_pair, save_picture
from stereolint.report.page import write_page
from stereolint.report.pictures import drawing, saving

HOSTILE = "</script><img src=x onerror=alert(1)> {{7*7}} #%?.png"


@pytest.fixture(autouse=True)
def planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    install(monkeypatch)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a report of results from disk, and fails on any script error, dialog or request beyond the folder."""
    page, troubles = browser.new_page(reduced_motion="reduce", offline=True), []
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda trouble: troubles.append(trouble))

    def open_report(results):
        page.goto(write_page("report", results).absolute().as_uri())
        return page

    yield open_report
    assert not troubles
    page.close()


def found(name, *patches):
    return replace(check(screenshot(*patches), report="report"), source=name)


def titles(page):
    return page.locator("#list b").all_inner_texts()


def test_triage_by_keyboard_and_filters(show):
    page = show(
        [
            Result("fine.png", "ok", 0.0),
            Result("cut.png", "error", error="the file is cut short"),
            found("lamp.png", (GREEN, (90, 60, 20, 20))),
            found("crate.png", (RED, (10, 10, 30, 30))),
            found(HOSTILE, (RED, (100, 70, 40, 40))),
        ]
    )
    assert titles(page) == ["object_omission", "lighting_shadow", "error", "ok"]
    assert page.locator("#list .badge").all_inner_texts() == ["×2"]
    assert page.inner_text("main .name") == HOSTILE
    assert "single-pass" in page.inner_text("main dl")
    page.wait_for_function("[...document.querySelectorAll('.evidence img')].filter(i => i.naturalWidth).length == 5")
    assert not page.is_visible("#blink img + img")
    page.keyboard.press("f")
    assert page.is_visible("#blink img + img")
    page.keyboard.press("b")
    page.wait_for_selector("#blink:not(.right)")
    for key, name in [("ArrowRight", "crate.png"), ("ArrowDown", "lamp.png"), ("j", "cut.png"), ("k", "lamp.png")]:
        page.keyboard.press(key)
        assert page.inner_text("main .name") == name
    page.wait_for_function("[...document.querySelectorAll('.evidence img')].every(i => i.naturalWidth)")
    page.keyboard.press("PageDown")
    assert page.evaluate("document.querySelector('main').scrollTop") > 0
    page.keyboard.press("Home")
    assert page.inner_text("main .name") == HOSTILE
    page.select_option("#category", "lighting_shadow")
    assert titles(page) == ["lighting_shadow"]
    page.select_option("#category", "")
    page.click("#verdicts .error")
    assert page.inner_text("h2") == "the file is cut short"
    page.click("#verdicts .all")
    page.keyboard.type("/fine")
    page.keyboard.press("Escape")
    assert (titles(page), page.input_value("#search")) == (["ok"], "fine")


def test_video_comfort_and_adjust_have_their_views(show):
    clip = found("play.mp4", (RED, (10, 10, 30, 30)), (GREEN, (90, 60, 20, 20)))
    timed = [replace(finding, frames=span) for finding, span in zip(clip.findings, [(0, 9), (50, 74)], strict=True)]
    shown = [saving.save(Path("report"), "deep.png", title, screenshot()) for title in ("Before", "After")]
    adjusted = Adjusted(0.5, before=scored(1.5), after=scored(3, "Calm."))
    page = show(
        [
            replace(clip, findings=timed, frame_count=100),
            Result("easy.png", "ok", comfort=scored(4.5)),
            Result("deep.png", "ok", adjusted=adjusted, pictures=shown),
        ]
    )
    assert titles(page)[2:] == ["comfort 1.5 -> 3.0 of 5, baseline x0.50", "comfort 4.5 of 5"]
    bar, span = page.locator(".timeline").bounding_box(), page.locator(".timeline button").last.bounding_box()
    assert (span["x"] - bar["x"], span["width"]) == pytest.approx((bar["width"] / 2, bar["width"] / 4), abs=1)
    page.locator(".timeline button").last.click()
    assert "frames 50 to 74" in page.inner_text("main")
    page.keyboard.press("j")
    assert page.locator(".gallery figcaption").all_inner_texts() == ["Before", "After"]


def test_a_windows_path_is_listed_by_its_file_name(show, monkeypatch):
    monkeypatch.setattr("stereolint.report.page.os", SimpleNamespace(path=ntpath))
    page = show([Result(r"C:\shots\new\unity.png", "ok", 0.0)])
    assert (page.inner_text("#list .name"), page.inner_text("main .name")) == ("unity.png", r"C:\shots\new\unity.png")


def test_ten_thousand_results_build_only_the_rows_in_reach(show):
    page = show(Result(f"{index:05}.png", "ok", 0.0) for index in range(10_000))
    assert len(titles(page)) == 100
    page.locator("#list li").last.scroll_into_view_if_needed()
    page.wait_for_selector("#row-150", state="attached")
    page.fill("#search", "09999")
    assert page.inner_text("main .name") == "09999.png"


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

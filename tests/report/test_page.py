import ntpath
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from comforts import scored
from planted import write_clip
from stand_ins.judge import EYE_HEIGHT, GREEN, RED, install, screenshot

from stereolint import check
from stereolint.core.captured import Captured
from stereolint.core.comfort import Adjusted
from stereolint.core.result import Culprit, Result
from stereolint.report.page import write_page
from stereolint.report.pictures import saving
from stereolint.triage.bugs import Bugs

HOSTILE = "</script><img src=x onerror=alert(1)> {{7*7}} #%?.png"
CRATE = "</crate.png"  # in the same folder, and so of the same bug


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
        page.goto(written(results).absolute().as_uri())
        return page

    yield open_report
    assert not troubles
    page.close()


def written(results):
    bugs = Bugs(results := list(results))
    return write_page("report", bugs.labelled(results), bugs.entries, ["stereolint", "check", "my shots"])


def found(name, *patches):
    return replace(check(screenshot(*patches), report="report"), source=name)


def titles(page):
    return page.locator("#list b").all_inner_texts()


def with_culprit(name):
    result = found("my `first` try.png", (RED, (10, 10, 30, 30)))
    culprit = Culprit(name, how=f"`{name}` is drawn only for the left eye")
    return replace(result, findings=[replace(result.findings[0], category="monocular_blindness", culprit=culprit)])


def test_a_culprits_name_is_set_as_code_and_users_backticks_stay(show):
    page = show([with_culprit("<b>Globe")])
    assert page.locator("#list code").all_inner_texts() == page.locator("main code").all_inner_texts() == ["<b>Globe"]
    assert "Culprit: <b>Globe is drawn" in page.inner_text("main")
    assert "my `first` try.png" in page.inner_text("main")
    assert "<code>&lt;b&gt;Globe</code>" in Path("report/index.html").read_text(encoding="utf-8")
    assert "`a`b` is drawn" in show([with_culprit("a`b")]).inner_text("main")


@pytest.mark.parametrize("width_px", [700, 1110])
def test_the_list_shows_the_whole_of_a_bugs_id(show, width_px):
    page = show([with_culprit("Globe")] * 12)
    page.set_viewport_size({"width": width_px, "height": 600})
    label, room = (page.locator(each).first.bounding_box() for each in ("#list b + span", "#list li > div"))
    assert label["x"] + label["width"] <= room["x"] + room["width"] + 0.5


def mixed_run():
    return [
        Result("fine.png", "ok", 0.0),
        Result("cut.png", "error", error="the file is cut short"),
        found("lamp.png", (GREEN, (90, 60, 20, 20))),
        found(CRATE, (RED, (10, 10, 30, 30))),
        found(HOSTILE, (RED, (100, 70, 40, 40))),
    ]


def test_triage_by_keyboard_and_filters(show):
    page = show(mixed_run())
    assert titles(page) == ["object_omission", "lighting_shadow", "error", "ok"]
    assert page.locator("#list .badge").all_inner_texts() == ["×2"]
    assert page.inner_text("main .name") == HOSTILE
    assert "stereolint check 'my shots'" in page.inner_text("#made")
    assert "single-pass" in page.inner_text("main dl")
    page.wait_for_function("[...document.querySelectorAll('.evidence img')].filter(i => i.naturalWidth).length == 5")
    assert not page.is_visible(".blink img + img")
    page.keyboard.press("f")
    assert page.is_visible(".blink img + img")
    assert "paused" in page.evaluate("getComputedStyle(document.querySelector('.blink'), '::before').content")
    page.keyboard.press("b")
    page.wait_for_selector(".blink:not(.right)")
    page.keyboard.press("e")
    assert page.locator("dialog img").first.bounding_box()["height"] > 0.9 * page.viewport_size["height"]
    page.keyboard.press("e")
    page.wait_for_selector("dialog", state="detached")
    for key, name in [("ArrowRight", CRATE), ("ArrowDown", "lamp.png"), ("j", "cut.png"), ("k", "lamp.png")]:
        page.keyboard.press(key)
        assert page.inner_text("main .name") == name
    page.keyboard.press("Home")
    assert page.inner_text("main .name") == HOSTILE
    page.select_option("#category", "lighting_shadow")
    assert titles(page) == ["lighting_shadow"]
    page.select_option("#category", "")
    page.click("#states .error")
    assert page.inner_text("h2") == "the file is cut short"
    page.click("#states .all")
    page.keyboard.type("/fine")
    page.keyboard.press("Escape")
    assert (titles(page), page.input_value("#search")) == (["ok"], "fine")


@pytest.mark.parametrize("width", [720, 960])
def test_a_narrow_window_keeps_the_keys_and_needs_no_sideways_scrolling(show, width):
    page = show(mixed_run())
    page.set_viewport_size({"width": width, "height": 600})
    page.wait_for_function("[...document.querySelectorAll('.evidence img')].every(i => i.naturalWidth)")
    page.keyboard.press("PageDown")
    assert page.evaluate("document.querySelector('main').scrollTop") > 0
    keys = page.locator("#keys").bounding_box()
    assert keys["y"] + keys["height"] <= 601
    assert page.evaluate("[document.body, document.querySelector('main')].every(e => e.scrollWidth <= e.clientWidth)")


def test_the_address_holds_the_view(show):
    page = show(mixed_run())
    page.click("#states .new")
    page.click("#row-1")
    link, bug = page.url, page.inner_text("main .kind").split(",")[0]
    assert link.endswith(f"#bug={bug}&state=new")
    assert f"--bug {bug} " in page.inner_text(".command pre")
    page.reload()
    assert (page.inner_text("main .name"), len(titles(page))) == ("lamp.png", 2)
    page.go_back()
    assert page.inner_text("main .name") == HOSTILE
    page.go_back()
    assert len(titles(page)) == 4
    page.go_forward()
    page.go_forward()
    assert (page.url, page.inner_text("main .name")) == (link, "lamp.png")


@pytest.mark.parametrize("search", ["", "object omission ", "LAMP", "crate", ".png", "deep shadows", "nothing at all"])
def test_each_count_is_the_length_of_its_list(show, search):
    page = show([*mixed_run(), Result("a.png", "ok", comfort=scored(2, "Depth runs.", "Deep shadows."))])
    page.fill("#search", search)
    assert bool(titles(page)) == (search != "nothing at all")
    for button in page.locator("#states button").all():
        button.click()
        assert int(button.locator("b").inner_text()) == len(titles(page))


def test_bugs_and_pictures_show_where_a_server_forbids_scripts(browser):
    path, page = written(mixed_run()), browser.new_page()
    policy = {
        "content-security-policy": "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"
    }
    page.route("**/*", lambda route: route.fulfill(path=path.parent / route.request.url[17:], headers=policy))
    page.goto("http://localhost/index.html")
    assert [text.split()[0] for text in page.locator("article h2").all_inner_texts()] == [
        "object_omission",
        "lighting_shadow",
    ]
    assert HOSTILE in page.inner_text("article") and "cut short" in page.inner_text("article.error")
    picture = page.locator("article img").first.bounding_box()
    assert picture["height"] >= EYE_HEIGHT
    page.close()


def test_video_comfort_and_adjust_have_their_views(show):
    frames = [screenshot(*[(RED, (10, 10, 30, 30))] * (10 <= index < 20)) for index in range(40)]
    clip = check(write_clip(Path("play.mkv"), frames, crf="5"), layout="full-sbs", report="report")
    shown = [saving.save(Path("report"), "deep.png", title, screenshot()) for title in ("Before", "After")]
    adjusted = Adjusted(0.5, before=scored(1.5), after=scored(2.9, "Calm."), target=3, reached=True)
    page = show(
        [
            clip,
            Result("easy.png", "ok", comfort=scored(4.5)),
            Result("deep.png", "ok", adjusted=adjusted, pictures=shown),
            Result("hurts.png", "ok", comfort=scored(1.1)),
        ]
    )
    assert titles(page)[1:] == ["comfort 1.1, uncomfortable", "comfort 2.9, ok", "comfort 4.5, ok"]
    bar, span = page.locator(".timeline").bounding_box(), page.locator(".timeline button").bounding_box()
    assert (span["x"] - bar["x"], span["width"]) == pytest.approx((bar["width"] / 4, bar["width"] / 4), abs=1)
    assert page.locator(".scale span").all_inner_texts() == ["0", "10", "20", "30"]
    page.keyboard.press("b")
    # Each caption shows only briefly. wait_for_function looks at every frame, and wait_for_selector twice a second.
    for caption in ("Frame 19, within the finding", "Frame 20, outside the finding"):
        page.wait_for_function("text => document.body.innerText.includes(text)", arg=caption)
    page.click("#row-2")
    assert page.locator(".gallery figcaption").all_inner_texts() == ["Before", "After"]


def test_a_driven_run_shows_where_the_agent_looked(show):
    def captured(x):
        return Captured({"head": {"position_m": [x, 1.6, 0], "yaw_deg": 0}}, app="toon", replay=["replay", "a b.png"])

    page = show(
        [
            replace(found("a.png", (RED, (10, 10, 30, 30))), captured=captured(0)),
            Result("b.png", "ok", captured=captured(2)),
        ]
    )
    assert page.locator(".command pre").first.inner_text() == "replay 'a b.png'"
    here, there = (arrow.bounding_box()["x"] for arrow in page.locator(".map path").all())
    assert there > here + 50
    page.click(".map path.ok")
    assert page.inner_text("main .name") == "b.png"


def test_a_long_windows_path_keeps_its_end_in_view(show, monkeypatch):
    monkeypatch.setattr("stereolint.report.page.os", SimpleNamespace(path=ntpath, sep="\\"))
    source = "C:\\shots\\new\\" + "a very long name " * 9 + "0017.png"
    page = show([Result(source, "ok", 0.0)])
    end, row = page.locator("#list .name span").last.bounding_box(), page.locator("#list").bounding_box()
    assert end["x"] + end["width"] <= row["width"]
    assert page.inner_text("main .name") == source


def test_ten_thousand_results_build_only_the_rows_in_reach(show):
    page = show(Result(f"{index:05}.png", "ok", 0.0) for index in range(10_000))
    assert len(titles(page)) == 100
    page.locator("#list li").last.scroll_into_view_if_needed()
    page.wait_for_selector("#row-150", state="attached")
    page.fill("#search", "09999")
    assert page.inner_text("main .name") == "09999.png"

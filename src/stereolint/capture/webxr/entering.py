"""Getting a page into VR."""

import asyncio
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error, Frame, Locator

from stereolint.capture.webxr.tab import POLL_S, Tab
from stereolint.core.errors import InputError

CLICK_AGAIN_S = 2.0
"""A button may be shown before its handler is attached, so a click that did nothing is repeated."""
CLICK_WAIT_MS = 3000
SCREENSHOT_WAIT_S = 15.0

# The buttons of three.js, A-Frame, Babylon.js, the WebXR samples, Unity's WebXR Export and Wonderland.
KNOWN_BUTTONS = "#VRButton, #XRButton, .a-enter-vr-button, .babylonVRicon, .webvr-ui-button, #entervr, #vr-button"
BUTTON_NAME = re.compile(r"^\W*(vr|xr)\W*$|\b(enter|start|launch|play|view|open)\b.*(vr|xr|virtual reality)\b", re.I)
ENTER_VR = re.compile(
    r"^\W*((enter|start|launch|play|view)\W+(in\W+)?)?(vr|(web)?xr|virtual reality)( mode)?\W*$", re.I
)
"""What is not marked as a button must say this and no more, or prose about VR would be clicked."""
NO_LINK = "xpath=self::*[not(ancestor-or-self::a[@href and @href!='' and not(starts-with(@href,'#'))])]"
"""A link would lead away from the app."""
ADVICE = "If the app needs other clicks, name them with --enter"


class FrameBlockedError(Exception):
    """The page holds another site's frame, which the browser does not show while the page is isolated."""


def enter_vr(tab: Tab, selectors: tuple[str, ...], screenshot: Path | None, isolated: bool) -> Frame:
    """Click until some frame of the page is drawing in VR, and give that frame."""
    try:
        return tab.run(_Entrance(tab, isolated).enter(selectors))
    except InputError as error:
        saved = _save_screenshot(tab, screenshot)
        raise InputError(f"{error}. {ADVICE}" + (f"; {saved} shows the page" if saved else "")) from error


def _save_screenshot(tab: Tab, path: Path | None) -> Path | None:
    try:
        png = tab.run(tab.page.screenshot(), SCREENSHOT_WAIT_S)
        if path is None:
            handle, name = tempfile.mkstemp(".png", "stereolint-page-")
            os.close(handle)
            path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(png)
    except (InputError, OSError):  # The page hangs, or the folder is read-only. The first error matters more.
        return None
    return path


class _Entrance:
    def __init__(self, tab: Tab, isolated: bool) -> None:
        self._tab, self._isolated = tab, isolated

    async def enter(self, selectors: tuple[str, ...]) -> Frame:
        tab = self._tab
        for selector in selectors:
            tab.waiting_for = f"the page never entered VR: nothing to click matches --enter {selector}"
            await self._advance()
            while not (buttons := await _usable([frame.locator(selector) for frame in tab.page.frames])):
                await self._advance()
            await _click(buttons[0])
        clicked = "the page never entered VR, though its button was clicked"
        tab.waiting_for = clicked if selectors else "the page never entered VR: found no VR button to click"
        clock, next_click_s, clicks = asyncio.get_running_loop(), 0.0, 0
        while "ready" not in (states := await self._advance()):
            if states.keys() - {"outside", "offered", "ended"}:
                tab.waiting_for = "the page entered VR but never drew a frame"
            elif clock.time() >= next_click_s:
                if buttons := await _usable(_vr_buttons(tab.page.frames)):
                    await _click(buttons[clicks % len(buttons)])
                    tab.waiting_for, next_click_s, clicks = clicked, clock.time() + CLICK_AGAIN_S, clicks + 1
                elif "offered" in states:
                    await tab.call(states["offered"], "acceptOffer")
        return states["ready"]

    async def _advance(self) -> dict[str, Frame]:
        """Give the page one animation frame, once nothing is on its way. Returns a frame for each state."""
        await asyncio.sleep(POLL_S)
        await self._tab.finish_downloads()
        if self._isolated and self._tab.has_blocked_frame:
            raise FrameBlockedError
        states = {}
        for frame in self._tab.page.frames:
            with suppress(Error):  # A frame may go away, or be replaced, while the page is loading.
                states[(await self._tab.call(frame, "idle"))["state"]] = frame
        return states


def _vr_buttons(frames: list[Frame]) -> list[Locator]:
    """Whatever may be the way into VR, the likeliest first."""
    known = [frame.locator(KNOWN_BUTTONS) for frame in frames]
    buttons = [frame.get_by_role("button", name=BUTTON_NAME) for frame in frames]
    others = [
        find(ENTER_VR).locator(NO_LINK)
        for frame in frames
        for find in (frame.get_by_text, frame.get_by_label, frame.get_by_title, frame.get_by_alt_text)
    ]
    return known + buttons + others


async def _usable(choices: list[Locator]) -> list[Locator]:
    buttons = []
    for choice in choices:
        with suppress(Error):  # The page may hide or replace a button at any moment.
            visible = await choice.locator("visible=true").all()
            buttons += [button for button in visible if await button.is_enabled(timeout=CLICK_WAIT_MS)]
    return buttons


async def _click(button: Locator) -> None:
    with suppress(Error):  # The page may replace the button, not least when the click has worked.
        try:
            await button.click(trial=True, timeout=CLICK_WAIT_MS)
        except Error:  # Something lies over it, it never holds still, or the page is very slow.
            await button.evaluate_all("buttons => buttons.forEach(button => button.click())")
        else:  # A click that timed out may yet have arrived, and a second one would leave VR again.
            await button.click(force=True, timeout=CLICK_WAIT_MS)

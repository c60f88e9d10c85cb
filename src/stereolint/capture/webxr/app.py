"""A WebXR app in Chromium, wearing the emulated headset."""

import asyncio
import base64
import json
import re
from collections.abc import Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from importlib.resources import files
from typing import Any, TypeVar

import cv2
import numpy as np
from playwright.async_api import Browser, Error, Frame, Locator, Page, Request, async_playwright

from stereolint.capture.steps import Step
from stereolint.capture.webxr.browser import first_line, launch
from stereolint.capture.webxr.server import served
from stereolint.capture.webxr.setup import Setup
from stereolint.core.errors import InputError

T = TypeVar("T")

POLL_S = 0.05
CLICK_AGAIN_S = 2.0
CLICK_WAIT_MS = 3000
DOWNLOAD_WAIT_S = 3.0
BROWSER_WAIT_S = 60.0

# The buttons of three.js, A-Frame, Babylon.js, the WebXR samples, Unity's WebXR Export and Wonderland.
KNOWN_BUTTONS = "#VRButton, #XRButton, .a-enter-vr-button, .babylonVRicon, .webvr-ui-button, #entervr, #vr-button"
BUTTON_NAME = re.compile(r"^\W*(vr|xr)\W*$|\b(enter|start|launch|play|view|open)\b.*(vr|xr|virtual reality)\b", re.I)
STOPPED = {
    "outside": "the page was replaced by one that is not in VR",
    "offered": "the page was replaced by one that is not in VR",
    "ended": "the app left VR (if the agent pressed its exit button, use --no-buttons)",
    "lost": "the app stopped drawing: its WebGL context was lost",
}


class App:
    """The page, with a time limit on everything that it is asked.

    Playwright's blocking calls can neither time out on a hung page nor survive Ctrl-C, so its asynchronous ones run
    here, one at a time.
    """

    def __init__(self, runner: asyncio.Runner, setup: Setup) -> None:
        self._runner = runner
        self._setup = setup
        self._downloads: set[Request] = set()
        self._last_error = ""
        self._waiting_for = ""

    def open(self, browser: Browser, url: str) -> None:
        """Load the page and enter VR."""
        self._page = self._run(self._new_page(browser), BROWSER_WAIT_S)
        self._run(self._load(url))
        self._frame = self._run(self._enter())

    def look(self, step: Step) -> np.ndarray:
        """Take a step. Gives both eyes of one frame, side by side."""
        png = np.frombuffer(base64.b64decode(self._run(self._step(step, wanted=True))), np.uint8)
        return cv2.flip(cv2.cvtColor(cv2.imdecode(png, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB), 0)

    def pass_through(self, step: Step) -> None:
        """Take a step without reading its picture."""
        self._run(self._step(step, wanted=False))

    def failure(self, cause: str) -> InputError:
        """An error that adds the page's own last complaint, which is often the real cause."""
        return InputError(f"{cause}. The page's last error: {self._last_error[:300]}" if self._last_error else cause)

    def _run(self, work: Coroutine[Any, Any, T], limit_s: float | None = None) -> T:
        limit_s = limit_s or self._setup.timeout_s
        try:
            return self._runner.run(asyncio.wait_for(work, limit_s))
        except TimeoutError as error:
            raise self.failure(f"{self._waiting_for} (waited {limit_s:g} s; see --timeout)") from error
        except Error as error:
            raise self.failure(f"{self._waiting_for}: {first_line(error)}") from error

    async def _new_page(self, browser: Browser) -> Page:
        self._waiting_for = "the browser opened no page"
        page = await browser.new_page(viewport={"width": 800, "height": 600}, accept_downloads=False)
        page.set_default_timeout(0)
        page.on("pageerror", lambda error: self._note_error(error.message))
        page.on("console", lambda message: self._note_error(message.text, message.type, message.location["url"]))
        page.on("request", lambda request: self._downloads.add(request))
        page.on("requestfinished", lambda request: self._downloads.discard(request))
        page.on("requestfailed", lambda request: self._downloads.discard(request))
        await page.add_init_script(_headset_script(self._setup))
        return page

    def _note_error(self, text: str, kind: str = "error", url: str = "") -> None:
        if kind == "error" and not url.endswith("/favicon.ico"):
            self._last_error = text.partition("\n")[0] + (f" ({url})" if text.startswith("Failed to load") else "")

    async def _load(self, url: str) -> None:
        self._waiting_for = "the page did not load"
        response = await self._page.goto(url, wait_until="domcontentloaded")
        if response and response.status >= 400:
            raise InputError(f"the page did not load: the server answered {response.status} {response.status_text}")

    async def _enter(self) -> Frame:
        """Click until some frame of the page is drawing in VR, and give that frame."""
        for selector in self._setup.enter:
            self._waiting_for = f"the page never entered VR: nothing to click matches --enter {selector}"
            while not await self._click([frame.locator(selector) for frame in self._page.frames]):
                await asyncio.sleep(POLL_S)
        clicked = "the page never entered VR, though its button was clicked"
        self._waiting_for = clicked if self._setup.enter else "the page never entered VR: found no VR button to click"
        clock, next_click_s = asyncio.get_running_loop(), 0.0
        while True:
            states = await self._states()
            if "ready" in states:
                return states["ready"]
            if states.keys() - {"outside", "offered"}:
                self._waiting_for = "the page entered VR but never drew a frame"
            elif clock.time() >= next_click_s:
                # A button may be shown before its handler is attached, so a click that did nothing is repeated.
                if await self._click(self._vr_buttons()):
                    self._waiting_for, next_click_s = clicked, clock.time() + CLICK_AGAIN_S
                elif "offered" in states:
                    await states["offered"].evaluate("__stereolint.acceptOffer()")
            await asyncio.sleep(POLL_S)

    async def _states(self) -> dict[str, Frame]:
        states = {}
        for frame in self._page.frames:
            with suppress(Error):  # A frame may go away, or be replaced, while the page is loading.
                states[await frame.evaluate("__stereolint.state()")] = frame
        return states

    def _vr_buttons(self) -> list[Locator]:
        frames = self._page.frames
        return [frame.locator(KNOWN_BUTTONS) for frame in frames] + [
            frame.get_by_role("button", name=BUTTON_NAME) for frame in frames
        ]

    async def _click(self, choices: list[Locator]) -> bool:
        for choice in choices:
            button = choice.locator("visible=true").first
            # The page may hide or replace the button at any moment, not least when a click has worked.
            with suppress(Error):
                if await button.count() and await button.is_enabled(timeout=CLICK_WAIT_MS):
                    await self._finish_downloads()
                    try:
                        await button.click(timeout=CLICK_WAIT_MS)
                    except Error:  # Something lies over it, it never holds still, or the page is very slow.
                        await button.evaluate_all("buttons => buttons.forEach(button => button.click())")
                    return True
        return False

    async def _finish_downloads(self) -> None:
        """Let models and textures arrive, so that a replay sees the same scene. A stream is waited for only once."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(DOWNLOAD_WAIT_S, self._setup.timeout_s / 4)):
                while self._downloads:
                    await asyncio.sleep(POLL_S)
        self._downloads.clear()

    async def _step(self, step: Step, wanted: bool) -> str:
        self._waiting_for = "the app stopped drawing"
        await self._finish_downloads()
        # As one string, since Playwright passes a nested object several times slower.
        call = f"__stereolint.look({json.dumps(asdict(step))}, {json.dumps(wanted)})"
        while (seen := await self._frame.evaluate(call))["state"] == "idle":
            await asyncio.sleep(POLL_S)
        if seen["state"] != "ready":
            raise self.failure(STOPPED[seen["state"]])
        return seen["png"]


def _headset_script(setup: Setup) -> str:
    """The script that runs before the page's own, and leaves it no global but `__stereolint`."""
    width, height = setup.eye_size
    config = {"rig": asdict(setup.headset), "eyeWidth": width, "eyeHeight": height}
    config |= {"seed": setup.seed % 2**32, "epochMs": setup.epoch_ms}
    parts = ("iwer/iwer.min.js", "page/clock.js", "page/framebuffer.js", "page/headset.js")
    code = "\n;".join(files(__package__).joinpath(part).read_text(encoding="utf-8") for part in parts)
    return f"((config, IWER) => {{ const exports = IWER, module = {{}};\n{code}\n}})({json.dumps(config)}, {{}});"


@contextmanager
def in_vr(setup: Setup) -> Iterator[App]:
    """The app, loaded and in VR. The browser and the server stop on the way out, whatever happened."""
    with ExitStack() as stack:
        url = stack.enter_context(served(setup.target))
        runner = stack.enter_context(asyncio.Runner())
        playwright = runner.run(async_playwright().start())
        # Stopping Playwright closes its browsers, by force if need be.
        stack.callback(lambda: runner.run(playwright.stop()))
        app = App(runner, setup)
        app.open(runner.run(launch(playwright, setup.browser, setup.gpu)), url)
        yield app

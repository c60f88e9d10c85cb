"""A WebXR app in Chromium, wearing the emulated headset."""

import asyncio
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

import numpy as np
from playwright.async_api import Frame, async_playwright

from stereolint.capture.driving import TURN_DEG, Cameras, Drawn, Setup, Trouble, cameras_of
from stereolint.capture.steps import Step
from stereolint.capture.webxr.blame.search import Inquiry
from stereolint.capture.webxr.browser import launch
from stereolint.capture.webxr.compositor import Compositor
from stereolint.capture.webxr.courier import Courier, open_courier
from stereolint.capture.webxr.entering import FrameBlockedError, enter_vr
from stereolint.capture.webxr.options import Options
from stereolint.capture.webxr.server import is_address, served
from stereolint.capture.webxr.tab import DOWNLOAD_SHARE, POLL_S, Tab
from stereolint.core.captured import Named
from stereolint.core.errors import InputError
from stereolint.core.result import Culprit
from stereolint.detect.twin.pixels.patches import Patch
from stereolint.geometry.cameras import Pose

SCRIPTS = (
    "wrap",
    "clock",
    "arrivals",
    "framebuffer",
    "headset",
    "pictures",
    "layers",
    "glstate",
    "engines",
    "draws",
    "stepping",
)
"""The files of page/, which share one scope, in the order in which they run."""
NEAR_M = 1.0
"""Things that come this near are named with each pair."""
NEAREST_M = 0.01
"""A corner behind the eye is moved this far in front of it, so that it has a pixel."""
STOPPED = {
    "outside": "the page was replaced by one that is not in VR",
    "offered": "the page was replaced by one that is not in VR",
    "ended": "the app left VR (if the agent pressed its exit button, use --no-buttons)",
    "lost": "the app stopped drawing: its WebGL context was lost",
}


class App:
    """A page that is in VR, as a `DrivenApp`."""

    def __init__(self, tab: Tab, frame: Frame, courier: Courier, setup: Setup) -> None:
        self._tab, self._frame, self._courier = tab, frame, courier
        self._own_cameras = self._cameras = cameras_of(setup.headset)
        self._head: Pose | None = None
        self._eye_size = setup.eye_size
        self._compositor = Compositor(setup.eye_size)
        self._earlier_culprits: list[str] = []
        self.held_frames = 0
        """How many frames have been drawn since the last step, by `redraw` and by `blame`."""

    def look(self, step: Step) -> Drawn:
        reply = self._step(step, read=True)
        near = [self._named(**each) for each in reply["near"]]
        return replace(self._picture(reply), near=[each for each in near if each])

    def pass_through(self, step: Step) -> None:
        self._step(step, read=False)

    def redraw(
        self, cameras: Cameras, *, read: bool = True, head: Pose | None = None, only: int | None = None
    ) -> Drawn | None:
        self._cameras, self._head = cameras, head
        reply = self._redraw(read=read, only=only)
        return self._picture(reply, only) if read else None

    def blame(self, masks: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[Culprit | None]:
        places = Patch.union(Patch(left_mask) for left_mask, _ in masks)
        inquiry = Inquiry(self._trace, self._cameras, places, self._earlier_culprits)
        culprits = [inquiry.culprit_at(left_mask) for left_mask, _ in masks]
        self._redraw(read=False)  # An app that blends its frames must not be left with one that lacks something.
        return culprits

    def troubles(self) -> list[Trouble]:
        return self._tab.troubles.so_far()

    def failure(self, cause: str) -> InputError:
        return self._tab.failure(cause)

    def _step(self, step: Step, read: bool) -> dict[str, Any]:
        self._cameras, self._head, self.held_frames = self._own_cameras, None, 0
        self._tab.run(self._tab.finish_downloads())
        return self._tab.run(self._draw("look", step, read))

    def _trace(self, **trace: Any) -> tuple[Drawn, list[dict[str, Any]]]:
        reply = self._redraw(read=True, trace=trace)
        return self._picture(reply), reply["draws"]

    def _named(self, name: str, corners: list[list[float]]) -> Named | None:
        """A thing with its box in the left eye, given its corners in that eye's axes. None if it is out of view."""
        in_front_m = np.minimum(corners, (np.inf, np.inf, -NEAREST_M))
        pixels = replace(self._own_cameras[0], offset_m=0, yaw_deg=0).project(in_front_m, self._eye_size)
        inside = np.clip(pixels, 0, self._eye_size).round().astype(int)
        (x, y), (right, bottom) = inside.min(axis=0).tolist(), inside.max(axis=0).tolist()
        is_seen = right > x and bottom > y and np.min(corners, axis=0)[2] < 0
        return Named((x, y, right - x, bottom - y), name) if is_seen else None

    def _redraw(self, **options: Any) -> dict[str, Any]:
        self.held_frames += 1
        view = {"cameras": self._cameras, "head": self._head}
        return self._tab.run(self._draw("redraw", view | options))

    async def _draw(self, function: str, *arguments: Any) -> dict[str, Any]:
        self._tab.waiting_for = "the app stopped drawing"
        while (reply := await self._tab.call(self._frame, function, *arguments))["state"] == "idle":
            await asyncio.sleep(POLL_S)
        if reply["state"] != "ready":
            raise self.failure(STOPPED[reply["state"]])
        return reply

    def _picture(self, reply: dict[str, Any], only: int | None = None) -> Drawn:
        pixels = self._courier.collect(reply.get("pixels"))
        return Drawn(*self._compositor.compose(reply["layers"], pixels, self._cameras, only))


def _headset_script(options: Options, setup: Setup, courier: Courier) -> str:
    """The script that runs before the page's own, and is called through the global `__stereolint`."""
    config = {
        "headset": setup.headset.name,
        "cameras": [asdict(camera) for camera in cameras_of(setup.headset)],
        "eyeSize": setup.eye_size,
        "turnDeg": TURN_DEG,
        "nearM": NEAR_M,
        "hands": options.hands,
        "seed": setup.seed % 2**32,
        "epochMs": options.epoch_ms,
        "courier": courier.url,
        "patienceMs": 1000 * DOWNLOAD_SHARE * setup.timeout_s,
    }
    parts = ("iwer/iwer.min.js", *(f"page/{name}.js" for name in SCRIPTS))
    code = "\n;".join(files(__package__).joinpath(part).read_text(encoding="utf-8") for part in parts)
    return f"((config, IWER) => {{ const exports = IWER, module = {{}};\n{code}\n}})({json.dumps(config)}, {{}});"


@contextmanager
def in_vr(options: Options, setup: Setup) -> Iterator[App]:
    """The app, loaded and in VR. The browser and the servers stop on the way out, whatever happened."""
    target = os.fspath(options.target)
    with ExitStack() as stack:
        url = stack.enter_context(served(target))
        courier = stack.enter_context(open_courier())
        runner = stack.enter_context(asyncio.Runner())
        playwright = runner.run(async_playwright().start())
        # Stopping Playwright closes its browsers, by force if need be.
        stack.callback(lambda: runner.run(playwright.stop()))
        browser = runner.run(launch(playwright, options.browser, options.gpu))

        def visit(address: str, isolated: bool) -> App:
            tab = Tab(runner, browser, _headset_script(options, setup, courier), courier.url, setup.timeout_s)
            tab.run(tab.load(address))
            return App(tab, enter_vr(tab, options.enter, options.screenshot, isolated), courier, setup)

        try:
            app = visit(url, isolated=not is_address(target))
        except FrameBlockedError:  # No page can have both threads and such a frame, so this one needs no threads.
            runner.run(browser.contexts[0].close())
            app = visit(stack.enter_context(served(target, isolated=False)), isolated=False)
        yield app

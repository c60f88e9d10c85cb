"""A page in the browser, with a time limit on everything that it is asked."""

import asyncio
import json
from collections.abc import Coroutine
from typing import Any, TypeVar

import msgspec
from playwright.async_api import Browser, Error, Frame, Page, Request

from stereolint.capture.webxr.browser import first_line
from stereolint.capture.webxr.troubles import Troubles
from stereolint.core.errors import InputError

T = TypeVar("T")

POLL_S = 0.05
BROWSER_WAIT_S = 60.0
DOWNLOAD_SHARE = 0.25
"""A download that outlasts this share of the time limit is taken for a stream, unless it is a model or a script."""
STREAMS = ("media", "eventsource", "websocket")


class Tab:
    """Playwright's blocking calls can neither time out on a hung page nor survive Ctrl-C, so its asynchronous ones run
    here, one at a time.
    """

    def __init__(self, runner: asyncio.Runner, browser: Browser, script: str, own_url: str, timeout_s: float) -> None:
        """`script` runs in each frame before the page's own, and posts to `own_url`."""
        self._runner, self._timeout_s = runner, timeout_s
        self._downloads: set[Request] = set()
        self._streams = {own_url}
        self.waiting_for = "the browser opened no page"
        """What to report if the work in hand does not finish."""
        self.has_blocked_frame = False
        """Whether the browser refused to show a frame of another site."""
        self.troubles = Troubles(own_url)
        self.page = self.run(self._new_page(browser, script), BROWSER_WAIT_S)

    def run(self, work: Coroutine[Any, Any, T], limit_s: float | None = None) -> T:
        limit_s = limit_s or self._timeout_s
        try:
            return self._runner.run(asyncio.wait_for(work, limit_s))
        except TimeoutError as error:
            raise self.failure(f"{self.waiting_for} (waited {limit_s:g} s; see --timeout)") from error
        except Error as error:
            raise self.failure(f"{self.waiting_for}: {first_line(error)}") from error

    def failure(self, cause: str) -> InputError:
        """An error that adds the page's own complaints, which are often the real cause."""
        return InputError(cause + self.troubles.quoted())

    async def call(self, frame: Frame, function: str, *arguments: Any) -> dict[str, Any]:
        """Call one of the functions that page/stepping.js offers."""
        # As JSON both ways, since Playwright passes a nested object several times slower.
        code = f"__stereolint.{function}(...{msgspec.json.encode(arguments).decode()})"
        reply: dict[str, Any] = json.loads(await frame.evaluate(code))
        self.troubles.unsupported += [each for each in reply["unsupported"] if each not in self.troubles.unsupported]
        return reply

    async def load(self, url: str) -> None:
        self.waiting_for = "the page did not load"
        response = await self.page.goto(url, wait_until="domcontentloaded")
        if response and response.status >= 400:
            raise InputError(f"the page did not load: the server answered {response.status} {response.status_text}")

    async def finish_downloads(self) -> None:
        """Let models and textures arrive, so that a replay sees the same scene."""
        clock, before = asyncio.get_running_loop(), self.waiting_for
        patience_s = clock.time() + DOWNLOAD_SHARE * self._timeout_s
        while self._downloads:
            self.waiting_for = f"{self.troubles.name_of(next(iter(self._downloads)))} was still loading"
            await asyncio.sleep(POLL_S)
            if clock.time() > patience_s:
                streams = {request for request in self._downloads if not self.troubles.is_essential(request)}
                self._streams |= {request.url.partition("?")[0] for request in streams}
                self._downloads -= streams
        self.waiting_for = before

    async def _new_page(self, browser: Browser, script: str) -> Page:
        page = await browser.new_page(viewport={"width": 800, "height": 600}, accept_downloads=False)
        page.set_default_timeout(0)
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._downloads.discard(request))
        page.on("requestfailed", self._on_failure)
        self.troubles.listen_to(page)
        await page.add_init_script(script)
        return page

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in STREAMS and request.url.partition("?")[0] not in self._streams:
            self._downloads.add(request)

    def _on_failure(self, request: Request) -> None:
        self._downloads.discard(request)
        if request.is_navigation_request() and "BLOCKED_BY_RESPONSE" in (request.failure or ""):
            self.has_blocked_frame = True

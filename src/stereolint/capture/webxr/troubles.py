"""What goes wrong in a page, apart from what it draws."""

import re
from urllib.parse import unquote, urlsplit

from playwright.async_api import ConsoleMessage, Page, Request, Response

from stereolint.core.captured import Trouble

MOST_MESSAGES = 20
"""An app may log another error in every frame."""
QUOTED_MESSAGES = 3
LONGEST_MESSAGE = 300
SCENE_FILES = re.compile(
    r"\.(glb|gltf|bin|drc|obj|fbx|dae|stl|ply|3mf|vrm|usdz|babylon|splat|ksplat|spz|sog|wasm|pck|data|unityweb|bundle)"
    r"(\.gz|\.br)?$",
    re.IGNORECASE,
)
"""Without one of these, the app does not show what was to be tested."""
CONTROLLER_MODELS = re.compile(r"webxr-input-profiles|cdn\.aframe\.io/controllers|controllers\.babylonjs|HandMeshes")
"""Engines fetch these by themselves, and carry on without them."""
CODE_HOSTS = re.compile(r"unpkg|jsdelivr|cdnjs|esm\.sh|skypack|jspm|githack|aframe\.io|babylonjs|playcanvas")
"""A script from one of these is a part of the app. One from any other site is taken for analytics or the like."""
DRIVER_HINTS = re.compile(r"GL Driver Message.*Performance|software WebGL")
"""Warnings about the software renderer, which say nothing of the app."""


class Troubles:
    """Listens to a page. Nothing about `own_url`, to which stereolint itself posts, is the page's trouble."""

    def __init__(self, own_url: str) -> None:
        self._own_url = own_url
        self._loads: dict[str, Trouble] = {}
        self._errors: list[str] = []
        self._warnings: list[str] = []
        self.unsupported: list[str] = []
        """What the app asked for and the emulated headset lacks."""

    def listen_to(self, page: Page) -> None:
        self._page = page
        page.on("pageerror", lambda error: self._note(self._errors, error.message))
        page.on("console", self._on_console)
        page.on("response", self._on_response)
        page.on("requestfailed", self._on_failure)

    def so_far(self) -> list[Trouble]:
        errors = [Trouble(f"the page reported an error: {text}") for text in self._errors]
        return [*self._loads.values(), *errors, *map(Trouble, self._lacks())]

    def quoted(self) -> str:
        """The complaints most likely to explain a failure, as sentences to add to its message."""
        loads = sorted(self._loads.values(), key=lambda trouble: trouble.spoils_run)
        groups = {
            "The page's last errors": self._errors,
            "Failed loads": [trouble.message for trouble in loads],
            "Its last warnings": self._warnings,
            "Also": self._lacks(),
        }
        return "".join(f". {title}: {'; '.join(texts[-QUOTED_MESSAGES:])}" for title, texts in groups.items() if texts)

    def _lacks(self) -> list[str]:
        return [f"the app asked for {feature}, which the emulated headset lacks" for feature in self.unsupported]

    def _on_console(self, message: ConsoleMessage) -> None:
        text = message.text
        # Failed loads are known from the requests themselves.
        if text.startswith("Failed to load resource") or self._own_url in text or DRIVER_HINTS.search(text):
            return
        if message.type in ("error", "warning"):
            self._note(self._errors if message.type == "error" else self._warnings, text)

    def _note(self, texts: list[str], text: str) -> None:
        line = text.strip().partition("\n")[0].replace("%c", "")[:LONGEST_MESSAGE].rstrip(". ")
        if line not in texts:
            texts.append(line)
            del texts[:-MOST_MESSAGES]

    def _on_response(self, response: Response) -> None:
        is_page = response.headers.get("content-type", "").startswith("text/html")
        if response.status >= 400:
            self._failed(response.request, f"the server answered {response.status}")
        elif response.ok and is_page and self.is_essential(response.request):
            # Development servers answer every unknown address with the app's index.html.
            self._failed(response.request, "the server sent a web page in its place")
        else:
            self._loads.pop(response.url, None)  # A second try has worked.

    def _on_failure(self, request: Request) -> None:
        if request.failure != "net::ERR_ABORTED":  # The app itself gave it up.
            self._failed(request, request.failure or "no answer")

    def _failed(self, request: Request, cause: str) -> None:
        name = self.name_of(request)
        if request.method == "GET" and not name.endswith("/favicon.ico"):
            self._loads[request.url] = Trouble(f"{name} did not load ({cause})", self.is_essential(request))

    def name_of(self, request: Request) -> str:
        """Without the port, which changes from run to run, or the query, which may hold a key."""
        address = urlsplit(request.url)
        if not address.hostname:
            return f"a {address.scheme}: address"
        return ("" if self._is_own(request) else address.hostname) + unquote(address.path)

    def _is_own(self, request: Request) -> bool:
        return urlsplit(request.url).hostname in {urlsplit(frame.url).hostname for frame in self._page.frames}

    def is_essential(self, request: Request) -> bool:
        address = urlsplit(request.url)
        if request.resource_type == "script":
            return self._is_own(request) or bool(CODE_HOSTS.search(address.hostname or ""))
        return bool(SCENE_FILES.search(address.path)) and not CONTROLLER_MODELS.search(request.url)

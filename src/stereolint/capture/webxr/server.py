"""Serving an app from disk, to this machine only."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from pathlib import Path, PurePath
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import quote, unquote

from stereolint.core.errors import InputError

LOOPBACK_NAMES = ("localhost", "127.0.0.1")
# Browsers refuse modules and WebAssembly of another type, and the Windows registry often calls .js plain text.
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
# Unity's web builds are stored compressed, as in app.wasm.br.
ENCODINGS = {".gz": "gzip", ".br": "br"}
ISOLATION = {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "credentialless"}
"""Threads need these. Unlike `require-corp`, `credentialless` still lets a page load other sites' files."""


class LocalHandler(BaseHTTPRequestHandler):
    """Answers quietly, and only under this machine's own names: any site can point a name of its own at loopback."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if self.headers.get("Host", "").partition(":")[0].lower() in LOOPBACK_NAMES:
            return True
        self.send_error(HTTPStatus.MISDIRECTED_REQUEST)
        return False

    def log_message(self, *args: Any) -> None:
        """Print nothing."""


class _FolderHandler(LocalHandler, SimpleHTTPRequestHandler):
    encoding: str | None = None

    def __init__(self, *args: Any, folder: Path, isolated: bool) -> None:
        self._folder, self._isolated = folder.resolve(), isolated
        super().__init__(*args, directory=str(self._folder))

    def send_head(self) -> Any:
        asked = re.split(r"[/\\]", unquote(self.path.partition("?")[0]))
        # A link, or a short name on Windows, may stand for a hidden file. Hidden folders above the app do not count.
        real = Path(self.translate_path(self.path)).resolve()
        behind = real.relative_to(self._folder).parts if real.is_relative_to(self._folder) else (real.name,)
        if any(name.startswith(".") for name in asked) or _is_hidden(behind):
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        return super().send_head()

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def guess_type(self, path: Any) -> str:
        name = PurePath(path)
        if name.suffix in ENCODINGS and Path(path).is_file() and PurePath(name.stem).suffix in (*TYPES, ".data"):
            self.encoding, name = ENCODINGS[name.suffix], name.with_suffix("")
        return TYPES.get(name.suffix) or super().guess_type(name)

    def end_headers(self) -> None:
        if self.encoding:
            self.send_header("Content-Encoding", self.encoding)
            self.encoding = None
        if self._isolated:
            for name, value in ISOLATION.items():
                self.send_header(name, value)
        super().end_headers()


def _is_hidden(parts: tuple[str, ...]) -> bool:
    """pnpm's store is let through, since every package in its node_modules is a link into it."""
    return any(name.startswith(".") and name != ".pnpm" for name in parts)


class _Server(ThreadingTCPServer):
    """Not `HTTPServer`, which waits on a look-up of this machine's name and, on Windows, lets others share its port."""

    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, *args: Any) -> None:
        """A browser that closes in the middle of a download is no error."""


@contextmanager
def listening(handler: Callable[..., LocalHandler]) -> Iterator[int]:
    """The port of a server on loopback, for as long as the block lasts."""
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def is_address(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


def page_on_disk(target: str) -> tuple[Path, str]:
    """The HTML file that a folder or a file stands for, and the `?query` after it, if any."""
    name, mark, query = (target, "", "") if Path(target).exists() else target.partition("?")
    return Path(name, "index.html") if Path(name).is_dir() else Path(name), mark + query


@contextmanager
def served(target: str, isolated: bool = True) -> Iterator[str]:
    """The address of an app given as a URL, a folder or an HTML file."""
    if is_address(target):
        yield target
        return
    page, query = page_on_disk(target)
    if not page.is_file():
        raise InputError(f"{page} does not exist; give an http(s) address, an HTML file or a folder with an index.html")
    with listening(partial(_FolderHandler, folder=page.parent, isolated=isolated)) as port:
        # Babylon.js offers VR over plain HTTP only under this name.
        yield f"http://localhost:{port}/{quote(page.name)}{query}"

"""Serving an app from disk, to this machine only."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path, PurePath
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import quote

from stereolint.core.errors import InputError

# Browsers refuse modules and WebAssembly of another type, and the Windows registry often calls .js plain text.
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
# Unity's web builds are stored compressed, as in app.wasm.br.
ENCODINGS = {".gz": "gzip", ".br": "br"}


class _Handler(SimpleHTTPRequestHandler):
    encoding: str | None = None

    def guess_type(self, path: Any) -> str:
        name = PurePath(path)
        if name.suffix in ENCODINGS and Path(path).is_file() and PurePath(name.stem).suffix in (*TYPES, ".data"):
            self.encoding, name = ENCODINGS[name.suffix], name.with_suffix("")
        return TYPES.get(name.suffix) or super().guess_type(name)

    def end_headers(self) -> None:
        if self.encoding:
            self.send_header("Content-Encoding", self.encoding)
        super().end_headers()

    def log_message(self, *args: Any) -> None:
        """Print nothing."""


class _Server(ThreadingTCPServer):
    """Not `HTTPServer`, which waits on a look-up of this machine's name and, on Windows, lets others share its port."""

    daemon_threads = True
    request_queue_size = 64

    def handle_error(self, *args: Any) -> None:
        """A browser that closes in the middle of a download is no error."""


@contextmanager
def served(target: str) -> Iterator[str]:
    """The address of an app given as a URL, a folder or an HTML file. The last two may end in `?query`."""
    if re.match(r"https?://", target, re.IGNORECASE):
        yield target
        return
    name, mark, query = (target, "", "") if Path(target).exists() else target.partition("?")
    page = Path(name, "index.html") if Path(name).is_dir() else Path(name)
    if not page.is_file():
        raise InputError(f"{page} does not exist; give an http(s) address, an HTML file or a folder with an index.html")
    with _Server(("127.0.0.1", 0), partial(_Handler, directory=str(page.parent))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/{quote(page.name)}{mark}{query}"
        finally:
            server.shutdown()

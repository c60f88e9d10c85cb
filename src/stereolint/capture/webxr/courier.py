"""Getting pixels out of the page. Through Playwright, that takes about as long as drawing them in software."""

import base64
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from stereolint.capture.webxr.server import LocalHandler, listening


class Courier:
    """A loopback address to which the page posts raw pixels."""

    url = ""
    posted = b""

    def collect(self, inline: str | None) -> bytes:
        """The pixels of the last reply. A page that may not reach loopback puts them `inline`, as base64."""
        return self.posted if inline is None else base64.b64decode(inline)


@contextmanager
def open_courier() -> Iterator[Courier]:
    courier, path = Courier(), f"/{secrets.token_hex()}"

    class Handler(LocalHandler):
        def do_POST(self) -> None:
            if self.path != path:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            courier.posted = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(HTTPStatus.NO_CONTENT)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    with listening(Handler) as port:
        courier.url = f"http://127.0.0.1:{port}{path}"
        yield courier

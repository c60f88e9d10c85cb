"""Getting pixels out of the page. Through Playwright, that takes about as long as drawing them in software."""

import base64
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import numpy as np

from stereolint.capture.webxr.server import LocalHandler, listening


class Courier:
    """A loopback address to which the page posts raw pixels."""

    url = ""
    posted = memoryview(b"")

    def collect(self, inline: str | None) -> bytes | memoryview:
        """The pixels of the last reply. A page that may not reach loopback puts them `inline`, as base64."""
        return self.posted if inline is None else base64.b64decode(inline)


@contextmanager
def open_courier() -> Iterator[Courier]:
    # Playwright tells us of every request but a favicon's, and hearing of one costs as much as asking for the frame.
    courier, path = Courier(), f"/{secrets.token_hex()}/favicon.ico"

    class Handler(LocalHandler):
        def do_POST(self) -> None:
            if self.path != path:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            courier.posted = _body(self)
            self.send_response(HTTPStatus.NO_CONTENT)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    with listening(Handler) as port:
        courier.url = f"http://127.0.0.1:{port}{path}"
        yield courier


def _body(request: LocalHandler) -> memoryview:
    """`rfile.read` would return to Python for each of the many pieces in which a frame arrives."""
    body = np.empty(int(request.headers["Content-Length"]), np.uint8).data
    received = request.rfile.readinto1(body)  # A part came with the headers.
    while received < len(body):
        if not (count := request.connection.recv_into(body[received:], 0, socket.MSG_WAITALL)):
            raise ConnectionError("the page broke off")
        received += count
    return body

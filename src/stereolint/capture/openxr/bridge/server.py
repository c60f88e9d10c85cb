"""The manifest that points the app's OpenXR loader at the library, and the connections that the library then makes."""

import json
import secrets
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from stereolint.capture.openxr import system
from stereolint.capture.openxr.bridge.thread import AppThread, Channel

_SECRET_BYTES = 32
_TICKET = struct.Struct(f"{_SECRET_BYTES}s108s")


@contextmanager
def serving(manifest: Path, serve: Callable[[AppThread], None]) -> Iterator[None]:
    """Write the manifest, whose folder must be private. `serve` runs on a thread of its own for each connection."""
    secret, channels = secrets.token_bytes(_SECRET_BYTES), set[Channel]()

    def greet_and_serve(channel: Channel) -> None:
        with closing(channel), suppress(ConnectionError):
            channel.sendall(secret)
            serve(AppThread(channel))
        channels.discard(channel)

    def accept_all() -> None:
        while channel := listener.accept():
            channels.add(channel)
            threading.Thread(target=greet_and_serve, args=(channel,), daemon=True).start()

    def hang_up() -> None:
        listener.stop()
        acceptor.join()
        for channel in list(channels):
            with suppress(OSError):
                channel.shutdown(socket.SHUT_RDWR)

    with ExitStack() as stack:
        listener = stack.enter_context(closing(system.Listener()))
        acceptor = threading.Thread(target=accept_all, daemon=True)
        acceptor.start()
        stack.callback(hang_up)
        ticket = manifest.with_name(f"{manifest.name}.ticket")
        runtime = {"name": "stereolint", "library_path": str(Path(__file__).resolve().with_name(system.LIBRARY_NAME))}
        manifest.write_text(json.dumps({"file_format_version": "1.0.0", "runtime": runtime}), encoding="utf-8")
        ticket.write_bytes(_TICKET.pack(secret, listener.address))
        stack.callback(ticket.unlink, missing_ok=True)
        yield

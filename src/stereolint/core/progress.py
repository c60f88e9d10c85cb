"""How a long job, such as a video, tells whoever runs it that it is getting on, and hears of idle cores."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

listeners: list[Callable[[int, int | None], None]] = []
compile_listeners: list[Callable[[bool], None]] = []
"""Each hears True when compiling begins, and False when it ends."""
core_share: int | None = None
"""In a worker, how many cores its job may use now. It grows as the other workers run out of inputs."""


def advance(frames_done: int, frames_total: int | None = None) -> None:
    """Report a frame. This moves the progress bar, and keeps a worker from being taken for hung."""
    for listener in listeners:
        listener(frames_done, frames_total)


@contextmanager
def compiling() -> Iterator[None]:
    """Mark work that is done once on a machine, and so does not count against an input's time limit."""
    announce_compiling(True)
    try:
        yield
    finally:
        announce_compiling(False)


def announce_compiling(begins: bool) -> None:
    for listener in compile_listeners:
        listener(begins)

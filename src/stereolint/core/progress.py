"""How a long job, such as a video, tells whoever runs it that it is getting on."""

from collections.abc import Callable

listeners: list[Callable[[int, int | None], None]] = []


def advance(frames_done: int, frames_total: int | None = None) -> None:
    """Report a frame. This moves the progress bar, and keeps a worker from being taken for hung."""
    for listener in listeners:
        listener(frames_done, frames_total)

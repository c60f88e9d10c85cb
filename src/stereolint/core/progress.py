"""How a long job, such as a video, tells whoever runs it that it is getting on, and hears of idle cores."""

from collections.abc import Callable

listeners: list[Callable[[int, int | None], None]] = []
core_share: int | None = None
"""In a worker, how many cores its job may use now. It grows as the other workers run out of inputs."""


def advance(frames_done: int, frames_total: int | None = None) -> None:
    """Report a frame. This moves the progress bar, and keeps a worker from being taken for hung."""
    for listener in listeners:
        listener(frames_done, frames_total)

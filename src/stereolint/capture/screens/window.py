"""Pictures of a window or a region of the screen."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

import cv2
import numpy as np

from stereolint.capture.screens.watching import every
from stereolint.core.boxes import Box, share_inside
from stereolint.core.errors import InputError, UsageError, needs_extra

with needs_extra("capture"):
    import mss

Locate = Callable[[], Box | None]
"""Where a window's contents are now, or None once it is closed or minimised."""


def grab_screen(title: str | None, region: Box | None, *, interval_s: float) -> Iterator[np.ndarray]:
    """Yield RGB pictures at the interval: of the window with that title, of the region, or of the main screen."""
    with ExitStack() as stack:
        try:
            # Before any window is measured: on Windows this turns off display scaling for the process.
            screen = stack.enter_context(mss.MSS())
            monitors, main = [_box(monitor) for monitor in screen.monitors[1:]], _box(screen.primary_monitor)
        except mss.ScreenShotError as error:
            raise InputError(f"cannot read the screen: {error}") from error
        locate = None if title is None else _choose(stack.enter_context(_windows()), title)
        for _ in every(interval_s):
            if (box := locate() if locate else region or main) is None:
                raise InputError("the window was closed or minimised")
            if round(sum(share_inside(box, monitor) for monitor in set(monitors)), 9) < 1:
                # Cutting it would take part of one eye away, which looks like a fault.
                screens = " and ".join(map(_describe, monitors))
                raise InputError(f"the area {_describe(box)} is not wholly on the screen, which is {screens}")
            try:
                bgra = screen.grab(dict(zip(("left", "top", "width", "height"), box, strict=True)))
            except mss.ScreenShotError as error:
                raise InputError(f"cannot read the screen: {error}") from error
            yield cv2.cvtColor(np.asarray(bgra), cv2.COLOR_BGRA2RGB)


def _box(monitor: dict[str, int]) -> Box:
    return monitor["left"], monitor["top"], monitor["width"], monitor["height"]


def _describe(box: Box) -> str:
    return "{2}x{3} at {0},{1}".format(*box)


def _choose(windows: list[tuple[str, Locate]], title: str) -> Locate:
    """The window with that title, or else the only one whose title holds it."""
    # A terminal often shows the running command as its title, and so holds the words that are looked for.
    windows = [window for window in windows if window[0] and not re.search(r"\scapture\s+window\s", window[0])]
    exact = [window for window in windows if window[0].casefold() == title.casefold()]
    found = exact or [window for window in windows if title.casefold() in window[0].casefold()]
    if len(found) == 1:
        return found[0][1]
    # Not an InputError, which would put the titles of the user's other windows into the results.
    titles = ", ".join(repr(name) for name, _ in found or windows) or "none"
    if found:
        raise UsageError(f"several windows match {title!r}: {titles}; give more of the title, or use --region")
    raise UsageError(f"no window has {title!r} in its title; the open windows are: {titles}")


@contextmanager
def _windows() -> Iterator[list[tuple[str, Locate]]]:
    """The visible windows, by title."""
    if sys.platform in ("win32", "darwin"):
        with needs_extra("capture"):
            import pywinctl

        yield [(each.title, partial(_locate_native, each)) for each in pywinctl.getAllWindows() if each.isVisible]
    else:
        # PyWinCtl needs a window manager here, which a test machine's virtual screen seldom has.
        with needs_extra("capture"):
            from Xlib.display import Display

        with closing(Display()) as display:
            yield list(_walk_x11(display, display.screen().root))


def _locate_native(window: Any) -> Box | None:
    if not window.isAlive or window.isMinimized:
        return None
    left, top, right, bottom = window.getClientFrame()
    return left, top, right - left, bottom - top


def _walk_x11(display: Any, parent: Any) -> Iterator[tuple[str, Locate]]:
    from Xlib.error import XError

    for window in parent.query_tree().children:
        locate = partial(_locate_x11, display.screen().root, window)
        try:
            if locate() is None:
                continue
            inner = list(_walk_x11(display, window))
            title = window.get_full_text_property(display.get_atom("_NET_WM_NAME")) or window.get_wm_name()
        except XError:  # It closed in the meantime.
            continue
        # A window manager's frame may carry the title of the window inside it.
        yield from inner or ([(str(title), locate)] if title else [])


def _locate_x11(root: Any, window: Any) -> Box | None:
    from Xlib import X
    from Xlib.error import XError

    try:
        if window.get_attributes().map_state != X.IsViewable:
            return None
        corner, size = root.translate_coords(window, 0, 0), window.get_geometry()
    except XError:
        return None
    return corner.x, corner.y, size.width, size.height

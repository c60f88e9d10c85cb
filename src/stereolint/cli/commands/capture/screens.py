"""`stereolint capture window|quest`: the sources that only watch."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stereolint.cli.commands.capture.options import Recording, Timeout
from stereolint.cli.commands.capture.running import run_capture
from stereolint.cli.options import Judging, Outputs, ParsedBox, Reading, parse_box
from stereolint.core.displays import Headset, find_display
from stereolint.core.errors import UsageError

if TYPE_CHECKING:
    import numpy as np

    from stereolint.capture.shot import Shots

Interval = Annotated[float, Option(min=0, max=86400, metavar="SECONDS", help="The time from one picture to the next.")]


def window(
    recording: Recording,
    outputs: Outputs,
    judging: Judging,
    reading: Reading,
    title: Annotated[str | None, Option(metavar="TEXT", help="The window with this in its title.")] = None,
    region: Annotated[ParsedBox, Option(parser=parse_box, metavar="X,Y,W,H", help="This part of the screen.")] = None,
    whole_screen: Annotated[
        bool, Option("--whole-screen", help="The whole main screen, with whatever else is open on it.")
    ] = False,
    interval: Interval = 1,
) -> int:
    """Take pictures of a mirror window, such as SteamVR's VR View.

    Needs one of --title, --region and --whole-screen, and runs until Ctrl-C unless given --frames.
    """
    from stereolint.capture.screens.window import grab_screen

    if sum(map(bool, (title, region, whole_screen))) != 1:
        raise UsageError("say what to take, with one of --title, --region and --whole-screen")
    shots = _as_shots(grab_screen(title or None, region, interval_s=interval), judging, reading)
    return run_capture(title or "screen", shots, recording, outputs, judging)


def quest(
    recording: Recording,
    outputs: Outputs,
    judging: Judging,
    reading: Reading,
    serial: Annotated[str | None, Option(metavar="ID", help="The headset, as `adb devices` names it.")] = None,
    adb: Annotated[str | None, Option(metavar="FILE", help="The adb program, if it is not on PATH.")] = None,
    interval: Interval = 1,
    timeout: Timeout = 30,
) -> int:
    """Take pictures of a Quest's panel over adb.

    Runs until Ctrl-C unless given --frames.
    """
    from stereolint.capture.screens.quest import find_adb, grab_quest

    pictures = grab_quest(find_adb(adb), serial, interval_s=interval, timeout_s=timeout)
    return run_capture(serial or "quest", _as_shots(pictures, judging, reading), recording, outputs, judging)


def _as_shots(pictures: "Iterable[np.ndarray]", judging: Judging, reading: Reading) -> "Shots":
    from stereolint.capture.screens.watching import screenshots

    return screenshots(pictures, _chosen_headset(judging), reading.layout, reading.crop)


def _chosen_headset(judging: Judging) -> Headset | None:
    name = judging.display or judging.settings.display
    display = find_display(name) if name else None
    return display if isinstance(display, Headset) else None

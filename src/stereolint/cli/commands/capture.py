"""`stereolint capture webxr|window|quest`."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from stereolint.cli.options import Crop, Judging, Outputs, Reading
from stereolint.core.displays import HEADSETS, Headset, find_display
from stereolint.core.errors import InputError, OutputError, UsageError
from stereolint.core.files import refuse_overwrite

if TYPE_CHECKING:
    import numpy as np

    from stereolint.capture.recording import Shots
    from stereolint.core.result import Result

EXPLORED_FRAMES = 100
Interval = Annotated[float, Option(min=0, max=86400, metavar="SECONDS", help="The time from one picture to the next.")]
Timeout = Annotated[
    float, Option(min=0.1, max=86400, metavar="SECONDS", help="Give up on any one wait after this long.")
]


@dataclass
class Recording:
    """What every source does with its pairs."""

    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where the pairs are saved.")]
    frames: Annotated[int | None, Option(min=1, metavar="N", help="Stop after exactly this many pairs.")] = None
    check: Annotated[
        bool, Option("--check", help="Judge the pairs as they arrive. --json, --report and --junit imply it.")
    ] = False
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier capture in the folder.")] = False


def webxr(
    target: Annotated[str, Argument(metavar="URL|FOLDER", help="The app: an address, a folder or an HTML file.")],
    recording: Recording,
    outputs: Outputs,
    judging: Judging,
    enter: Annotated[
        list[str] | None, Option(metavar="SELECTOR", help="Click this to enter VR. Repeat it for several clicks.")
    ] = None,
    replay: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Return to a captured picture, or to every fault in a --json file."),
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed takes another path.")] = 0,
    roam: Annotated[float, Option(min=0, metavar="METRES", help="How far to walk from the start.")] = 3.0,
    buttons: Annotated[bool, Option(help="Press buttons and push sticks.")] = True,
    eye_width: Annotated[int, Option(min=128, max=4096, metavar="PIXELS", help="The width of each eye.")] = 512,
    timeout: Timeout = 30,
    browser: Annotated[
        str | None, Option(metavar="FILE", envvar="STEREOLINT_BROWSER", help="Chromium, Chrome or Edge.")
    ] = None,
    gpu: Annotated[bool, Option("--gpu", help="Draw on the graphics card, not in software.")] = False,
) -> int:
    """Explore a WebXR app in Chromium, wearing an emulated headset.

    Takes 100 pairs as a Quest 3, unless --frames and --display say otherwise.
    """
    from stereolint.capture import exploring
    from stereolint.capture.agent import Agent
    from stereolint.capture.trail import read_replay
    from stereolint.capture.webxr.setup import Setup

    headset = _headset(judging) or Setup.headset
    if not isinstance(find_display(judging.display or headset), Headset):
        raise UsageError(f"a WebXR app needs a headset as its --display: {', '.join(HEADSETS)}")
    setup = Setup(
        target, headset, eye_width, seed, tuple(enter or ()), timeout, browser or judging.settings.browser, gpu
    )
    agent = Agent(seed, roam_m=roam, buttons=buttons)
    if replay:
        earlier = read_replay(replay, setup)
        if any(picture.resolve().parent == recording.output.resolve() for picture in earlier.pictures.values()):
            raise UsageError(f"{recording.output} holds the pictures to replay; save the new ones in another folder")
        for file in outputs.files:
            refuse_overwrite(file, [*replay, *earlier.pictures.values()])
        shots = exploring.replay(earlier, agent)
        recording.frames = recording.frames or len(earlier.pictures)
    else:
        shots = exploring.explore(setup, agent)
        recording.frames = recording.frames or EXPLORED_FRAMES
    judging.display = None  # Each picture holds the rig that drew it.
    return _capture(target, shots, recording, outputs, judging)


def _parse_region(text: str) -> Crop:
    """Unlike a crop, a region may start at a negative place: on a screen left of the main one, or above it."""
    try:
        region = Crop(*map(int, text.split(",")))
    except (TypeError, ValueError):
        region = None
    if region is None or min(region.width, region.height) < 1:
        raise BadParameter("give a corner and a size in whole pixels, such as 0,30,1920,1050")
    return region


def window(
    recording: Recording,
    outputs: Outputs,
    judging: Judging,
    reading: Reading,
    title: Annotated[str | None, Option(metavar="TEXT", help="The window with this in its title.")] = None,
    region: Annotated[
        Crop | None, Option(parser=_parse_region, metavar="X,Y,W,H", help="This part of the screen.")
    ] = None,
    interval: Interval = 1,
) -> int:
    """Take pictures of a mirror window, such as SteamVR's VR View.

    Takes the whole main screen unless given --title or --region, and runs until Ctrl-C unless given --frames.
    """
    from stereolint.capture.window import grab_screen

    if title is not None and region:
        raise UsageError("give --title or --region, not both; --crop takes a part of the window")
    shots = _as_shots(grab_screen(title, region, interval_s=interval), judging, reading)
    return _capture(title or "screen", shots, recording, outputs, judging)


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
    from stereolint.capture.quest import find_adb, grab_quest

    pictures = grab_quest(find_adb(adb), serial, interval_s=interval, timeout_s=timeout)
    return _capture(serial or "quest", _as_shots(pictures, judging, reading), recording, outputs, judging)


def _headset(judging: Judging) -> Headset | None:
    name = judging.display or judging.settings.display
    display = find_display(name) if name else None
    return display if isinstance(display, Headset) else None


def _as_shots(pictures: "Iterable[np.ndarray]", judging: Judging, reading: Reading) -> "Shots":
    from stereolint.capture.recording import screenshots

    return screenshots(pictures, _headset(judging), reading.layout, reading.crop)


def _capture(name: str, shots: "Shots", recording: Recording, outputs: Outputs, judging: Judging) -> int:
    from stereolint.batch.jobs import attempt
    from stereolint.capture.recording import earlier_capture, record
    from stereolint.cli.running import publish
    from stereolint.media import Source

    folder, frames = recording.output, recording.frames
    checker = judging.checker(report=outputs.report) if recording.check or outputs != Outputs() else None
    earlier = earlier_capture(folder, overwrite=recording.overwrite)
    if checker is None:
        return _count(record(shots, folder, frames, replacing=earlier), recording)
    results = record(shots, folder, frames, lambda path: attempt(checker, Source.of(path)), replacing=earlier)
    with closing(results):
        return publish(_with_failure(name, results), outputs, total=frames)


def _with_failure(name: str, results: "Iterable[Result | None]") -> "Iterator[Result]":
    """The results and, if the source failed or gave none, one more that says so."""
    from stereolint.core.result import Result

    result = None
    try:
        for result in filter(None, results):
            yield result
    except (InputError, OutputError) as error:
        yield Result(name, "error", error=str(error))
    else:
        if result is None:
            yield Result(name, "error", error="stopped before the first pair")


def _count(saved: "Generator[object, None, None]", recording: Recording) -> int:
    from rich.console import Console
    from rich.progress import Progress

    from stereolint.cli.terminal import Terminal
    from stereolint.core.text import counted

    console, count = Console(stderr=True), 0
    try:
        with closing(saved), Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("pairs", total=recording.frames)
            for count, _ in enumerate(saved, 1):
                bar.update(task, completed=count)
    finally:
        Terminal().say(f"Saved {counted(count, 'pair')} in {recording.output}, not checked.")
    return 0

"""`stereolint capture webxr`."""

import warnings
from typing import Annotated

from typer import Argument, Option

from stereolint.cli.commands.capture.options import Exploring, Recording
from stereolint.cli.commands.capture.running import run_driven
from stereolint.cli.options import Judging, Outputs

SCREENSHOT_NAME = "did-not-enter-vr.png"


def webxr(
    target: Annotated[str, Argument(metavar="URL|FOLDER", help="The app: an address, a folder or an HTML file.")],
    recording: Recording,
    exploring: Exploring,
    outputs: Outputs,
    judging: Judging,
    enter: Annotated[
        list[str] | None, Option(metavar="SELECTOR", help="Click this to enter VR. Repeat it for several clicks.")
    ] = None,
    browser: Annotated[
        str | None, Option(metavar="FILE", envvar="STEREOLINT_BROWSER", help="Chromium, Chrome or Edge.")
    ] = None,
    gpu: Annotated[bool, Option("--gpu", help="Draw on the graphics card, not in software.")] = False,
    hands: Annotated[bool, Option("--hands", help="Track bare hands in place of controllers.")] = False,
) -> int:
    """Explore a WebXR app in Chromium, wearing an emulated headset.

    Takes 100 pairs as a Quest 3, unless --frames and --display say otherwise.
    """
    from stereolint.capture.webxr.source import WebXR

    screenshot = recording.output / SCREENSHOT_NAME
    source = WebXR(target, tuple(enter or ()), browser or judging.settings.browser, gpu, hands, screenshot)
    # Ctrl-C may fall between making a call to the browser and starting it. That call is then rightly dropped.
    warnings.filterwarnings("ignore", "coroutine .* was never awaited", RuntimeWarning)
    # An earlier run's screenshot would be out of date, and `check` would take it for a pair.
    return run_driven(source, recording, exploring, outputs, judging, stale=[screenshot])

"""`stereolint capture openxr`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from stereolint.cli.commands.capture.options import Exploring, Recording, Timeout
from stereolint.cli.commands.capture.running import run_driven
from stereolint.cli.options import Judging, Outputs
from stereolint.cli.streams import say
from stereolint.core.errors import UsageError

LOG_NAME = "app.log"


@dataclass
class ExploringNative(Exploring):
    timeout: Timeout = 120
    """An engine may compile its shaders for a minute before its first frame."""


def openxr(
    recording: Recording,
    exploring: ExploringNative,
    outputs: Outputs,
    judging: Judging,
    command: Annotated[
        list[str] | None, Argument(metavar="-- COMMAND...", help="The app and its arguments, or a launcher's.")
    ] = None,
    wait: Annotated[
        bool, Option("--wait", help="Start nothing, and wait for an app such as an editor's play mode.")
    ] = False,
    settle: Annotated[
        int, Option(min=1, max=30, metavar="N", help="Frames that the app draws of each view before it is read.")
    ] = 1,
) -> int:
    """Explore a native OpenXR app, as its headset.

    Takes 100 pairs as a Quest 3, unless --frames and --display say otherwise. The app's output goes to DIR/app.log.
    """
    from stereolint.capture.openxr.source import OpenXR, editor_manifest

    if wait == bool(command):
        raise UsageError("give either the app's command, after --, or --wait")
    if wait:
        say(f"Waiting for an app whose OpenXR runtime (XR_RUNTIME_JSON) is {editor_manifest()}", err=True)
    return run_driven(
        OpenXR(command or (), recording.output / LOG_NAME, settle), recording, exploring, outputs, judging
    )

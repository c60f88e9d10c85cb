"""The options that the sources of `capture` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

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


@dataclass
class Exploring:
    """How the agent drives an app."""

    replay: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Return to a captured picture, or to every fault in a --json file."),
    ] = None
    seed: Annotated[int, Option(min=0, metavar="N", help="Another seed takes another path.")] = 0
    roam: Annotated[float, Option(min=0, metavar="METRES", help="How far to walk from the start.")] = 3.0
    buttons: Annotated[bool, Option(help="Press buttons and push sticks.")] = True
    eye_width: Annotated[int, Option(min=128, max=4096, metavar="PIXELS", help="The width of each eye.")] = 512
    twin: Annotated[bool, Option(help="Also draw each view with both eyes at one point, and judge by that.")] = True
    sparse: Annotated[bool, Option("--sparse", help="The app rightly shows very little; that is no error.")] = False
    timeout: Timeout = 30

"""`stereolint synth`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from stereolint.cli.commands.train.options import choose
from stereolint.cli.streams import say
from stereolint.core.categories import CATEGORIES
from stereolint.core.displays import HEADSETS
from stereolint.core.errors import UsageError
from stereolint.core.text import counted


def synth(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A new or empty folder.")],
    count: Annotated[int, Option(min=1, metavar="N", help="How many pairs or clips.")] = 36,
    seed: Annotated[int, Option(min=0, metavar="N", help="The first file's seed. Each next file takes the next.")] = 0,
    category: Annotated[list[str] | None, Option(metavar="NAME", help="Only this fault; may be repeated.")] = None,
    faults: Annotated[float, Option(min=0, max=1, metavar="SHARE", help="The share that has a fault.")] = 0.5,
    display: Annotated[
        str | None, Option(metavar="NAME", help="One headset's frusta, with no lens. [default: random rigs]")
    ] = None,
    size: Annotated[tuple[int, int] | None, Option(min=32, max=4096, metavar="W H", help="An eye's size.")] = None,
    world: Annotated[str | None, Option(metavar="room|landscape|demo|distant", help="Only this kind of scene.")] = None,
    modern: Annotated[
        bool, Option("--modern", help="Add physical materials, screen-space passes, menus and comfort features.")
    ] = False,
    baseline_scale: Annotated[
        float, Option(min=0, metavar="S", help="Move the left camera to S times the baseline.")
    ] = 1.0,
    frames: Annotated[int, Option(min=1, metavar="N", help="Write clips of N frames, faulty in the middle third.")] = 1,
    truth: Annotated[bool, Option("--truth", help="Also write clean twins, disparity, occlusion and depth.")] = False,
) -> None:
    """Render seeded stereo scenes, with and without faults, into a labelled folder."""
    from rich.progress import track

    from stereolint.synth.folders import Order, write_folder

    if truth and frames > 1:
        raise UsageError("--truth is written for pictures, so it does not go with --frames")
    categories = [choose("category", name, {known: known for known in CATEGORIES}) for name in category or CATEGORIES]
    headset = choose("headset", display, HEADSETS) if display else None
    order = Order(categories, faults, headset, size, baseline_scale, world, modern, frames, truth)
    written = write_folder(output, order, range(seed, seed + count))
    done = sum(1 for _ in track(written, "Rendering", count, transient=True, disable=not sys.stdout.isatty()))
    say(f"wrote {counted(done, 'file')} to {output / 'frames'}, with their labels")

"""`stereolint adjust`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from typer import Option

from stereolint import media
from stereolint.api import Adjuster
from stereolint.cli.commands.comfort import Viewing
from stereolint.cli.options import Inputs, Outputs, Workers
from stereolint.cli.running import run_batch
from stereolint.core.errors import UsageError
from stereolint.core.files import ensure_writable, real_name
from stereolint.media.destinations import Mirror, OutputRecord, refuse_clashes
from stereolint.media.layouts import parse_layout
from stereolint.media.sources import Source
from stereolint.media.suffixes import INPUT_SUFFIXES
from stereolint.methods import Method
from stereolint.retarget.goal import Goal


def adjust(
    inputs: Inputs,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="The file, or for many inputs the folder.")],
    viewing: Viewing,
    outputs: Outputs,
    workers: Workers,
    target: Annotated[float, Option(metavar="SCORE", help="The comfort to reach. Higher leaves less depth.")] = 3.0,
    converge: Annotated[bool, Option(help="On a screen, first move the screen plane into the scene.")] = True,
    baseline_scale: Annotated[
        float | None, Option(metavar="S", help="Make the baseline S times the original, and do nothing else.")
    ] = None,
    align: Annotated[
        bool, Option("--align", help="First mend vertical shift, rotation, size, colour and eye order.")
    ] = False,
    method: Annotated[str, Option(metavar="NAME", help="solver, or agent for the paper's method.")] = "solver",
    out_layout: Annotated[
        str | None,
        Option(metavar="NAME", show_default="the input's", help="sbs, tb, two-files, anaglyph, or another --layout."),
    ] = None,
    codec: Annotated[
        str | None,
        Option(
            metavar="NAME",
            show_default="the input's",
            help="For video: h264, hevc, av1, vp9, prores, ffv1, mjpeg, gif, apng or webp.",
        ),
    ] = None,
    quality: Annotated[
        int | None, Option(metavar="CRF", show_default="visually lossless", help="For video: 0 (best) to 51.")
    ] = None,
) -> int:
    """Re-render the left eye so that the depth is as great as is comfortable."""
    if out_layout not in (None, "two-files", "anaglyph"):
        parse_layout(out_layout or "")
    goal = Goal(target, converge, baseline_scale, align, method)
    destination = _destination(inputs, output)
    adjuster = Adjuster(
        viewing.reader(inputs, outputs),
        Method("adjust", method, viewing.model),
        goal,
        destination,
        out_layout,
        codec,
        quality,
    )

    def written(source: Source) -> Iterable[Path]:
        return media.output_paths(adjuster.output_path(source), out_layout)

    record = _record_among_inputs(destination)
    if record:
        options = {option.name: getattr(inputs, option.name) for option in fields(inputs)}
        inputs = _Listed(**options, listed=[source for source in inputs.sources() if not record.holds(source)])
    refuse_clashes(inputs.sources(), written, viewing.files)
    if isinstance(destination, Mirror):
        ensure_writable(destination.folder, folder=True)
    if record:
        record.add(path for source in inputs.sources() if not source.error for path in written(source))
    return run_batch(adjuster, inputs, outputs, workers, also_read=viewing.files)


@dataclass
class _Listed(Inputs):
    """Inputs that were listed before the run, since it writes among them."""

    listed: Sequence[Source] = ()

    def sources(self) -> Iterator[Source]:
        return iter(self.listed)


def _destination(inputs: Inputs, output: str) -> Path | Mirror:
    path, roots = Path(output), inputs.roots
    many = any(map(os.path.isdir, roots)) or inputs.are_several
    if output.endswith(("/", os.sep)) or os.path.isdir(path):  # noqa: PTH112 (Path raises on long names)
        return Mirror(path, roots)
    if many and path.suffix.lower() in INPUT_SUFFIXES:
        raise UsageError(f"a folder or several inputs need a folder for -o, and {output} is named like a file")
    return Mirror(path, roots) if many else path


def _record_among_inputs(destination: Path | Mirror) -> OutputRecord | None:
    """The record of an output folder that lies within an input folder."""
    if isinstance(destination, Path):
        return None
    folder, roots = Path(real_name(destination.folder)), [Path(real_name(root)) for root in destination.roots]
    if folder in roots:
        raise UsageError(f"{destination.folder} is an input folder; give -o another")
    return OutputRecord(destination.folder) if any(map(folder.is_relative_to, roots)) else None

"""Groups of options that several commands share. A command takes a group as one parameter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from stereolint.api import Checker
from stereolint.core.boxes import Box
from stereolint.core.displays import DISPLAYS
from stereolint.core.errors import UsageError
from stereolint.core.files import is_stream
from stereolint.media.layouts import LAYOUT_HELP, parse_layout
from stereolint.media.sources import Source, discover
from stereolint.methods import Method
from stereolint.report.folder import RESULTS
from stereolint.triage.settings import Settings, load_settings

ParsedBox = Any
"""A `Box` or None. Typer would read a tuple's annotation as four arguments."""


def parse_box(text: str) -> Box:
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise BadParameter("give four whole numbers, such as 0,30,1920,1050") from None
    if min(width, height) < 1:
        raise BadParameter("width and height must be positive")
    return x, y, width, height


def _parse_crop(text: str) -> Box:
    crop = parse_box(text)
    if min(crop[:2]) < 0:
        raise BadParameter("x and y cannot be negative")
    return crop


@dataclass
class Configured:
    """The settings file. An option on the command line wins over it."""

    config: Annotated[
        Path | None,
        Option(metavar="FILE", help="Settings. By default, the nearest stereolint.toml or pyproject.toml."),
    ] = None

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.config)


@dataclass
class Reading(Configured):
    """How to find the two eyes in a file."""

    layout: Annotated[str, Option(metavar="NAME", show_default="auto", help=LAYOUT_HELP)] = ""
    crop: Annotated[
        ParsedBox, Option(parser=_parse_crop, metavar="X,Y,W,H", help="Use only this part of each picture.")
    ] = None

    def __post_init__(self) -> None:
        self.layout = self.layout or self.settings.layout
        parse_layout(self.layout)


@dataclass
class Inputs(Reading):
    """What to read."""

    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="Pictures, videos or folders.")] = None
    left: Annotated[str | None, Option(metavar="FILE", help="The left eye, in a file of its own.")] = None
    right: Annotated[str | None, Option(metavar="FILE", help="The right eye, in a file of its own.")] = None

    def sources(self) -> Iterator[Source]:
        if not self.paths and self.left is None and self.right is None:
            raise UsageError("give a picture, a video or a folder, or --left and --right")
        return discover(self.paths or [], self.left, self.right)

    @cached_property
    def count(self) -> int:
        return sum(1 for _ in self.sources())

    @property
    def are_several(self) -> bool:
        """Quicker than counting them all."""
        return len(list(islice(self.sources(), 2))) > 1

    @property
    def roots(self) -> tuple[Path, ...]:
        return tuple(map(Path, self.paths or ()))


@dataclass
class Outputs:
    """Where results go, besides the terminal."""

    json: Annotated[
        str | None, Option("--json", metavar="FILE", help="Write the results as JSON; - is standard output.")
    ] = None
    report: Annotated[Path | None, Option(metavar="DIR", help="Write a web page with pictures.")] = None
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML for a CI server.")] = None

    @property
    def json_file(self) -> Path | None:
        return None if self.json in (None, "-") else Path(self.json or "")

    @property
    def files(self) -> list[Path]:
        """The outputs that are files on a disk."""
        return [file for file in (self.json_file, self.junit) if file and not is_stream(file)]

    @property
    def replaced(self) -> list[Path]:
        """All that must not also be an input: those files, and the results that the report keeps."""
        return [*self.files, *([self.report / RESULTS] if self.report else [])]


@dataclass
class Workers:
    """How to get through many inputs."""

    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, metavar="N", show_default="all cores", help="Inputs at a time.")
    ] = None
    timeout: Annotated[
        float,
        Option(min=0.1, max=1e6, metavar="SECONDS", help="Give up on a picture, or a video's frame, after this long."),
    ] = 300
    resume: Annotated[bool, Option("--resume", help="Skip what the last run with these outputs finished.")] = False
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None

    def __post_init__(self) -> None:
        if not self.timeout > 0:  # Typer's range lets "nan" through
            raise UsageError("--timeout must be a number of seconds")


@dataclass
class Judging(Configured):
    """How `check` judges."""

    method: Annotated[str, Option(metavar="NAME", help="default, or stereoid for the paper's method.")] = "default"
    display: Annotated[str | None, Option(metavar="NAME", help=f"If known, one of: {', '.join(DISPLAYS)}.")] = None
    sensitivity: Annotated[
        float | None,
        Option(metavar="0..1", show_default="0.5", help="Higher finds more faults, and raises more false alarms."),
    ] = None
    model: Annotated[Path | None, Option(metavar="DIR", help="What `train detector` or `train stereoid` wrote.")] = None
    depth_model: Annotated[str | None, Option(metavar="NAME|DIR", help="For stereoid: a Hugging Face model.")] = None
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where the networks run.")] = "cpu"

    def checker(self, reading: Reading | None = None, report: Path | None = None) -> Checker:
        """The job that these options describe. It draws its pictures under `report`, if that is given."""
        method = Method("check", self.method, self.model, self.depth_model, self.device)
        checker = Checker.create(
            method,
            self.settings,
            display=self.display,
            sensitivity=self.sensitivity,
            layout=reading.layout if reading else "auto",
            crop=reading.crop if reading else None,
            report=report,
        )
        return replace(checker, preview_share=1.0)

"""`stereolint comfort`, and the options that `adjust` shares with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from stereolint.api import Rater
from stereolint.cli.options import Inputs, Outputs, Workers
from stereolint.cli.running import run_batch
from stereolint.core.displays import DISPLAYS
from stereolint.core.errors import UsageError
from stereolint.core.files import ensure_writable
from stereolint.media.destinations import Mirror, refuse_clashes
from stereolint.methods import Method
from stereolint.viewing.inputs.choice import DisplayChoice
from stereolint.viewing.inputs.reader import SceneReader
from stereolint.weights import weights_in


@dataclass
class Displaying:
    """The display."""

    display: Annotated[str | None, Option(metavar="NAME", help=f"One of: {', '.join(DISPLAYS)}.")] = None
    screen_width: Annotated[float | None, Option(metavar="M", help="A custom screen: the picture's width.")] = None
    screen_distance: Annotated[float | None, Option(metavar="M", help="A custom screen: its distance.")] = None
    fov: Annotated[float | None, Option(metavar="DEG", help="A custom headset: an eye's horizontal view.")] = None
    offset: Annotated[float | None, Option(metavar="PX", help="A custom headset: the disparity at infinity.")] = None
    ipd: Annotated[float | None, Option(metavar="MM", show_default="63", help="The distance between the eyes.")] = None

    def choice(self, fallback: str | None = None) -> DisplayChoice:
        return DisplayChoice.create(
            self.display,
            screen_width_m=self.screen_width,
            screen_distance_m=self.screen_distance,
            fov_deg=self.fov,
            offset_px=self.offset,
            ipd_mm=self.ipd,
            fallback=fallback,
        )


@dataclass
class Viewing(Displaying):
    """The display, and what stands in for our own measurements."""

    model: Annotated[Path | None, Option(metavar="DIR", help="For a network: what `train` wrote.")] = None
    saliency: Annotated[Path | None, Option(metavar="FILE", help="Your own saliency map of the left eye.")] = None
    disparity: Annotated[Path | None, Option(metavar="FILE", help="Your own disparity of the left eye (.npy).")] = None

    @property
    def files(self) -> list[Path]:
        """What is read besides the inputs."""
        return [*filter(None, (self.saliency, self.disparity)), *(weights_in(self.model) if self.model else [])]

    def reader(self, inputs: Inputs, outputs: Outputs) -> SceneReader:
        if (self.saliency or self.disparity) and inputs.are_several:
            raise UsageError("--saliency and --disparity describe one picture, so give only one")
        choice = self.choice(inputs.settings.display)
        return SceneReader(
            choice, inputs.layout, inputs.crop, self.model, self.saliency, self.disparity, outputs.report
        )


def comfort(
    inputs: Inputs,
    viewing: Viewing,
    outputs: Outputs,
    workers: Workers,
    min_score: Annotated[float | None, Option(metavar="1..5", help="Exit with 1 if an input scores less.")] = None,
    disparity_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Write each pair's disparity as STEM.npy.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help="default, or network for the paper's method.")] = "default",
) -> int:
    """Score how comfortable the depth is, from 1 to 5, and say why."""
    mirror = Mirror(disparity_dir, inputs.roots) if disparity_dir else None
    rater = Rater(viewing.reader(inputs, outputs), Method("comfort", method, viewing.model), min_score, mirror)
    if mirror:
        refuse_clashes(inputs.sources(), rater.disparity_files, also_read=viewing.files)
        ensure_writable(mirror.folder, folder=True)
    return run_batch(rater, inputs, outputs, workers, also_read=viewing.files)

"""The public calls, and the jobs that the commands send to their workers.

Each job goes one way through: read, judge, triage, report. The packages load their heavy parts on first use, so a
command can make a job without importing numpy.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stereolint import detect, media, retarget, viewing
from stereolint.batch.memory import keep_freed_memory
from stereolint.core.boxes import Box
from stereolint.core.comfort import Comfort
from stereolint.core.displays import Display, find_display
from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike, ensure_writable
from stereolint.core.result import Result
from stereolint.media.destinations import Mirror, adjusted_path
from stereolint.methods import Method
from stereolint.papers import stereoid
from stereolint.report import pictures
from stereolint.retarget.goal import Goal
from stereolint.triage.accepted import Accepted
from stereolint.triage.bugs import Bugs
from stereolint.triage.settings import Settings, check_sensitivity, load_settings
from stereolint.triage.verdict import triage
from stereolint.viewing.inputs.choice import DisplayChoice, require_within
from stereolint.viewing.inputs.reader import SceneReader

if TYPE_CHECKING:
    from stereolint.core.judgement import Judgement
    from stereolint.core.pair import StereoPair


def check(
    source: media.PairLike,
    right: media.PictureLike | None = None,
    *,
    layout: str | None = None,
    crop: Box | None = None,
    display: str | Display | None = None,
    sensitivity: float | None = None,
    method: str = "default",
    model: PathLike | None = None,
    depth_model: str | None = None,
    device: str = "cpu",
    settings: Settings | PathLike | None = None,
    report: PathLike | None = None,
) -> Result:
    """Find what one eye shows wrongly.

    `source` is a picture that holds both eyes, a video or, with `right`, the left eye. A picture is a path, an RGB
    array or a PIL image. The other arguments are the command's options: `sensitivity` is 0.5 unless given, and
    higher finds more. No settings file is read unless `settings` names one. With `report`, each finding's pictures
    are saved under that folder, and `finding.pictures` names them.

    Raises `InputError` if the input cannot be judged. A video that breaks off midway gives an `error` result that
    holds the findings so far.
    """
    if not isinstance(settings, Settings):
        settings = Settings() if settings is None else load_settings(settings)
    chosen = Method("check", method, _path(model), depth_model, device)
    checker = Checker.create(
        chosen, settings, layout=layout, crop=crop, display=display, sensitivity=sensitivity, report=report
    )
    result = checker(source, right)
    return next(Bugs([result], checker.known).labelled([result]))


def comfort(
    source: media.PairLike,
    right: media.PictureLike | None = None,
    *,
    display: str | Display | None = None,
    layout: str = "auto",
    crop: Box | None = None,
    method: str = "default",
    model: PathLike | None = None,
    saliency: viewing.MapLike | None = None,
    disparity: viewing.MapLike | None = None,
) -> Comfort:
    """Score how comfortable the depth is on a display, from 1 to 5, with the reasons.

    `source` and `right` are as for `check`. `display` is a name, a `Screen` or a `Headset`, and can be left out only
    if the input says it. `saliency` and `disparity` are maps of the left eye to use in place of ours. A video has the
    score of its worst moment, and a timeline, worst moments and jumps.

    Raises `InputError` if the input cannot be read or matched, and `UsageError` if its display is not known.
    """
    reader = SceneReader(DisplayChoice.create(display), layout, crop, _path(model), saliency, disparity)
    rating = Rater(reader, Method("comfort", method, reader.model)).rate(source, right)
    if rating.error:
        raise rating.error
    return rating.comfort


def adjust(
    source: media.PairLike,
    right: media.PictureLike | None = None,
    *,
    display: str | Display | None = None,
    target: float = 3.0,
    converge: bool = True,
    baseline_scale: float | None = None,
    align: bool = False,
    layout: str = "auto",
    crop: Box | None = None,
    method: str = "solver",
    model: PathLike | None = None,
    saliency: viewing.MapLike | None = None,
    disparity: viewing.MapLike | None = None,
) -> retarget.Adjustment:
    """Move the left camera until comfort reaches `target`, and give the result, which `save` writes.

    On a screen, `converge` first moves the screen plane into the scene. `baseline_scale` sets the baseline outright
    and does nothing else. `align` first mends vertical shift, rotation, size, colour and eye order. The other
    arguments and the errors are those of `comfort`.
    """
    reader = SceneReader(DisplayChoice.create(display), layout, crop, _path(model), saliency, disparity)
    goal = Goal(target, converge, baseline_scale, align, method)
    return Adjuster(reader, Method("adjust", method, reader.model), goal).adjust(source, right)


@dataclass(frozen=True)
class Checker:
    """The job of `stereolint check`: all that decides a result, in a form that can travel to a worker."""

    method: Method
    settings: Settings
    display: Display | None = None
    """The display that was asked for. It wins over a rig stored in the input, which wins over the settings."""
    crop: Box | None = None
    report: Path | None = None
    known: Accepted | None = None
    preview_share: float = field(default=0.0, repr=False)
    """The share of the inputs without findings that get a small picture in the report."""

    @classmethod
    def create(
        cls,
        method: Method,
        settings: Settings,
        *,
        layout: str | None = None,
        crop: Box | None = None,
        display: str | Display | None = None,
        sensitivity: float | None = None,
        report: PathLike | None = None,
    ) -> Checker:
        """A checker with these settings, except where an argument overrides them."""
        sensitivity = settings.sensitivity if sensitivity is None else sensitivity
        check_sensitivity(sensitivity)
        return cls(
            method,
            replace(settings, layout=layout or settings.layout, sensitivity=sensitivity),
            None if display is None else find_display(display),
            crop,
            _path(report),
            Accepted.load(settings.accepted) if settings.accepted else None,
        )

    def __call__(self, source: media.PairLike, right: media.PictureLike | None = None) -> Result:
        keep_freed_memory()
        opened = media.read(source, right, layout=self.settings.layout, crop=self.crop)
        by_twin = self.method.name == "default"  # a paper's method is to be measured on the picture alone
        result, exhibits = detect.examine(opened, self.judge, sensitivity=self.settings.sensitivity, by_twin=by_twin)
        result = triage(result, self.settings, self.known)
        if self.report and (result.findings or result.ignored):
            result = pictures.illustrate(self.report, result, opened, exhibits())
        elif self.report and self._gets_preview(result.source):
            result = pictures.with_preview(self.report, result, opened)
        return result

    def judge(self, pair: StereoPair, **hints: object) -> Judgement:
        """The method's own judgement of one perspective pair, before anything is ignored."""
        display = self.display or pair.display or (self.settings.display and find_display(self.settings.display))
        models = {"model": self.method.model, "depth_model": self.method.depth_model, "device": self.method.device}
        return self.method.load()(pair, display=display, sensitivity=self.settings.sensitivity, **models, **hints)

    def for_batch_fit(self) -> Checker:
        """A checker whose every result carries its finding, for `fit_batch` to choose among."""
        if self.method.name != "stereoid":
            raise UsageError("--fit-batch belongs to --method stereoid")
        everything = replace(self.settings, sensitivity=1.0, ignore_categories=(), ignore_regions=())
        return replace(self, settings=everything, known=None)

    def fit_batch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in stereoid.refit(list(results)):
            yield triage(result, self.settings, self.known)

    def _gets_preview(self, source: str) -> bool:
        """A hash of the name draws the lot, so that workers need not confer and every run chooses alike."""
        return zlib.crc32(ascii(source).encode()) < self.preview_share * 2**32


@dataclass(frozen=True)
class Rater:
    """The job of `stereolint comfort`."""

    reader: SceneReader
    method: Method
    min_score: float | None = None
    disparities: Mirror | None = None

    def __post_init__(self) -> None:
        require_within("--min-score", self.min_score, 1, 5)

    def __call__(self, source: media.Source) -> Result:
        rating = self.rate(source)
        result = rating.result(source.name, self.min_score)
        for path in self.disparity_files(source):
            viewing.write_disparity(path, rating.scene.match.disparity[0])
            result = replace(result, disparity_file=str(path))
        if self.disparities and source.is_video:
            result = result.with_summary("No disparity is written for a video.")
        if self.reader.report:
            result = replace(result, pictures=pictures.illustrate_comfort(self.reader.report, source.name, rating))
        return result

    def rate(self, source: media.PairLike, right: media.PictureLike | None = None) -> viewing.Rating:
        keep_freed_memory()
        return viewing.rate(self.reader.read(source, right), self.method.name, self.method.load())

    def disparity_files(self, source: media.Source) -> list[Path]:
        if self.disparities is None or source.is_video:
            return []
        return [self.disparities.place(source, f"{source.paths[0].stem}.npy")]


@dataclass(frozen=True)
class Adjuster:
    """The job of `stereolint adjust`."""

    reader: SceneReader
    method: Method
    goal: Goal
    output: Path | Mirror = Path()
    layout: str | None = None
    codec: str | None = None
    quality: int | None = None

    def __post_init__(self) -> None:
        if self.goal.align and self.reader.disparity is not None:
            raise UsageError("--align moves the eyes, so a --disparity map would no longer fit them")

    def __call__(self, source: media.Source) -> Result:
        source.readable_paths()
        path = self.output_path(source)
        ensure_writable(path)
        if source.is_video:  # now, and not after the whole video has been measured
            media.require_output(path, self.codec, self.quality)
        adjustment = self.adjust(source)
        written = adjustment.save(path, layout=self.layout, codec=self.codec, quality=self.quality)
        result = adjustment.result(source.name, written)
        if report := self.reader.report:
            result = replace(result, pictures=pictures.illustrate_adjustment(report, source.name, adjustment))
        return result

    def adjust(self, source: media.PairLike, right: media.PictureLike | None = None) -> retarget.Adjustment:
        keep_freed_memory()
        inputs = media.files_behind(source, right)
        opened = self.reader.read(source, right)  # first, as in `Rater.rate`
        return retarget.adjust(opened, self.goal, self.method.load(), inputs)

    def output_path(self, source: media.Source) -> Path:
        if isinstance(self.output, Path):
            return self.output
        return adjusted_path(self.output, source, keeps_layout=self.layout is None)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)

"""`comfort`: from an input to its score, its disparity file and the report's pictures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stereolint import media
from stereolint.destinations import Mirror
from stereolint.displays import Display
from stereolint.errors import UsageError
from stereolint.files import PathLike
from stereolint.result import Result
from stereolint.viewing.choice import ASK_FOR_DISPLAY, DisplayChoice, require_within
from stereolint.viewing.methods import SCORERS, load_method, require_method
from stereolint.viewing.reader import SceneReader, as_source

if TYPE_CHECKING:
    from stereolint.media.reading import PairLike, PictureLike
    from stereolint.pair import Box, StereoPair
    from stereolint.viewing.clip import Survey
    from stereolint.viewing.maps import MapLike
    from stereolint.viewing.reasons import Comfort
    from stereolint.viewing.scene import Scene


def comfort(
    source: "PairLike",
    right: "PictureLike | None" = None,
    *,
    display: str | Display | None = None,
    layout: str = "auto",
    crop: "Box | None" = None,
    method: str = "default",
    model: PathLike | None = None,
    saliency: "MapLike | None" = None,
    disparity: "MapLike | None" = None,
) -> "Comfort":
    """Score how comfortable the depth is on a display, from 1 to 5, with the reasons.

    `source` and `right` are as for `check`. `display` is a name, a `Screen` or a `Headset`, and can be left out only
    if the input says it. `saliency` and `disparity` are maps of the left eye to use in place of ours. A video has the
    score of its worst moment, and `extra` holds its timeline, worst moments and jumps.

    Raises `InputError` if the input cannot be read or matched, and `UsageError` if its display is not known.
    """
    reader = SceneReader(
        DisplayChoice.create(display), layout, crop, Path(model) if model else None, saliency, disparity
    )
    rater = Rater(reader, method)
    if (files := as_source(source, right)) and files.is_video:
        survey, _ = rater.survey(files)
        if survey.error:
            raise survey.error
        return survey.comfort()
    return rater.rate(reader.picture(source, right))


@dataclass(frozen=True)
class Rater:
    """The job of `stereolint comfort`."""

    reader: SceneReader
    method: str = "default"
    min_score: float | None = None
    disparities: Mirror | None = None

    def __post_init__(self) -> None:
        require_method(SCORERS, self.method)
        require_within("--min-score", self.min_score, 1, 5)
        if self.reader.model and self.method == "default":
            raise UsageError("the default method takes no --model; add --method network")

    def __call__(self, source: media.Source) -> Result:
        return self._video_result(source) if source.is_video else self._picture_result(source)

    def rate(self, scene: "Scene") -> "Comfort":
        from stereolint.viewing.reasons import explain

        by_limits = explain(scene.profile)
        if self.method == "default":
            return by_limits
        score = round(float(load_method(SCORERS, self.method)(scene.scored)), 3)
        return replace(by_limits, score=score, extra={"method": self.method, "default_score": by_limits.score})

    def survey(self, source: media.Source) -> tuple["Survey", "StereoPair"]:
        """What was measured along a video, and the pair of its first frame."""
        if self.method != "default":
            raise UsageError(f"--method {self.method} scores pictures, not video")
        video, first, display = self.reader.video(source)
        if display is None:
            raise UsageError(ASK_FOR_DISPLAY)
        from stereolint.viewing.clip import survey

        return survey(video, display), first

    def disparity_files(self, source: media.Source) -> list[Path]:
        if self.disparities is None or source.is_video:
            return []
        return [self.disparities.place(source, f"{source.paths[0].stem}.npy")]

    def _picture_result(self, source: media.Source) -> Result:
        scene = self.reader.picture(source)
        extra: dict[str, Any] = {}
        for path in self.disparity_files(source):
            from stereolint.viewing.maps import write_disparity

            write_disparity(path, scene.match.disparity[0])
            extra["disparity_file"] = str(path)
        rating = self.rate(scene)
        if self.reader.report:
            from stereolint.report.depth import illustrate_comfort

            extra["pictures"] = illustrate_comfort(self.reader.report, source.name, scene)
        return self._result(source, scene.pair, rating, extra)

    def _video_result(self, source: media.Source) -> Result:
        survey, first = self.survey(source)
        rating = survey.comfort()
        extra: dict[str, Any] = {"frame_count": survey.frames}
        if self.disparities:
            extra["summary"] = "No disparity is written for a video."
        if self.reader.report and survey.worst:
            from stereolint.report.depth import illustrate_comfort

            extra["pictures"] = illustrate_comfort(self.reader.report, source.name, survey.worst[1], rating)
        result = self._result(source, first, rating, extra)
        return replace(result, verdict="error", error=str(survey.error)) if survey.error else result

    def _result(self, source: media.Source, pair: "StereoPair", rating: "Comfort", extra: dict[str, Any]) -> Result:
        fields = {"comfort": rating.to_json(), "display": rating.display, "layout": pair.layout} | extra
        if rating.nearest_m is not None:
            fields["nearest_m"] = rating.nearest_m
        fields["assumed"] = list(pair.assumed)
        failed = self.min_score is not None and rating.score < self.min_score
        if failed:
            fields["summary"] = f"The score of {rating.score:.2f} is below --min-score {self.min_score:g}."
        return Result(source.name, "fault" if failed else "ok", rank(rating), extra=fields)


def rank(rating: "Comfort") -> float:
    """A result's own score, which runs from 0 to 1 and puts the worst first."""
    return (5 - rating.score) / 4

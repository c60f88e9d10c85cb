"""Scoring a whole input with any method: a picture or a video."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from stereolint.core.comfort import Comfort
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result
from stereolint.viewing.inputs.choice import ASK_FOR_DISPLAY
from stereolint.viewing.inputs.reader import Clip
from stereolint.viewing.reasons import explain
from stereolint.viewing.scene import Scene
from stereolint.viewing.video.survey import survey


@dataclass(frozen=True)
class Rating:
    """A score, and what it was measured on."""

    comfort: Comfort
    scene: Scene
    """In a video, the worst moment."""
    pair: StereoPair
    """In a video, the first frame."""
    frame_count: int | None = None
    error: InputError | None = None
    """Why a video could not be read to its end."""

    def result(self, source: str, min_score: float | None) -> Result:
        comfort = self.comfort
        failed = min_score is not None and comfort.score < min_score
        return Result(
            source,
            "error" if self.error else "fault" if failed else "ok",
            comfort.rank,
            error=str(self.error) if self.error else None,
            layout=self.pair.layout,
            assumed=list(self.pair.assumed),
            frame_count=self.frame_count,
            summary=f"The score of {comfort.score:.2f} is below --min-score {min_score:g}." if failed else None,
            comfort=comfort,
            display=comfort.display,
            nearest_m=comfort.nearest_m,
        )


def score_by_limits(scene: Scene) -> float:
    """The default method."""
    return scene.profile.score()


def rate(opened: Scene | Clip, method: str, score: Callable[[Scene], float]) -> Rating:
    """Every method gets the reasons of the default one, since only the limits can give reasons."""
    if isinstance(opened, Scene):
        comfort = explain(opened.profile, opened.too_near)
        if score is not score_by_limits:
            own_score = round(float(score(opened.scored)), 3)
            comfort = replace(comfort, score=own_score, method=method, default_score=comfort.score)
        return Rating(comfort, opened, opened.pair)
    if score is not score_by_limits:
        raise UsageError(f"--method {method} scores pictures, not video")
    if opened.display is None:
        raise UsageError(ASK_FOR_DISPLAY)
    found = survey(opened.video, opened.display)
    assert found.worst
    return Rating(found.comfort(), found.worst.scene, opened.first, found.frames, found.error)

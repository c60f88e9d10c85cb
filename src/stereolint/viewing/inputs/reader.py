"""All that `comfort` and `adjust` need to turn an input into a scene, in a form that can travel to a worker."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stereolint import media
from stereolint.core.displays import Display
from stereolint.core.errors import UsageError
from stereolint.viewing.inputs.choice import DisplayChoice

if TYPE_CHECKING:
    from stereolint.core.boxes import Box
    from stereolint.core.pair import StereoPair
    from stereolint.media.reading import PairLike, PictureLike
    from stereolint.viewing.inputs.maps import MapLike
    from stereolint.viewing.scene import Scene


class Clip(NamedTuple):
    """A video on a display."""

    video: "media.Video"
    first: "StereoPair"
    display: Display | None


@dataclass(frozen=True)
class SceneReader:
    choice: DisplayChoice
    layout: str = "auto"
    crop: "Box | None" = None
    model: Path | None = None
    saliency: "MapLike | None" = None
    disparity: "MapLike | None" = None
    report: Path | None = None

    def read(self, source: "PairLike", right: "PictureLike | None" = None) -> "Scene | Clip":
        files = media.as_source(source, right)
        return self.video(files) if files and files.is_video else self.picture(source, right)

    def picture(self, source: "PairLike", right: "PictureLike | None" = None) -> "Scene":
        """The scene of a picture. What was assumed of its display is added to `pair.assumed`."""
        pair, display = self._with_display(media.read_pair(source, right, layout=self.layout, crop=self.crop))
        from stereolint.viewing.inputs.maps import read_disparity, read_saliency
        from stereolint.viewing.scene import Scene

        return Scene(
            pair,
            display,
            saliency=None if self.saliency is None else read_saliency(self.saliency, pair.size),
            disparity=None if self.disparity is None else read_disparity(self.disparity, pair.size),
            model=self.model,
            wants_pictures=self.report is not None,
        )

    def video(self, source: "media.Source") -> Clip:
        if self.saliency is not None or self.disparity is not None:
            raise UsageError("--saliency and --disparity describe one picture, not a video")
        video = media.Video(source, self.layout, self.crop)
        return Clip(video, *self._with_display(next(iter(video)).pair))

    def _with_display(self, pair: "StereoPair") -> tuple["StereoPair", Display | None]:
        display, assumed = self.choice.resolve(pair)
        return replace(pair, assumed=pair.assumed + assumed), display

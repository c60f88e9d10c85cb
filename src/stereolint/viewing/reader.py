"""All that `comfort` and `adjust` need to turn an input into a scene, in a form that can travel to a worker."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stereolint import media
from stereolint.displays import Display
from stereolint.errors import UsageError
from stereolint.viewing.choice import DisplayChoice

if TYPE_CHECKING:
    from stereolint.media.reading import PairLike, PictureLike
    from stereolint.pair import Box, StereoPair
    from stereolint.viewing.maps import MapLike
    from stereolint.viewing.scene import Scene


@dataclass(frozen=True)
class SceneReader:
    choice: DisplayChoice
    layout: str = "auto"
    crop: "Box | None" = None
    model: Path | None = None
    saliency: "MapLike | None" = None
    disparity: "MapLike | None" = None
    report: Path | None = None

    def picture(self, source: "PairLike", right: "PictureLike | None" = None) -> "Scene":
        """The scene of a picture. What was assumed of its display is added to `pair.assumed`."""
        pair, display = self._with_display(media.read_pair(source, right, layout=self.layout, crop=self.crop))
        from stereolint.viewing.maps import read_disparity, read_saliency
        from stereolint.viewing.scene import Scene

        return Scene(
            pair,
            display,
            saliency=None if self.saliency is None else read_saliency(self.saliency, pair.size),
            disparity=None if self.disparity is None else read_disparity(self.disparity, pair.size),
            model=self.model,
            wants_pictures=self.report is not None,
        )

    def video(self, source: "media.Source") -> tuple["media.Video", "StereoPair", Display | None]:
        """A video, the pair of its first frame, and its display."""
        if self.saliency is not None or self.disparity is not None:
            raise UsageError("--saliency and --disparity describe one picture, not a video")
        video = media.Video(source, self.layout, self.crop)
        return video, *self._with_display(next(iter(video)).pair)

    def _with_display(self, pair: "StereoPair") -> tuple["StereoPair", Display | None]:
        display, assumed = self.choice.resolve(pair)
        return replace(pair, assumed=pair.assumed + assumed), display


def as_source(source: "PairLike", right: "PictureLike | None") -> "media.Source | None":
    """The files behind a public call's arguments, if files are all that they are."""
    if isinstance(source, str | os.PathLike) and isinstance(right, str | os.PathLike | None):
        return media.Source.of(source, *([] if right is None else [right]))
    return source if isinstance(source, media.Source) else None

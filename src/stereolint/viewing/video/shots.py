"""A video's frames as shots, and as scenes that share what need not be measured for each."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace

import cv2

from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.matching import Budget
from stereolint.geometry.motion import is_cut, thumbnail
from stereolint.media import Video
from stereolint.media.video.reading import Decoded
from stereolint.viewing.framing import Framing
from stereolint.viewing.headset.lens import Lens
from stereolint.viewing.scene import Scene

_FRAMING_EVERY_S = 0.5


def in_shots(video: Video, cuts: Container[int] | None = None) -> Iterator[tuple[Decoded, int]]:
    """Each frame with the number of its shot. `cuts` are the frames that begin one, if they are known."""
    shot, before = 0, None
    for frame in video.decoded():
        if cuts is None:
            now = cv2.cvtColor(thumbnail(frame.grey_eye()), cv2.COLOR_GRAY2RGB)
            shot += before is not None and is_cut(before, now)
            before = now
        else:
            shot += frame.index in cuts
        yield frame, shot


class SceneMaker:
    """Makes the scenes of successive frames. They share a framing for a while, which is quicker and steadier.

    They also share one lens: the one given or, with `seeks_lens`, the first that a frame shows.
    """

    def __init__(
        self, display: Display | None, budget: Budget, lens: Lens | None = None, *, seeks_lens: bool = False
    ) -> None:
        self._display, self._budget, self.lens, self._seeks_lens = display, budget, lens, seeks_lens
        self._framing: Framing | None = None
        self._period: tuple[int, int] | None = None

    def __call__(self, pair: StereoPair, time_s: float, shot: int) -> Scene:
        period = shot, int(time_s / _FRAMING_EVERY_S)
        scene = Scene(pair, self._display, budget=self._budget)
        if period != self._period:
            self._framing = None
            first = scene if self._seeks_lens and not self.lens else self._with_lens(scene)
            with suppress(InputError):  # whoever measures the scene meets the error again
                self.lens = first.lens
                self._framing, self._period = first.framing, period
        return replace(self._with_lens(scene), known_framing=self._framing)

    def _with_lens(self, scene: Scene) -> Scene:
        lens = self.lens
        return replace(scene, find_lens=lambda _: lens)

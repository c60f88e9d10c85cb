"""Labelled pairs and clips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stereolint.core.boxes import EYES, Eye
from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.synth.faults.views import FRAMES_A_SECOND
from stereolint.synth.rigs import Rig
from stereolint.synth.takes import Planted, Take, make_take

_MOST_SCENES = 50
"""How many scenes a seed is given, to find one that can show a category."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A pair and the truth about it. Maps come for the left eye and then the right, and describe the clean twin."""

    take: Take
    category: str | None = None
    eye: Eye | None = None
    planted: Planted | None = None

    @property
    def rig(self) -> Rig:
        return self.take.rig

    @cached_property
    def clean(self) -> StereoPair:
        """The same moment without the fault."""
        return self.take.finish(self.take.pictures)

    @cached_property
    def pair(self) -> StereoPair:
        if not self.planted:
            return self.clean
        return self.take.finish(self.take.with_fault(EYES.index(self.eye), self.planted))

    @cached_property
    def mask(self) -> np.ndarray:
        """The pixels of the faulty eye that the fault changed."""
        if not (self.planted and self.eye):
            return np.zeros(self.rig.size[::-1], bool)
        return self.rig.through_lens(self.eye, self.planted.mask.view(np.uint8), nearest=True) > 0

    def _on_panels(self, maps: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        left, right = (
            self.rig.through_lens(eye, pinhole.astype(np.float32), nearest=True)
            for eye, pinhole in zip(EYES, maps, strict=True)
        )
        return left, right

    @cached_property
    def depth_m(self) -> tuple[np.ndarray, np.ndarray]:
        """0 where the panel is masked."""
        return self._on_panels([view.geometry[0] for view in self.take.views])

    @cached_property
    def disparity(self) -> tuple[np.ndarray, np.ndarray]:
        """In pixels, x in the left eye minus x in the right, with the frustum offset in it."""
        (in_right, _), (in_left, _) = self.take.correspondence
        grid, to_panel = self.take.grid, self.rig.to_panel
        ends = ((grid, in_right), (in_left, grid))
        return self._on_panels([(to_panel("left", left) - to_panel("right", right)).real for left, right in ends])

    @cached_property
    def occlusion(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the other eye cannot see the same point."""
        left, right = self._on_panels([self.take.shared(side) for side in (0, 1)])
        return left == 0, right == 0


def render(
    seed: int,
    *,
    category: str | None = None,
    rig: Rig | None = None,
    size: tuple[int, int] | None = None,
    baseline_scale: float = 1.0,
    world: str | None = None,
    modern: bool = False,
) -> Sample:
    """A seeded scene, clean or with one fault of `category`.

    The rig is random unless one is given; `Rig()` is two plain cameras. `size` is an eye's width and height.
    `baseline_scale` moves the left camera and changes nothing else. If the seed's scene cannot show the
    category, the seed's next scene is taken. `modern` adds today's materials, passes, menus and comfort features.
    """
    rng = np.random.default_rng(seed)
    for _ in range(_MOST_SCENES):
        take = make_take(rng, rig=rig, size=size, baseline_scale=baseline_scale, world=world, modern=modern)
        if category is None:
            return Sample(take)
        side = int(rng.integers(2))
        if planted := take.plant(category, side, rng):
            return Sample(take, category, EYES[side], planted)
    raise UsageError(f"no scene of this kind can show {category}")


def render_clip(
    seed: int,
    frames: int,
    *,
    category: str | None = None,
    span: tuple[int, int] | None = None,
    rig: Rig | None = None,
    size: tuple[int, int] | None = None,
    baseline_scale: float = 1.0,
    world: str | None = None,
    modern: bool = False,
) -> Iterator[Sample]:
    """A moving scene at 30 frames a second. A fault lasts from the first to the last frame of `span`, or throughout.

    The fault is chosen to show in its first frame; each sample's mask says whether it still does.
    """
    first, last = span or (0, frames - 1)
    start = render(
        seed, category=category, rig=rig, size=size, baseline_scale=baseline_scale, world=world, modern=modern
    )
    for frame in range(frames):
        left, right = (replace(view, time_s=(frame - first) / FRAMES_A_SECOND) for view in start.take.views)
        take = Take((left, right))
        if start.planted and first <= frame <= last:
            planted = take.spoil(EYES.index(start.eye), start.planted.fault, anywhere=True)
            yield replace(start, take=take, planted=planted)
        else:
            yield Sample(take)

"""Labelled pairs and clips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import EYES, Eye
from stereolint.core.categories import CATEGORIES
from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.geometry.working_size import brightest
from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.registry import CAUSES, MODERN_CAUSES, Fault
from stereolint.synth.faults.views import FRAMES_A_SECOND
from stereolint.synth.rigs import Rig, random_rig
from stereolint.synth.scenery.worlds import make_scene

MIN_AREA = 0.0015
"""The smallest share of an eye that a fault changes."""
MIN_STROKE_AREA = 0.0004
"""The same for the words and rays of a modern scene, which are plain to see though their strokes cover little."""
VISIBLE_LEVELS = 14
"""A pixel has changed when a channel differs by more than this."""


class Planted(NamedTuple):
    """A fault that shows, with the pinhole picture that it gives and the pixels that it changed."""

    fault: Fault
    picture: np.ndarray
    mask: np.ndarray
    core: np.ndarray
    """The part of `mask` that is the faulty thing itself, and not its glow or its reflection."""


def _changed(picture: np.ndarray, clean: np.ndarray) -> np.ndarray:
    return brightest(cv2.absdiff(picture, clean)) > VISIBLE_LEVELS


@dataclass(frozen=True, eq=False)
class Take:
    """Both eyes' correct views of one moment. The pictures are drawn on first use, left eye first."""

    views: tuple[EyeView, EyeView]

    @property
    def rig(self) -> Rig:
        return self.views[0].rig

    @cached_property
    def _drawn(self) -> list[np.ndarray]:
        return [view.draw(shadows_of=self.views[0].now) for view in self.views]

    @cached_property
    def pictures(self) -> list[np.ndarray]:
        return [view.develop(drawn) for view, drawn in zip(self.views, self._drawn, strict=True)]

    @cached_property
    def correspondence(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [self.views[side].seen_from(self.views[1 - side]) for side in (0, 1)]

    def spoil(self, side: int, fault: Fault, *, anywhere: bool = False) -> Planted:
        """Draw one eye with a fault."""
        correct, clean, box = self.views[side], self._drawn[side], None if anywhere else fault.box
        faulty = fault.apply(correct)
        drawn = faulty.draw(shadows_of=self.views[0].now, box=box) if fault.redraws else clean
        if box:
            inside = np.s_[box[1] + 1 : box[1] + box[3] - 1, box[0] + 1 : box[0] + box[2] - 1]
            patch, drawn = drawn[inside], clean.copy()
            drawn[inside] = patch
        redrawn = _changed(drawn, clean)
        if np.array_equal(faulty.camera, correct.camera):
            picture = faulty.develop(drawn, buffers_of=correct, moved=redrawn)
        else:
            picture = faulty.develop(drawn)
        mask = redrawn if picture is drawn else _changed(picture, self.pictures[side])
        return Planted(fault, picture, mask, mask & redrawn if fault.redraws else mask)

    def plant(self, category: str, side: int, rng: Generator, *, tries: int = 6) -> Planted | None:
        """A fault of that category which changes enough of what both eyes see, if the scene allows one."""
        if category not in CATEGORIES:
            raise UsageError(f"unknown category {category!r}; choose from {', '.join(CATEGORIES)}")
        shared = ~self.correspondence[side][1] & self.unmasked[side]
        modern = self.views[side].scene.passes is not None
        causes = CAUSES[category] + MODERN_CAUSES[category] * modern
        for _ in range(tries):
            if not (fault := causes[rng.integers(len(causes))](self.views[side], rng)):
                continue
            planted = self.spoil(side, fault)
            least_area = MIN_STROKE_AREA if modern and fault.form in ("text", "line") else MIN_AREA
            if (planted.core & shared).mean() >= least_area:
                return planted
        return None

    @cached_property
    def unmasked(self) -> list[np.ndarray]:
        """The pinhole pixels that neither eye's mask hides."""
        width, height = self.rig.size
        shown = [self.rig.through_lens(eye, np.ones((height, width), np.uint8), nearest=True) for eye in EYES]
        if shown[0].all():
            return [panel > 0 for panel in shown]

        def shows(side: int, pinhole: np.ndarray) -> np.ndarray:
            at = self.rig.to_panel(EYES[side], pinhole)
            return cv2.remap(shown[side], np.float32(at.real), np.float32(at.imag), cv2.INTER_NEAREST) > 0

        return [shows(side, self.grid) & shows(1 - side, self.correspondence[side][0]) for side in (0, 1)]

    @cached_property
    def grid(self) -> np.ndarray:
        return (
            np.arange(self.rig.size[0], dtype=np.float32) + 1j * np.arange(self.rig.size[1], dtype=np.float32)[:, None]
        )

    def with_fault(self, side: int, planted: Planted) -> list[np.ndarray]:
        """Both pinhole pictures, with a fault that was planted in one."""
        other = self.spoil(1 - side, planted.fault).picture if planted.fault.both else self.pictures[1 - side]
        return [planted.picture, other][:: 1 - 2 * side]

    def finish(self, pictures: Sequence[np.ndarray]) -> StereoPair:
        """The pair that a screenshot of these pinhole pictures holds."""
        left, right = (
            self.rig.compress(self.rig.photograph(eye, picture)) for eye, picture in zip(EYES, pictures, strict=True)
        )
        return StereoPair(left, right)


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
            self.rig.through_lens(eye, m.astype(np.float32), nearest=True) for eye, m in zip(EYES, maps, strict=True)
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
        ends = [(self.take.grid, in_right), (in_left, self.take.grid)]
        return self._on_panels([(self.rig.to_panel("left", a) - self.rig.to_panel("right", b)).real for a, b in ends])

    @cached_property
    def occlusion(self) -> tuple[np.ndarray, np.ndarray]:
        """Where the other eye cannot see the same point."""
        left, right = self._on_panels(
            [~self.take.correspondence[side][1] & self.take.unmasked[side] for side in (0, 1)]
        )
        return left == 0, right == 0


def make_take(
    rng: Generator,
    *,
    rig: Rig | None = None,
    size: tuple[int, int] | None = None,
    baseline_scale: float = 1.0,
    world: str | None = None,
    modern: bool = False,
) -> Take:
    scene, drawn = make_scene(rng, world, modern=modern), random_rig(rng, modern=modern)
    rig = (rig or drawn).resized(size) if size else rig or drawn
    return Take((EyeView(scene, rig, "left", baseline_scale), EyeView(scene, rig, "right", baseline_scale)))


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
    for _ in range(50):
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
            yield replace(
                start, take=take, planted=take.spoil(EYES.index(start.eye), start.planted.fault, anywhere=True)
            )
        else:
            yield Sample(take)

"""One moment of a scene as both eyes see it, and planting a fault in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import EYES
from stereolint.core.categories import CATEGORIES
from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.geometry.working_size import brightest
from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.registry import CAUSES, MODERN_CAUSES, Fault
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
        """For each eye, what `EyeView.seen_from` gives."""
        return [self.views[side].seen_from(self.views[1 - side]) for side in (0, 1)]

    def shared(self, side: int) -> np.ndarray:
        """The pinhole pixels of one eye that show what the other sees too."""
        _, hidden = self.correspondence[side]
        return ~hidden & self.unmasked[side]

    def spoil(self, side: int, fault: Fault, *, anywhere: bool = False) -> Planted:
        """Draw one eye with a fault. Only the fault's box is drawn anew, unless it may have moved `anywhere`."""
        correct, clean = self.views[side], self._drawn[side]
        box = None if anywhere else fault.box
        faulty = fault.apply(correct)
        drawn = faulty.draw(shadows_of=self.views[0].now, box=box) if fault.redraws else clean
        if box:
            x, y, width, height = box
            inside = np.s_[y + 1 : y + height - 1, x + 1 : x + width - 1]  # Its rim mixes with what was not drawn.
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
        shared = self.shared(side)
        modern = self.views[side].scene.passes is not None
        causes = CAUSES[category] + (MODERN_CAUSES[category] if modern else [])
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
        """Each pixel's own place, as x + iy."""
        columns, rows = (np.arange(length, dtype=np.float32) for length in self.rig.size)
        return columns + 1j * rows[:, None]

    def with_fault(self, side: int, planted: Planted) -> list[np.ndarray]:
        """Both pinhole pictures, with a fault that was planted in one."""
        other = self.spoil(1 - side, planted.fault).picture if planted.fault.both else self.pictures[1 - side]
        return [other, planted.picture] if side else [planted.picture, other]

    def finish(self, pictures: Sequence[np.ndarray]) -> StereoPair:
        """The pair that a screenshot of these pinhole pictures holds."""
        left, right = (
            self.rig.compress(self.rig.photograph(eye, picture)) for eye, picture in zip(EYES, pictures, strict=True)
        )
        return StereoPair(left, right)


def make_take(
    rng: Generator,
    *,
    rig: Rig | None = None,
    size: tuple[int, int] | None = None,
    baseline_scale: float = 1.0,
    world: str | None = None,
    modern: bool = False,
) -> Take:
    scene = make_scene(rng, world, modern=modern)
    random = random_rig(rng, modern=modern)  # drawn in any case, so that a seed's fault does not depend on `rig`
    rig = rig or random
    if size:
        rig = rig.resized(size)
    return Take((EyeView(scene, rig, "left", baseline_scale), EyeView(scene, rig, "right", baseline_scale)))

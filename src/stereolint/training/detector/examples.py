"""The detector's training examples: rendered pairs, put through the same geometry and features as a user's."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import EYES
from stereolint.detect.features import features
from stereolint.detect.thresholds import FORMS, LOCAL_CATEGORIES, VIEW_CATEGORIES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import CELLS, SIZE, brightest, resize
from stereolint.synth.takes import Planted, Take, make_take
from stereolint.training.detector.flaws import screenshot

MOST_FAULTS = 4
MODERN_SHARE = 0.75
DISTANT_SHARE = 0.04
BARE_SHARE = 0.15
"""The share of scenes that are made a few things in a void, beyond `synth`'s own. Many samples and menus are so."""
CLEAN_SHARE, VIEW_FAULT_SHARE = 0.35, 0.2
"""The shares of the near scenes that also give their clean pair, and a view fault."""
UNSURE = 255
"""In `faults`, a place that is neither clean nor plainly faulty. 0 is clean, and a fault is its number from 1."""
LABEL_SIZE = (CELLS[0] // 2, CELLS[1] // 2)
_LEAST_COVER = 18
"""A fault owns the cells that it covers by more than this, of 255. A ray one pixel wide just does."""
_LEAST_TOUCH = 8
"""A cell that a fault covers less than that, but by more than this, is unsure."""
_FAINT_LEVELS = 3
"""A pixel is unsure if a fault changed its surroundings by more than this."""
_MOST_OVERLAP = 0.05
"""A fault is left out if this share of it lies on those that are planted already."""
_LEAST_VIEW_AREA = 0.04
"""The share of an eye that a view fault must change."""
_ODDS = {
    "object_omission": 4.2,
    "unilateral_object": 1.5,
    "partial_object": 2,
    "particle_effect": 2.8,
    "object_position": 3.2,
    "object_warping": 2.4,
    "lighting_shadow": 4.5,
    "shader_absence": 1.2,
    "material_texture": 2.4,
    "level_of_detail": 1.8,
    "swapped_eyes": 4,
    "warped_view": 2,
    "temporal_lag": 1.5,
    "post_processing": 2.5,
}
"""How often each category is drawn, against the other local ones or the other view ones."""

Example = dict[str, np.ndarray]


def examples(seed: int, scene: int) -> Iterator[Example]:
    """One scene's examples: two pairs with several local faults each, and at times the clean pair or a view fault."""
    rng = np.random.default_rng([seed, scene, 1])
    is_distant = rng.random() < DISTANT_SHARE
    world = "distant" if is_distant else "demo" if rng.random() < BARE_SHARE else None
    take = make_take(rng, world=world, modern=rng.random() < MODERN_SHARE)
    if is_distant or rng.random() < CLEAN_SHARE:
        yield _example(Geometry(screenshot(take, take.pictures, rng)))
    if is_distant:
        return
    if rng.random() < VIEW_FAULT_SHARE:
        yield from _view_fault(take, rng)
    for _ in range(2):
        yield from _local_faults(take, rng)


def _chances(categories: Sequence[str]) -> np.ndarray:
    odds = np.array([_ODDS[category] for category in categories])
    return odds / odds.sum()


def _example(geometry: Geometry, *, view: str | None = None) -> Example:
    planes, columns = features(geometry)
    return {
        "planes": planes,
        "columns": columns,
        "faults": np.full((2, *LABEL_SIZE[::-1]), UNSURE if view else 0, np.uint8),
        "categories": np.zeros(MOST_FAULTS, np.int64),
        "holders": np.zeros(MOST_FAULTS, np.int64),
        "forms": np.zeros(MOST_FAULTS, np.int64),
        "view": np.array([category == view for category in VIEW_CATEGORIES], np.float32),
    }


def _view_fault(take: Take, rng: Generator) -> Iterator[Example]:
    category, side = str(rng.choice(VIEW_CATEGORIES, p=_chances(VIEW_CATEGORIES))), int(rng.integers(2))
    for _ in range(4):
        if not (planted := take.plant(category, side, rng, tries=2)) or planted.mask.mean() < _LEAST_VIEW_AREA:
            return
        # The alignment measures a change of height. Only a change of width alone is left to the network.
        if category != "warped_view" or planted.fault.apply(take.views[side]).reprojected[1, 1] == 1:
            yield _example(Geometry(screenshot(take, take.with_fault(side, planted), rng)), view=category)
            return


def _local_faults(take: Take, rng: Generator) -> Iterator[Example]:
    pictures = [picture.copy() for picture in take.pictures]
    labels = np.zeros((2, *pictures[0].shape[:2]), np.uint8)
    categories: list[int] = []
    holders: list[int] = []
    forms: list[int] = []
    for index in rng.choice(len(LOCAL_CATEGORIES), rng.integers(3, MOST_FAULTS + 1), p=_chances(LOCAL_CATEGORIES)):
        side = int(rng.integers(2))
        if not (planted := take.plant(LOCAL_CATEGORIES[index], side, rng, tries=3)):
            continue
        change = brightest(cv2.absdiff(planted.picture, take.pictures[side]))
        marks = _marks(take, side, planted, change, len(categories) + 1)
        if ((marks > 0) & (labels > 0)).sum() < _MOST_OVERLAP * (marks > 0).sum():
            cv2.copyTo(planted.picture, change, pictures[side])
            np.copyto(labels, marks, where=(marks > 0) & ((labels == 0) | (labels == UNSURE)))
            categories.append(index)
            holders.append(side if planted.fault.adds else 1 - side)
            forms.append(FORMS.index(planted.fault.form))
    if not categories:
        return
    geometry = Geometry(screenshot(take, pictures, rng))
    example = _example(geometry)
    for name, values in (("categories", categories), ("holders", holders), ("forms", forms)):
        example[name][: len(values)] = values
    example["faults"] = np.array([_on_grid(take, geometry, labels[side], side) for side in (0, 1)])
    yield example


def _marks(take: Take, side: int, planted: Planted, change: np.ndarray, number: int) -> np.ndarray:
    """A fault's label in both pinhole eyes: where it changed its own, and where the other sees the same place."""
    own = np.where(cv2.blur(change, (3, 3)) > _FAINT_LEVELS, np.uint8(UNSURE), np.uint8(0))
    at, _ = take.correspondence[side]
    in_sight = (at.real >= 0) & (at.real < own.shape[1]) & take.unmasked[side]
    own[planted.core & in_sight] = number
    at, hidden = take.correspondence[1 - side]
    other = cv2.remap(own, np.float32(at.real), np.float32(at.imag), cv2.INTER_NEAREST)
    other[hidden & (other > 0)] = UNSURE
    return np.array([other, own] if side else [own, other])


def _on_grid(take: Take, geometry: Geometry, label: np.ndarray, side: int) -> np.ndarray:
    """A pinhole label on the network's grid."""
    shown = take.rig.through_lens(EYES[side], label, nearest=True)
    straight = geometry.alignment.rectify(cv2.resize(shown, SIZE, interpolation=cv2.INTER_NEAREST), side, nearest=True)
    touched = resize(cv2.compare(straight, 0, cv2.CMP_GT), LABEL_SIZE) > _LEAST_TOUCH
    grid = touched * np.uint8(UNSURE)
    for number in range(1, MOST_FAULTS + 1):
        grid[resize(cv2.compare(straight, number, cv2.CMP_EQ), LABEL_SIZE) > _LEAST_COVER] = number
    return grid[:, ::-1] if side else grid

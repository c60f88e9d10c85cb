"""The detector's training examples: rendered pairs, put through the same geometry and features as a user's."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import EYES
from stereolint.detect.features import features
from stereolint.detect.thresholds import FORMS, LOCAL_CATEGORIES, VIEW_CATEGORIES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import CELLS, SIZE, brightest, resize
from stereolint.synth.samples import Planted, Take, make_take
from stereolint.training.detector.flaws import screenshot

MOST_FAULTS = 4
MODERN_SHARE = 0.75
BARE_SHARE = 0.15
"""How many more scenes are a few things in a void than `synth` makes, since so many samples and menus are."""
UNSURE = 255
"""In `faults`, a place that is neither clean nor plainly faulty. 0 is clean, and a fault is its number from 1."""
LABEL_SIZE = (CELLS[0] // 2, CELLS[1] // 2)
_LEAST_COVER = 18
"""A fault owns the cells that it covers by more than this, of 255. A ray one pixel wide just does."""
_LOCAL_ODDS = np.array([4.2, 1.5, 2, 2.8, 3.2, 2.4, 4.5, 1.2, 2.4, 1.8])
_VIEW_ODDS = np.array([4, 2, 1.5, 2.5])

Example = dict[str, np.ndarray]


def examples(seed: int, scene: int) -> Iterator[Example]:
    """One scene's examples: the clean pair, pairs with several local faults each, and at times a view fault."""
    rng = np.random.default_rng([seed, scene, 1])
    distant = rng.random() < 0.04
    world = "distant" if distant else "demo" if rng.random() < BARE_SHARE else None
    take = make_take(rng, world=world, modern=rng.random() < MODERN_SHARE)
    if distant or rng.random() < 0.35:
        yield _example(Geometry(screenshot(take, take.pictures, rng)))
    if rng.random() < 0.2 and not distant:
        yield from _view_fault(take, rng)
    for _ in range(0 if distant else 2):
        yield from _local_faults(take, rng)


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
    category, side = str(rng.choice(VIEW_CATEGORIES, p=_VIEW_ODDS / _VIEW_ODDS.sum())), int(rng.integers(2))
    for _ in range(4):
        if not (planted := take.plant(category, side, rng, tries=2)) or planted.mask.mean() < 0.04:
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
    for index in rng.choice(len(LOCAL_CATEGORIES), rng.integers(3, MOST_FAULTS + 1), p=_LOCAL_ODDS / _LOCAL_ODDS.sum()):
        side = int(rng.integers(2))
        if not (planted := take.plant(LOCAL_CATEGORIES[index], side, rng, tries=3)):
            continue
        change = brightest(cv2.absdiff(planted.picture, take.pictures[side]))
        marks = _marks(take, side, planted, change, len(categories) + 1)
        if ((marks > 0) & (labels > 0)).sum() < 0.05 * (marks > 0).sum():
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
    own = np.where(cv2.blur(change, (3, 3)) > 3, np.uint8(UNSURE), np.uint8(0))
    at, _ = take.correspondence[side]
    in_sight = (at.real >= 0) & (at.real < own.shape[1]) & take.unmasked[side]
    own[planted.core & in_sight] = number
    at, hidden = take.correspondence[1 - side]
    other = cv2.remap(own, np.float32(at.real), np.float32(at.imag), cv2.INTER_NEAREST)
    other[hidden & (other > 0)] = UNSURE
    return np.array([own, other][:: 1 - 2 * side])


def _on_grid(take: Take, geometry: Geometry, label: np.ndarray, side: int) -> np.ndarray:
    """A pinhole label on the network's grid."""
    shown = take.rig.through_lens(EYES[side], label, nearest=True)
    straight = geometry.alignment.rectify(cv2.resize(shown, SIZE, interpolation=cv2.INTER_NEAREST), side, nearest=True)
    touched = resize(cv2.compare(straight, 0, cv2.CMP_GT), LABEL_SIZE) > 8
    grid = touched * np.uint8(UNSURE)
    for number in range(1, MOST_FAULTS + 1):
        grid[resize(cv2.compare(straight, number, cv2.CMP_EQ), LABEL_SIZE) > _LEAST_COVER] = number
    return grid[:, ::-1] if side else grid

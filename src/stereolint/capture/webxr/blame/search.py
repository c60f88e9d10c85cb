"""Finding a culprit by experiment: the frame is drawn again without some things, until the eyes agree."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from stereolint.capture.driving import Cameras, Drawn
from stereolint.capture.webxr.blame.differences import difference
from stereolint.capture.webxr.blame.draws import Draw, Thing, things_of
from stereolint.core.boxes import EYES, Eye
from stereolint.core.result import Culprit
from stereolint.detect.twin.pixels.comparing import AREA_LEVELS, gap
from stereolint.detect.twin.pixels.homographies import pulled
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch, grown

MOST_FRAMES = 32
"""For all the places of one pair. The largest come first, and the rest may go without a name."""
MOST_KNOWN = 12
"""So many earlier culprits are tried before the search, at one frame each."""
CURED = 0.3
"""The eyes agree at a place when at most this share of its differing pixels is left."""
LEAKS = 0.25
"""One eye leaks into a place of the other if more than this share of it changes when the first is left empty."""
ABSENT = 0.1
"""A thing is absent from an eye if it changes less than this share of what it changes in the other, near the place."""
NEARBY = 0.15
"""What is near a place, as a share of an eye's width."""


class Tracer(Protocol):
    def __call__(self, *, hidden: list[str], inspected: str | None, listed: bool) -> tuple[Drawn, list[dict[str, Any]]]:
        """The frame without the `hidden` things and draws. With it come the draws of one thing, or all if `listed`."""


class _OutOfFramesError(Exception):
    pass


class Inquiry:
    """The search in one frame, whose eyes see from one point. Each experiment serves all of its places."""

    def __init__(self, trace: Tracer, cameras: Cameras, places: Patch, known: list[str]) -> None:
        """`places` takes in all that will be asked about.

        `known` holds the keys of earlier culprits, which are tried first. New ones are added to it.
        """
        self._trace, self._known = trace, known
        drawn, described = trace(hidden=[], inspected=None, listed=True)
        size = drawn.left.shape[1], drawn.left.shape[0]
        to_right = cameras[1].matrix(size) @ np.linalg.inv(cameras[0].matrix(size))
        self._whole = Overlay((drawn.left, drawn.right), to_right, within=places)
        self._frames: dict[frozenset[str], Overlay] = {frozenset(): self._whole}
        self._inspected: dict[str, Draw] = {}
        things = things_of(described)
        self._passes = [thing for thing in things if thing.kind == "pass"]
        # A shadow's caster comes before what it falls on. Names settle the rest, so that every view blames alike.
        self._objects = sorted(
            (thing for thing in things if thing.kind != "pass"),
            key=lambda thing: (not thing.only_for, thing.direct_draws == thing.draws, thing.name),
        )
        self._has_leak = False

    def culprit_at(self, left_mask: np.ndarray) -> Culprit | None:
        with suppress(_OutOfFramesError):
            if (place := left_mask & self._whole.differs).any():
                return self._cause(place)
        return None

    def _cause(self, place: np.ndarray) -> Culprit | None:
        def cures(keys: Iterable[str]) -> bool:
            return _share(self._without(keys).differs, place) <= CURED

        by_key = {thing.key: thing for thing in self._objects}
        thing = next((by_key[key] for key in self._known if key in by_key and cures([key])), None)
        if thing and (culprit := self._by_its_draws(thing, cures)):
            return culprit
        if not self._leaks_into(place):
            thing = thing or self._first(self._objects, cures)
            if thing and thing.key not in self._known:
                self._known[:] = [thing.key, *self._known][:MOST_KNOWN]
            if thing and (culprit := self._by_its_draws(thing, cures)):
                return culprit
            if thing and not self._has_leak:
                return self._by_its_pixels(thing, place)
        if not (effect := self._first(self._passes, cures)):
            return None
        if self._has_leak:
            return _culprit(effect, "carries a part of one eye's picture into the other")
        return _culprit(effect, "makes this difference or is handed it; no object causes it")

    def _first(self, things: list[Thing], holds: Callable[[Iterable[str]], bool]) -> Thing | None:
        """The thing with which `holds` turns true, as the things are hidden one after another."""

        def holds_without(count: int) -> bool:
            return holds([thing.key for thing in things[:count]])

        # Things that are drawn for one eye only come first. As the likeliest, they are searched by themselves.
        low, high = 1, sum(bool(thing.only_for) for thing in things if thing.kind != "pass")
        if not (high and holds_without(high)):
            low, high = high + 1, len(things)
            if low > high or not holds_without(high):
                return None
        return things[bisect_left(range(high), True, low, key=holds_without) - 1]

    def _leaks_into(self, place: np.ndarray) -> bool:
        """Whether what one eye shows at a place depends on what is drawn for the other. Only a pass can do that."""
        for index, eye in enumerate(EYES if self._passes else ()):
            emptied = self._without(draw.key for thing in self._objects for draw in thing.draws if draw.eyes == {eye})
            if _share(self._changes(self._whole, emptied)[1 - index], place) > LEAKS:
                self._has_leak = True
                return True
        return False

    def _by_its_draws(self, thing: Thing, cures: Callable[[Iterable[str]], bool]) -> Culprit | None:
        """The culprit, if the calls that draw it differ between the eyes."""
        if not thing.direct_draws:
            return None
        if eye := thing.only_for:
            if cures([thing.key]):
                return _culprit(thing, f"is drawn only for the {eye} eye", eye)
            return _culprit(thing, f"is drawn only for the {eye} eye, and something else in its place for the other")
        self._without([thing.key])  # The frame without one thing also inspects its draws.
        left, right = (self._inspected_draws(thing, eye) for eye in EYES)
        if len(left) != len(right):
            return None
        how = next(filter(None, map(difference, left, right)), None)
        return _culprit(thing, how) if how else None

    def _inspected_draws(self, thing: Thing, eye: Eye) -> list[Draw]:
        """A thing's direct draws for one eye, with their uniforms and state."""
        own = (draw for draw in thing.direct_draws if draw.eyes == {eye} and draw.key in self._inspected)
        return [replace(draw, settings=self._inspected[draw.key].settings) for draw in own]

    def _by_its_pixels(self, thing: Thing, place: np.ndarray) -> Culprit:
        """The culprit, by what it does to each eye. One draw may serve both, and leave the rest to its shader."""
        shown_by = {key for draw in thing.draws for key in draw.shown_by}
        indirect = [draw.key for each in self._objects for draw in each.draws if draw.shown_by & shown_by]
        if indirect and _share(self._without(indirect).differs, place) <= CURED:
            # A picture that one thing alone shows, as a mirror or water does, is that thing's doing.
            showers = [each for each in self._objects if each.key in shown_by]
            if len(showers) == 1:
                return _culprit(showers[0], "shows another picture of the scene in each eye")
            return _culprit(thing, "casts a shadow or a reflection that differs between the eyes")
        nearby = grown(place, NEARBY) & self._whole.shared
        areas_px = [np.count_nonzero(each & nearby) for each in self._changes(self._whole, self._without([thing.key]))]
        if min(areas_px) < ABSENT * max(areas_px):
            eye = EYES[int(np.argmax(areas_px))]
            return _culprit(thing, f"shows only in the {eye} eye", eye)
        return _culprit(thing, "comes out differently in the two eyes; see its shader and what that reads")

    def _without(self, keys: Iterable[str]) -> Overlay:
        hidden = frozenset(keys)
        if hidden not in self._frames:
            if len(self._frames) >= MOST_FRAMES:
                raise _OutOfFramesError
            alone = next(iter(hidden)) if len(hidden) == 1 else None
            drawn, described = self._trace(hidden=sorted(hidden), inspected=alone, listed=False)
            self._inspected |= {each["key"]: Draw(**each) for each in described}
            self._frames[hidden] = replace(self._whole, eyes=(drawn.left, drawn.right))
        return self._frames[hidden]

    def _changes(self, before: Overlay, after: Overlay) -> Sequence[np.ndarray]:
        """Where each eye has changed, in the left eye's pixels."""
        left, right = (gap(*pictures) > AREA_LEVELS for pictures in zip(before.eyes, after.eyes, strict=True))
        return left, pulled(right, before.to_right)


def _share(region: np.ndarray, place: np.ndarray) -> float:
    return np.count_nonzero(region & place) / np.count_nonzero(place)


def _culprit(thing: Thing, how: str, only_in: Eye | None = None) -> Culprit:
    return Culprit(thing.name, thing.kind, f"`{thing.name}` {how}", only_in)

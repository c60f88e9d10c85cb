"""What a source captures."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from stereolint import media
from stereolint.core.captured import Trouble
from stereolint.core.displays import Headset
from stereolint.core.pair import Placement, StereoPair
from stereolint.core.result import Result
from stereolint.media.formats.capture_record import captured_from
from stereolint.media.formats.capture_twin import Behind, FreshPair


@dataclass(frozen=True)
class Shot:
    """One picture that holds both eyes."""

    rgb: np.ndarray
    headset: Headset | None = None
    layout: str = "sbs"
    fills: bool = True
    """Whether the two eyes are all there is, with no window or border around them."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Stored in the picture."""
    behind: Behind | None = None
    """From a driven app: stored beside the picture."""
    links: dict[str, Any] = field(default_factory=dict)
    """The fields of `Captured` that name another picture."""
    trail: Sequence[dict[str, Any]] = ()
    """Lines to add to the trail beside the pictures."""

    def with_about(self, **fields: Any) -> "Shot":
        behind = self.behind or Behind()
        return replace(self, behind=replace(behind, about=replace(behind.about, **fields)))

    def spoilt(self, why: str) -> "Shot":
        """The shot, marked so that judging it gives an error, now and later."""
        earlier = self.behind.about.troubles if self.behind else []
        return self.with_about(troubles=[*earlier, Trouble(why, spoils_run=True)])

    def as_saved(self, path: Path) -> Path | StereoPair:
        """What to judge. A driven app's eyes need not be looked for, so they need not be read back either."""
        if self.behind is None:
            return path
        left, right = np.hsplit(self.rgb, 2)
        return FreshPair(
            left,
            right,
            source=media.Source.of(path).name,
            layout=self.layout,
            placements=(Placement(), Placement(x=left.shape[1])),
            display=self.headset,
            notes=json.loads(json.dumps(self.notes)),
            behind=self.behind,
        )

    def describe(self, result: Result) -> Result:
        """Its result, with what only the run knows. Even one that could not be judged says where it was taken."""
        captured = result.captured or captured_from(self.notes, result.source)
        return replace(result, captured=captured and replace(captured, **self.links))


Shots = Generator[Shot, Result | None, None]
"""A source. It is sent each shot's result, if shots are being judged, and is closed once enough are taken."""

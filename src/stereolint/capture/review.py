"""How much a run saw, and whether that is enough for its pass to mean something."""

from collections.abc import Sequence

import cv2
import numpy as np

from stereolint.capture.sight import Sight
from stereolint.capture.steps import Step
from stereolint.core.text import counted
from stereolint.detect.twin.pixels.homographies import reduced

NEXT_TO_NOTHING = 0.01
"""A run is an error if no view has detail in this share of it."""
LITTLE = 0.2
"""Below this share in every view, the app may be showing only a notice."""
PANEL_VIEWS = 0.7
"""Of the views that show all of what there is, the share that must be one panel. Some also show a controller."""
SAME_VIEW_LEVELS, FEWEST_SAME_VIEWS = 0.2, 3
"""The picture never changes if all views, and at least so many, are within this much of the first on average."""
_THUMBNAIL_PX = 32


class Review:
    def __init__(self) -> None:
        self._shares: list[float] = []
        self._panels: list[bool] = []
        self._blanks = 0
        self._first_view: np.ndarray | None = None
        self._same_views = 0
        self._places_m: list[Sequence[float]] = []

    def add(self, step: Step, sight: Sight) -> None:
        if sight.is_blank:
            self._blanks += 1
            return
        self._shares.append(sight.share)
        self._places_m.append(step.head.position_m)
        if sight.share < LITTLE and (is_panel := sight.is_one_panel()) is not None:
            self._panels.append(is_panel)
        view = reduced(sight.drawn.left, _THUMBNAIL_PX / sight.drawn.left.shape[1])
        self._first_view = view if self._first_view is None else self._first_view
        self._same_views += cv2.absdiff(view, self._first_view).mean() < SAME_VIEW_LEVELS

    def summary(self) -> str:
        across_m, _, along_m = np.ptp(self._places_m, axis=0)
        blank = f", and {self._blanks} more that showed nothing" if self._blanks else ""
        return (
            f"The agent took {counted(len(self._shares), 'view')} across {across_m:.1f} by {along_m:.1f} m, "
            f"with detail in {np.mean(self._shares):.0%} of each on average{blank}."
        )

    def too_little(self) -> str | None:
        """Why the run is an error, if it saw too little."""
        most = max(self._shares)
        if most < NEXT_TO_NOTHING:
            seen = "next to nothing"
        elif self._same_views == len(self._shares) >= FEWEST_SAME_VIEWS and not self._blanks:
            seen = "the same picture wherever it looked"
        elif most < LITTLE and self._panels and np.mean(self._panels) >= PANEL_VIEWS:
            seen = "only one flat panel, such as an error card or a menu"
        else:
            return None
        return f"the agent saw {seen} (if that is all that there is to test, add --sparse)"

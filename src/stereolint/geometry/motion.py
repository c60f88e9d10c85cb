"""What happened in one eye between two frames: how it moved, what changed otherwise, and whether it was a cut."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.geometry.threads import once
from stereolint.geometry.working_size import brightest, detail, grey, resize

SIZE = (256, 288)
GRID = (64, 72)
"""The size of the maps that are kept."""
SAME_SHOT = 0.5
"""How well a frame's detail must correlate with that of the frame before, moved onto it."""
_PIXELS = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE)))


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return resize(rgb, SIZE)


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails belong to different shots. A fade is no cut."""
    # Most frames resemble the last one as they stand, and then its motion need not be followed.
    return _are_unlike(before, after) and Motion(before, after).is_cut


def _are_unlike(expected: np.ndarray, actual: np.ndarray) -> bool:
    """Whether two thumbnails differ in their detail."""
    smalls = (resize(grey(picture), GRID).astype(np.float32) for picture in (expected, actual))
    details = [small - cv2.blur(small, (7, 7)) for small in smalls]
    spreads = [cv2.meanStdDev(each)[1].item() for each in details]
    if min(spreads) < 1:  # to or from a blank screen
        return max(spreads) > 4
    first, second = (np.tanh(each / spread).ravel() for each, spread in zip(details, spreads, strict=True))
    return bool(np.corrcoef(first, second)[0, 1] < SAME_SHOT)


def _detail(picture: np.ndarray) -> np.ndarray:
    fine = cv2.convertScaleAbs(detail(grey(picture), 3), alpha=4)
    return cv2.blur(resize(fine, GRID), (3, 3))


@dataclass(frozen=True, eq=False)
class Motion:
    """From one thumbnail to the next."""

    before: np.ndarray
    after: np.ndarray

    @once
    def _greys(self) -> tuple[np.ndarray, np.ndarray]:
        """With the darker one brightened to match, so that motion can be followed through a fade."""
        greys = grey(self.before), grey(self.after)
        means = [cv2.mean(picture)[0] + 0.1 for picture in greys]
        before, after = (cv2.convertScaleAbs(g, alpha=max(means) / mean) for g, mean in zip(greys, means, strict=True))
        return before, after

    @once
    def flow(self) -> np.ndarray:
        """For each pixel of `after`, the way back to where it was."""
        before, after = self._greys
        return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST).calc(after, before, None)

    @once
    def _expected(self) -> np.ndarray:
        return cv2.remap(self.before, _PIXELS + self.flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    @once
    def changes(self) -> np.ndarray:
        """Maps of how many levels the picture changed by: as it is, and after following its motion.

        Two more show what shimmering detail would drown: the change of colour, and of the amount of detail.
        """
        plain = [resize(grey(cv2.absdiff(self.after, other)), GRID) for other in (self.before, self._expected)]
        colours = (cv2.GaussianBlur(resize(picture, GRID), (3, 3), 0) for picture in (self.after, self._expected))
        places = _PIXELS[: GRID[1], : GRID[0]] + resize(self.flow, GRID) * (GRID[0] / SIZE[0])
        moved = cv2.remap(_detail(self.before), places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.stack([*plain, brightest(cv2.absdiff(*colours)), cv2.absdiff(_detail(self.after), moved) // 2])

    @once
    def drift_px(self) -> complex:
        """The mean of the flow, as x + iy."""
        return complex(*self.flow[8:-8:8, 8:-8:8].mean((0, 1)))

    @once
    def is_moving(self) -> bool:
        """Whether more than a small part of the view changed."""
        return bool((self.changes[0] > 0).mean() > 0.2 and self.changes[0].mean() > 0.6)

    @once
    def is_cut(self) -> bool:
        return _are_unlike(self._expected, self.after)

    def velocities(self, points: np.ndarray) -> np.ndarray:
        """How far points of `after` have moved, to a fraction of a pixel."""
        columns, rows = np.clip(points, 0, np.subtract(SIZE, 1)).astype(int).T
        before, after = self._greys
        start, guess = np.float32(points), np.float32(points + self.flow[rows, columns])
        options = {"winSize": (9, 9), "maxLevel": 1, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
        return start - cv2.calcOpticalFlowPyrLK(after, before, start, guess, **options)[0]

"""One eye's view of a scene: everything that a fault can change, and how to draw it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stereolint.core.boxes import Box, Eye
from stereolint.synth.opengl.renderer import renderer
from stereolint.synth.rigs import Rig
from stereolint.synth.scenery.scene import Scenery
from stereolint.synth.screen_space import Screen


@dataclass(frozen=True, eq=False)
class EyeView:
    scene: Scenery
    rig: Rig
    eye: Eye
    baseline_scale: float = 1.0
    time_s: float = 0.0

    # Only faults set the rest.
    moved: np.ndarray = field(default_factory=lambda: np.eye(4))
    """An error in the camera's pose, in the eye's own frame."""
    reprojected: np.ndarray = field(default_factory=lambda: np.eye(4))
    """An error in the projection, in clip space."""
    afterwards: Callable[[np.ndarray], np.ndarray] | None = None
    """A pass over the finished picture."""

    @property
    def other_eye(self) -> Eye:
        return "right" if self.eye == "left" else "left"

    @cached_property
    def now(self) -> Scenery:
        return self.scene.after(self.time_s) if self.time_s else self.scene

    @cached_property
    def place(self) -> np.ndarray:
        """From the eye to the world."""
        return self.now.head @ self.rig.eye_place(self.eye, self.baseline_scale) @ self.moved

    @cached_property
    def camera(self) -> np.ndarray:
        """From the world to clip space."""
        return self.reprojected @ self.rig.projection(self.eye) @ np.linalg.inv(self.place)

    def draw(self, *, shadows_of: Scenery | None = None, box: Box | None = None) -> np.ndarray:
        """The pinhole picture, before any pass over it."""
        return renderer().colour(
            self.now,
            self.camera,
            self.place[:3, 3],
            self.rig.size,
            supersample=self.rig.supersample,
            shadows_of=shadows_of,
            box=box,
        )

    def develop(
        self, drawn: np.ndarray, *, buffers_of: "EyeView | None" = None, moved: np.ndarray | None = None
    ) -> np.ndarray:
        """A drawn picture after its passes. They may borrow the buffers of a view that differs only where `moved`."""
        passes = self.scene.passes
        picture = (buffers_of or self).screen.develop(drawn, passes, moved=moved) if passes else drawn
        return self.afterwards(picture) if self.afterwards else picture

    @cached_property
    def screen(self) -> Screen:
        surfaces = renderer().surfaces(self.now, self.camera, self.place[:3, 3], self.rig.size)
        return Screen(self.now, surfaces, self.place, self.rig.projection(self.eye))

    @cached_property
    def geometry(self) -> tuple[np.ndarray, np.ndarray]:
        """For each pinhole pixel, the depth in metres and the index of the thing there."""
        return self.screen.surfaces[..., 0].copy(), np.rint(self.screen.surfaces[..., 1]).astype(np.int32)

    def seen_from(self, other: "EyeView") -> tuple[np.ndarray, np.ndarray]:
        """Where each pinhole pixel lies in the other view, as x + iy, and whether the other cannot see it."""
        (width, height), depth = self.rig.size, self.geometry[0]
        y, x = np.indices(depth.shape, np.float32)
        unproject = np.linalg.inv(self.rig.projection(self.eye)[np.ix_([0, 1, 3], [0, 1, 2])])
        onto = (other.camera @ self.place)[[0, 1, 3]]  # Clip space's x, y and w, which is the depth.
        screen = np.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1, np.ones_like(x)]) * depth
        matrix, offset = (onto[:, :3] @ unproject).astype(np.float32), np.float32(onto[:, 3, None, None])
        u, v, far = np.tensordot(matrix, screen, 1) + offset
        x, y = (u / far + 1) * (width / 2) - 0.5, (v / far + 1) * (height / 2) - 0.5
        column, row = np.rint(x).astype(np.int32), np.rint(y).astype(np.int32)
        outside = (column < 0) | (column >= width) | (row < 0) | (row >= height)
        in_front = other.geometry[0][row.clip(0, height - 1), column.clip(0, width - 1)]
        # Hidden means behind something that is nearer by more than a pixel of disparity.
        baseline_m = np.linalg.norm(self.place[:3, 3] - other.place[:3, 3])
        step_px = (1 / in_front - 1 / far) * np.float32(baseline_m * self.rig.headset.focal * width)
        return x + 1j * y, outside | (step_px > 1)

"""What `comfort` and `adjust` say of an input. docs/comfort.md describes each field for users."""

from dataclasses import dataclass, field
from typing import Literal

from stereolint.core.boxes import Box, Eye
from stereolint.core.records import Record

EDGE_OF_COMFORT = 3.0
"""The score at the limit of a display's zone of comfort."""
TOLERANCE = 0.3
"""How near to a score another must come to count as the same, as in the VCA-RL paper."""


@dataclass(frozen=True)
class TimelinePoint:
    frame: int
    time_s: float
    score: float
    near_deg: float
    far_deg: float
    baseline_scale: float | None = None
    """After `adjust`, the new baseline over the old."""


@dataclass(frozen=True)
class WorstMoment:
    """The lowest point of an uncomfortable stretch of a video."""

    frame: int
    time_s: float
    score: float
    frames: tuple[int, int]


@dataclass(frozen=True)
class DepthJump:
    frame: int
    time_s: float
    change_deg: float
    """Positive is towards the viewer."""
    cut: bool


@dataclass(frozen=True)
class NearThing:
    """Something that is nearer than is comfortable in a headset."""

    boxes: dict[Eye, Box]
    """A box for each eye, in the pixels of the picture that the eye came from."""
    distance_m: float
    """Of its nearest part, along the view direction."""
    move_beyond_m: float
    share: float
    """How much of the picture it fills."""
    name: str | None = None
    """The app's own name for it, if the capture has one."""


Cause = Literal["near", "far", "divergence", "gradient", "misalignment"]
Limit = Literal["depth", "swapped_eyes", "matching", "holes", "detector", "misalignment"]
"""What can keep `adjust` from its target."""


@dataclass(frozen=True)
class Comfort(Record):
    """How comfortable a pair's depth is on a display. Ranges run from the farthest 1% to the nearest 1%."""

    BASIC_FIELDS = ("score", "reasons")

    score: float
    """5 is no strain, 3 the edge of comfort for what draws the eye, and 1 cannot be fused."""
    reasons: list[str]
    display: str
    range_deg: tuple[float, float]
    """Positive in front of a screen; in a headset, counted from infinity."""
    range_percent: tuple[float, float]
    """The same as disparity in percent of the width, without the frustum offset."""
    outside_share: float
    divergent_share: float
    steep_share: float
    window_violation_share: float
    """The share of a screen's side edges that cuts off something in front of it."""
    vertical_percent: float
    """How much lower the right eye is, in percent of the height."""
    nearly_flat: bool
    pad_deg: float
    padd: float
    """With `pad_deg`, the means of PADD and PAD over the mean of importance. Plain areas hardly count in PAD."""
    recommended_baseline_scale: float
    """The baseline, over the present one, that would score 3 with nothing else changed."""
    nearest_m: float | None = None
    """In a headset, the distance of the nearest 1% of the picture, and at most 100."""
    cause: Cause | None = None
    """What strains most, if the score is below the edge of comfort."""
    too_near: list[NearThing] | None = None
    """In a headset, the things to move, nearest first. The player's hands are left out where the capture knows them."""
    method: str | None = None
    default_score: float | None = None
    """With another method than the default: its name, and the score that `reasons` explains."""
    timeline: list[TimelinePoint] | None = None
    worst: list[WorstMoment] | None = None
    jumps: list[DepthJump] | None = None
    """These three are for a video."""

    @property
    def rank(self) -> float:
        """As a result's own score, which runs from 0 to 1 and puts the worst first."""
        return (5 - self.score) / 4


@dataclass(frozen=True)
class CameraMove:
    """A move of VCA-RL's agent, and where it led. A trace starts with the input, and no move."""

    move_mm: int
    baseline_mm: int
    score: float


@dataclass(frozen=True)
class Adjusted:
    """What `adjust` did."""

    baseline_scale: float
    """The new baseline over the old: in a video, the median."""
    shift_px: float = 0.0
    """What was added to every disparity, to move the screen plane."""
    before: Comfort | None = None
    after: Comfort | None = None
    target: float | None = None
    reached: bool | None = None
    limited_by: Limit | None = None
    """Why the target was not reached, or why nothing was changed."""
    masked_px: dict[Eye, tuple[int, int]] | None = None
    """The width of the black bars at each eye's left and right side, if any were added."""
    softened: bool | None = None
    """True if the depth was blurred, because an exact render tore."""
    mended: list[str] | None = None
    trace: list[CameraMove] | None = None
    baseline_range: tuple[float, float] | None = None
    unchanged_frames: int | None = None
    left_out: list[str] | None = None
    output: str | None = None
    outputs: list[str] = field(default_factory=list)

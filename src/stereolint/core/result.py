"""What is said of one input. docs/results.md describes each field for users."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from stereolint.core.boxes import Box, Eye
from stereolint.core.captured import Captured
from stereolint.core.categories import FAMILY
from stereolint.core.comfort import EDGE_OF_COMFORT, Adjusted, Comfort
from stereolint.core.records import ALWAYS, BESIDE, Record

Verdict = Literal["ok", "fault", "error"]
Colour = tuple[int, int, int]
WHOLE_VIEW_FAMILIES = ("blank", "view", "depth")
WHOLE_EYE_SHARE = 0.9
"""A finding of another family is about the whole view if its box takes this much of the eye."""


@dataclass(frozen=True)
class PaintingError:
    """How far StereoID's painted right eye is from the real one, in all and by each measure."""

    distance: float
    l1: float | None = None
    l2: float | None = None
    ssim: float | None = None


@dataclass(frozen=True)
class Culprit:
    """What a driven app drew differently in the two eyes."""

    name: str
    """The app's own name for the thing, else that of its material, shader or pass."""
    kind: str = "object"
    """Which of those the name is."""
    how: str = ""
    """How it differs, as a sentence."""
    only_in: Eye | None = None
    """The eye that it is drawn for, if it is not drawn for the other at all."""


@dataclass(frozen=True)
class Look:
    """The typical colour of the pixels that differ, in each eye."""

    left: Colour
    right: Colour
    stands_out: Eye | None = None
    """The eye in which they are plainly unlike what is around them, as a thing is and its background is not."""
    scene: list[Colour] = field(default_factory=list)
    """The colours of the four quarters of the whole view."""


@dataclass(frozen=True)
class FindingPictures:
    """The files that show a finding, relative to the report's folder."""

    eyes: str
    left: str
    aligned: str
    heat: str
    zoom: str
    twin_left: str | None = None
    twin_right: str | None = None


@dataclass(frozen=True)
class Film:
    """The frames around a video's finding, one under the other in one picture."""

    file: str
    frames: list[int]


@dataclass(frozen=True)
class Finding(Record):
    """One disagreement between the eyes."""

    BASIC_FIELDS = ("category", "confidence", "boxes", "message", "frames")

    category: str
    confidence: float
    boxes: dict[Eye, Box]
    """A box for each eye, in the pixels of the picture that the eye came from."""
    message: str
    """For people. No code reads it."""
    frames: tuple[int, int] | None = None
    """In a video, the first and last frame, counted from 0."""
    times_s: tuple[float, float] | None = None
    best_frame: int | None = None
    """The frame that the boxes belong to."""
    quantity: str | None = None
    """What was measured, if anything: a key of `categories.QUANTITIES`."""
    size: float | None = None
    """How large the quantity is, with its sign."""
    basis: Literal["twin", "cameras", "picture"] | None = None
    """From a driven app: what the finding rests on."""
    culprit: Culprit | None = None
    place_m: tuple[float, float, float] | None = None
    """From a driven app: where it is, in the room's axes."""
    radius_m: float | None = None
    """How far it reaches from there."""
    look: Look | None = None
    bug: str | None = None
    """A short id, the same for every sighting of one bug."""
    unjudged: str | None = None
    """What could not be judged behind this fault, if it could not be undone. Setting it aside then gives no `ok`."""
    lag_frames: int | None = None
    late_eye: Eye | None = None
    painting_error: PaintingError | None = field(default=None, metadata=BESIDE)
    pictures: FindingPictures | None = None
    film: Film | None = None
    place: tuple[float, float, float, float] | None = None
    """The left box, as shares of the eye."""
    colour: Colour | None = None
    """The colour of the thing, in the eye where it stands out more."""
    reason: str | None = None
    """Why the finding was set aside, if it was."""

    @property
    def is_of_whole_view(self) -> bool:
        if FAMILY.get(self.category) in WHOLE_VIEW_FAMILIES:
            return True
        return self.place[2] * self.place[3] >= WHOLE_EYE_SHARE if self.place else self.category == "post_processing"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        # `eval --results` also takes other tools' findings, whose boxes need not be in whole pixels.
        boxes = {eye: [round(number) for number in box] for eye, box in data["boxes"].items()}
        return super().from_json(data | {"boxes": boxes})


@dataclass(frozen=True)
class Illustration:
    """A picture of a whole result, relative to the report's folder."""

    title: str
    file: str


@dataclass(frozen=True)
class Result(Record):
    """The outcome for one input."""

    BASIC_FIELDS = ("source", "verdict", "score", "findings", "error", "ignored")

    source: str
    verdict: Verdict
    score: float | None = None
    findings: list[Finding] = field(default_factory=list, metadata=ALWAYS)
    error: str | None = None
    ignored: list[Finding] = field(default_factory=list)
    """Findings that settings or `stereolint accept` set aside, each with its `reason`."""
    layout: str | None = None
    assumed: list[str] | None = None
    """What had to be assumed to read the input, in sentences."""
    frame_count: int | None = None
    fps: float | None = None
    duration_s: float | None = None
    summary: str | None = None
    """What else there is to say, in sentences."""
    pictures: list[Illustration] = field(default_factory=list)

    # From `comfort`, `adjust` and `capture`.
    comfort: Comfort | None = None
    display: str | None = None
    nearest_m: float | None = None
    disparity_file: str | None = None
    adjusted: Adjusted | None = field(default=None, metadata=BESIDE)
    captured: Captured | None = field(default=None, metadata=BESIDE)

    @property
    def ok(self) -> bool:
        return self.verdict == "ok"

    @property
    def final_comfort(self) -> Comfort | None:
        """The score that `comfort` gave, or that `adjust` ended with."""
        return self.adjusted.after if self.adjusted else self.comfort

    @property
    def is_uncomfortable(self) -> bool:
        """`adjust` aims at the edge of comfort, so what it has brought within reach of that is left out."""
        comfort, adjusted = self.final_comfort, self.adjusted
        reached = adjusted and adjusted.reached and (adjusted.target or 0) >= EDGE_OF_COMFORT
        return comfort is not None and round(comfort.score, 1) < EDGE_OF_COMFORT and not reached

    def with_summary(self, sentence: str) -> Self:
        return replace(self, summary=f"{self.summary} {sentence}" if self.summary else sentence)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        findings, ignored = ([*map(Finding.from_json, data.get(name, []))] for name in ("findings", "ignored"))
        return replace(super().from_json(data | {"findings": [], "ignored": []}), findings=findings, ignored=ignored)

"""What `adjust` gives for a picture and for a video alike: what was done, with comfort before and after."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path

from stereolint.core.boxes import EYES
from stereolint.core.comfort import TOLERANCE, Adjusted, CameraMove, Comfort, Limit
from stereolint.core.files import PathLike
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result
from stereolint.retarget.goal import Goal, Plan
from stereolint.viewing.profile import DepthProfile
from stereolint.viewing.solver import MAX_SCALE
from stereolint.viewing.window import Window

_AS_ON_A_SCREEN = "No display is given, so the whole disparity is scaled, as for a screen, and nothing is scored."
_SWAPPED = "The eyes are swapped, so the picture is not deepened. `--align` exchanges them."
_DEEPENED = "There was comfort to spare, so the depth is increased. A higher --target increases it less."
_SOFTENED = "An exact render tore, so the left eye is the right one, stretched over a blurred depth."
_LIMITS: dict[Limit, str] = {
    "depth": f"there is too little depth, even for {MAX_SCALE:g} times the baseline",
    "misalignment": "no baseline mends vertical disparity",
    "holes": "a wider baseline would uncover too much that neither eye saw",
    "matching": "a wider baseline would tear things whose depth is not sure",
    "detector": "a greater change would damage the picture",
}


@dataclass(eq=False, kw_only=True)
class Adjustment(ABC):
    """The outcome of `adjust`. Nothing is written until `save`."""

    before: Comfort | None
    after: Comfort | None
    """Both are None only for a fixed `baseline_scale` without a display. This one follows from the new disparity."""
    baseline_scale: float
    """The new baseline over the old: in a video, the median."""
    shift_px: float
    """What was added to every disparity, to move the screen plane."""
    goal: Goal
    mended: tuple[str, ...] = ()
    """What `align` did, in sentences."""
    pair: StereoPair
    """The input: in a video, its first frame."""
    limit: Limit | None = None
    """What held the result back, if anything. `limited_by` says whether that mattered."""
    window: Window | None = None
    """The bars that were drawn: in a video, the widest."""
    softened: bool = False
    trace: list[CameraMove] | None = None
    summary: str | None = None
    """How the method came to its plan."""
    baseline_range: tuple[float, float] | None = None
    unchanged_frames: int | None = None
    left_out: list[str] | None = None
    """What the output could not hold. Like `unchanged_frames`, it is known after `save`."""

    @property
    def reached(self) -> bool | None:
        """Whether the score is within 0.3 of the target, or None if the baseline was given."""
        if self.after is None or self.goal.baseline_scale is not None:
            return None
        return abs(self.after.score - self.goal.target) <= TOLERANCE

    @property
    def limited_by(self) -> Limit | None:
        """Why the target was not reached. Swapped eyes are named in any case."""
        return self.limit if self.reached is False or self.limit == "swapped_eyes" else None

    @property
    def shortfall(self) -> str | None:
        """The same as a sentence."""
        if self.limited_by == "swapped_eyes":
            return _SWAPPED
        if self.limited_by:
            return f"The target of {self.goal.target:g} is out of reach: {_LIMITS[self.limited_by]}."
        return f"The target of {self.goal.target:g} was not reached." if self.reached is False else None

    @property
    def _lost_comfort(self) -> bool:
        return self.before is not None and self.after is not None and self.after.score < self.before.score

    @abstractmethod
    def save(
        self, path: PathLike, *, layout: str | None = None, codec: str | None = None, quality: int | None = None
    ) -> list[Path]:
        """Write the result whole or not at all, never over an input, and give the files written.

        `layout` is a value of `--layout`, "two-files" or "anaglyph"; by default it is the input's. `codec` and
        `quality` are for video.
        """

    def result(self, source: str, written: list[Path]) -> Result:
        """What the command says of this, once it is saved."""
        after, files = self.after, [str(file) for file in written]
        adjusted = Adjusted(
            self.baseline_scale,
            round(self.shift_px, 2),
            self.before,
            after,
            target=None if self.reached is None else self.goal.target,
            reached=self.reached,
            limited_by=self.limited_by,
            masked_px=dict(zip(EYES, self.window.bars_px(self.pair.size[0]), strict=True)) if self.window else None,
            softened=self.softened or None,
            mended=list(self.mended) if self.goal.align else None,
            trace=self.trace,
            baseline_range=self.baseline_range,
            unchanged_frames=self.unchanged_frames,
            left_out=self.left_out,
            output=files[0],
            outputs=files,
        )
        is_deepened = self.goal.baseline_scale is None and self.baseline_scale > 1 and self._lost_comfort
        sentences = [
            self.left_out and f"The output lacks {'; '.join(self.left_out)}.",
            self.unchanged_frames and f"{self.unchanged_frames} of the frames could not be matched, and are unchanged.",
            *self.mended,
            self.summary,
            is_deepened and _DEEPENED,
            self.softened and _SOFTENED,
            self.window and "Black bars at the sides hide what neither eye saw, and float the window.",
            self.shortfall,
            f"Wrote {' and '.join(files)}",
        ]
        # Too flat to reach the target is no fault; still hurting is.
        hurts = after and self.reached is False and after.score < self.goal.target
        return Result(
            source,
            "fault" if hurts or self.limit == "swapped_eyes" else "ok",
            after.rank if after else 0.0,
            layout=self.pair.layout,
            assumed=[*self.pair.assumed, *([] if after else [_AS_ON_A_SCREEN])],
            summary=" ".join(sentence for sentence in sentences if isinstance(sentence, str)),
            display=after.display if after else None,
            adjusted=adjusted,
        )


def after_plan(profile: DepthProfile, plan: Plan) -> DepthProfile:
    """The depth that a plan leads to."""
    return replace(profile.moved(plan.scale, plan.shift), window=plan.window or profile.window)


def limit_of(after: DepthProfile, goal: Goal, held_by: Limit | None) -> Limit | None:
    """Misalignment counts first where it is what keeps the score below the target."""
    return "misalignment" if after.cause == "misalignment" and after.score() < goal.target else held_by

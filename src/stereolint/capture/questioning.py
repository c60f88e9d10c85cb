"""Drawing the further frames behind a pair, and asking the app about what differs in them."""

import cv2

from stereolint.capture.driving import Drawn, DrivenApp, Setup
from stereolint.detect.twin.culling import may_be_culled
from stereolint.detect.twin.frames import (
    AGAIN,
    ONE_FRUSTUM,
    STEPPED,
    TWIN,
    Frames,
    cameras_for,
    stepped_head,
    twin_cameras,
)
from stereolint.detect.twin.screen_space import ScreenSpace
from stereolint.detect.twin.whole_eye.undoing import undo_whole_eye
from stereolint.geometry.cameras import Pose
from stereolint.geometry.working_size import grey
from stereolint.media.formats.capture_twin import About, Behind, Blame, Eyes, Kept

SETTLING_FRAMES = (1, 3, 8, 16)
"""An app that blends its frames, as temporal anti-aliasing does, is given these in turn while its eyes converge."""
CONVERGING = 0.95
"""They converge while each wait leaves less than this share of their difference."""


class Questioning:
    """The further frames of one step."""

    def __init__(self, app: DrivenApp, setup: Setup, head: Pose) -> None:
        self._app, self._headset, self._head = app, setup.headset, head
        self._cameras = twin_cameras(setup.headset, setup.eye_width_px)
        self.redraws: list[str] = []
        """The name of every frame that was drawn, for the trail."""

    def ask(self, pair: Drawn) -> Behind:
        frames, wait = self._with_settled_twin((pair.left, pair.right))
        drawn, eyes_agree = frames.drawn, not (frames.overlay.patches or frames.overlay.is_widespread)
        about = About(self._cameras, stepped_head(self._head), [] if eyes_agree else self._blames(frames))
        # If the twin's eyes agree, each of the other frames has a question for one eye only.
        for side, name in enumerate(ONE_FRUSTUM):
            drawn[name] = self._read(name, wait, only=side if eyes_agree else None)
        screen = ScreenSpace(frames)
        if screen.is_swayed:
            drawn[AGAIN] = self._read(AGAIN, wait)
        drawn[STEPPED] = self._read(STEPPED, wait, only=0 if eyes_agree else None)
        if eyes_agree and not may_be_culled(screen):
            return Behind(about, _for_parallax(drawn))
        return Behind(about, _without_repeats(frames), compared=frames.compared)

    def repeat(self, redraws: tuple[str, ...]) -> None:
        """Draw as many frames as an earlier run did at this step, so that the app goes on as it did then."""
        for name in redraws[len(self.redraws) :]:
            self._draw(name, read=False)

    def _with_settled_twin(self, pair: Eyes) -> tuple[Frames, int]:
        """The twin, and how many frames the app needs to get over a change of camera."""

        def with_twin(wait: int) -> Frames:
            return Frames(pair, self._headset, self._head, self._cameras, {TWIN: self._read(TWIN, wait)})

        latest, waited = with_twin(0), 0
        for count in SETTLING_FRAMES:
            if not latest.overlay.patches:
                break
            before, latest = latest, with_twin(count - 1)
            if _hardly_changed(before, latest):
                return before, waited  # Its eyes have been compared already.
            if latest.overlay.mean_gap > CONVERGING * before.overlay.mean_gap:
                break
            waited += count
        return latest, waited

    def _blames(self, frames: Frames) -> list[Blame]:
        undone = undo_whole_eye(frames, may_be_panorama=True)
        if not (undone.content and (patches := undone.content.faults())):
            return []
        masks = [undone.content.overlay.masks(patch) for patch in patches]
        culprits = self._app.blame(masks if undone.frames is frames else [each[::-1] for each in masks])
        self.redraws += [TWIN] * (self._app.held_frames - len(self.redraws))
        return [Blame(patch.box, culprit) for patch, culprit in zip(patches, culprits, strict=True) if culprit]

    def _read(self, name: str, wait: int, *, only: int | None = None) -> Eyes:
        """A frame's eyes. With `only`, that eye stands for both."""
        for _ in range(wait):
            self._draw(name, read=False)
        drawn = self._draw(name, read=True, only=only)
        assert drawn
        eyes = drawn.left, drawn.right
        return eyes if only is None else (eyes[only], eyes[only])

    def _draw(self, name: str, *, read: bool, only: int | None = None) -> Drawn | None:
        self.redraws.append(name)
        head = stepped_head(self._head) if name == STEPPED else None
        return self._app.redraw(cameras_for(name, self._cameras), read=read, head=head, only=only)


def _hardly_changed(before: Frames, latest: Frames) -> bool:
    """Whether all that changed in the twin is too little for its eyes to have converged."""
    changed = sum(cv2.norm(*eye, cv2.NORM_L1) for eye in zip(before.twin, latest.twin, strict=True))
    return bool(changed < (1 - CONVERGING) * before.overlay.mean_gap * before.overlay.shared_px)


def _without_repeats(frames: Frames) -> dict[str, Kept]:
    """An eye that drew again what it drew in the twin is given the twin's picture, which is then saved once."""
    kept = dict(frames.drawn)
    for side, name in enumerate(ONE_FRUSTUM):
        if not frames.changed_in(name, side).any():
            kept[name] = tuple(frames.twin[side] if eye is kept[name][side] else eye for eye in kept[name])
    return kept


def _for_parallax(drawn: dict[str, Kept]) -> dict[str, Kept]:
    """If the eyes agree and nothing is culled, only their parallax is left to judge, and that needs less saved."""
    kept: dict[str, Kept] = {name: (grey(drawn[name][0]),) for name in (STEPPED, AGAIN) if name in drawn}
    return {TWIN: drawn[TWIN][:1]} | kept

"""Drawing the further frames behind a pair, and asking the app about what differs in them."""

from dataclasses import replace

from stereolint.capture.driving import Drawn, DrivenApp, Setup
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
from stereolint.detect.twin.patches import patches_of
from stereolint.detect.twin.screen_space import ScreenSpace
from stereolint.detect.twin.whole_eye import undo_whole_eye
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
        frames = Frames((pair.left, pair.right), self._headset, self._head, self._cameras, {})
        frames, differs, wait = self._with_settled_twin(frames)
        drawn = frames.drawn
        blames = self._blames(frames) if differs else []
        drawn |= {name: self._read(name, wait) for name in ONE_FRUSTUM}
        screen = ScreenSpace(frames)
        if screen.is_swayed:
            drawn[AGAIN] = self._read(AGAIN, wait)
        drawn[STEPPED] = self._read(STEPPED, wait)
        kept = drawn if differs or screen.may_be_culled else _for_parallax(drawn)
        return Behind(About(self._cameras, stepped_head(self._head), blames), kept, compared=frames.compared)

    def repeat(self, redraws: tuple[str, ...]) -> None:
        """Draw as many frames as an earlier run did at this step, so that the app goes on as it did then."""
        for name in redraws[len(self.redraws) :]:
            self._draw(name, read=False)

    def _with_settled_twin(self, frames: Frames) -> tuple[Frames, bool, int]:
        """The twin, whether its eyes differ, and how many frames the app needs to get over a change of camera."""

        def with_twin(wait: int) -> Frames:
            return replace(frames, drawn={TWIN: self._read(TWIN, wait)}, compared={})

        latest, waited = with_twin(0), 0
        for count in SETTLING_FRAMES:
            if not patches_of(latest.overlay.differs):
                return latest, False, waited
            before, latest = latest, with_twin(count - 1)
            if latest.overlay.mean_gap > CONVERGING * before.overlay.mean_gap:
                break
            waited += count
        return latest, True, waited

    def _blames(self, frames: Frames) -> list[Blame]:
        undone = undo_whole_eye(frames, may_be_panorama=True)
        if not (undone.content and (patches := undone.content.faults())):
            return []
        masks = [undone.content.overlay.masks(patch) for patch in patches]
        culprits = self._app.blame(masks if undone.frames is frames else [each[::-1] for each in masks])
        self.redraws += [TWIN] * (self._app.held_frames - len(self.redraws))
        return [Blame(patch.box, culprit) for patch, culprit in zip(patches, culprits, strict=True) if culprit]

    def _read(self, name: str, wait: int = 0) -> Eyes:
        for _ in range(wait):
            self._draw(name, read=False)
        drawn = self._draw(name, read=True)
        assert drawn
        return drawn.left, drawn.right

    def _draw(self, name: str, *, read: bool) -> Drawn | None:
        self.redraws.append(name)
        head = stepped_head(self._head) if name == STEPPED else None
        return self._app.redraw(cameras_for(name, self._cameras), read=read, head=head)


def _for_parallax(drawn: dict[str, Kept]) -> dict[str, Kept]:
    """If the eyes agree and nothing is culled, only their parallax is left to judge, and that needs less saved."""
    if AGAIN in drawn:
        return {TWIN: drawn[TWIN], STEPPED: drawn[STEPPED], AGAIN: (grey(drawn[AGAIN][0]),)}
    return {TWIN: drawn[TWIN], STEPPED: (grey(drawn[STEPPED][0]),)}

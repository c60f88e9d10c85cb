"""Saving what a source captures, and telling the source what was found in it."""

import json
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from stereolint import media
from stereolint.core.boxes import Box
from stereolint.core.captured import Trouble
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import ensure_writable, writing
from stereolint.core.pair import Placement, StereoPair
from stereolint.core.result import Result
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord, captured_from
from stereolint.media.formats.capture_twin import Behind, FreshPair, behind_path, write_behind
from stereolint.media.pictures import decoding, open_image

TRAIL_NAME = "trail.jsonl"
_FRAME_NAME = re.compile(r"frame_\d{5,}\.png")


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


def earlier_capture(folder: Path, *, overwrite: bool) -> list[Path]:
    """The files to replace, which a later `check` would take for part of this capture. Raises unless they may go."""
    ensure_writable(folder / TRAIL_NAME)
    earlier = [file for file in folder.glob("*") if _FRAME_NAME.fullmatch(file.name) or file.name == TRAIL_NAME]
    if earlier and not overwrite:
        raise UsageError(f"{folder} holds an earlier capture; choose another folder, or add --overwrite")
    for file in earlier:
        if file.name != TRAIL_NAME and not _is_captured(file):
            raise UsageError(f"{file} was not written by `capture`, so it is not replaced; choose another folder")
    return earlier + [behind_path(file) for file in earlier if file.name != TRAIL_NAME]


def _is_captured(picture: Path) -> bool:
    with suppress(InputError), decoding(), open_image(picture) as image:
        return "captured_at" in CaptureRecord.from_text(image.info.get(RIG_KEY, "")).notes
    return False


@dataclass
class Album:
    """The folder that shots are saved in."""

    folder: Path
    replacing: Sequence[Path] = ()
    """These are removed only once there is a shot, so a source that fails to start loses nothing."""
    count: int = 0

    @property
    def next_path(self) -> Path:
        return self.folder / f"frame_{self.count:05d}.png"

    def add(self, shot: Shot) -> Path:
        _remove(self.replacing)
        path, self.replacing = self.next_path, ()
        _save(shot, path)
        self.count += 1
        return path


def record(
    shots: Shots,
    folder: Path,
    frames: int | None,
    judge: Callable[[Path | StereoPair], Result] | None = None,
    *,
    replacing: Sequence[Path] = (),
) -> Generator[Result | None, None, None]:
    """Save `frames` shots, or all that come before Ctrl-C. Yields each one's result, or None without a judge."""
    album, result = Album(folder, replacing), None
    with closing(shots), suppress(KeyboardInterrupt):
        while album.count != frames:
            shot, path = shots.send(result), album.next_path
            try:
                album.add(shot)
                result = judge and shot.describe(judge(shot.as_saved(path)))
            except KeyboardInterrupt:
                if path.exists() and not album.replacing:  # No saved picture goes unreported.
                    yield judge and shot.describe(judge(path))
                raise
            yield result


def _remove(files: Sequence[Path]) -> None:
    for file in files:
        with writing(file):
            file.unlink(missing_ok=True)


def _save(shot: Shot, path: Path) -> None:
    if shot.behind:
        write_behind(path, shot.rgb, shot.behind)
    if shot.trail:
        with writing(trail := path.with_name(TRAIL_NAME)), trail.open("a", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(line)}\n" for line in shot.trail)
    now = datetime.now().astimezone().isoformat(timespec="milliseconds")
    media.save_capture(
        path, shot.rgb, layout=shot.layout, display=shot.headset, fills=shot.fills, captured_at=now, **shot.notes
    )


def screenshots(pictures: Iterable[np.ndarray], headset: Headset | None, layout: str, crop: Box | None) -> Shots:
    """A source from pictures in which the eyes have yet to be found."""
    for rgb in pictures:
        height, width = rgb.shape[:2]
        x, y, w, h = crop or (0, 0, width, height)
        if x + w > width or y + h > height:
            raise InputError(f"--crop does not lie within the picture, which is {width}x{height}")
        yield Shot(rgb[y : y + h, x : x + w], headset, layout, fills=False)


def every(interval_s: float) -> Iterator[None]:
    """Yield at once and then at the interval. Time lost to a slow step is not made up for in a burst."""
    while True:
        due_s = time.monotonic() + interval_s
        yield
        time.sleep(max(0.0, due_s - time.monotonic()))

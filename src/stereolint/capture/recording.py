"""Saving what a source captures, and telling the source what was found in it."""

import json
import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stereolint import media
from stereolint.capture.shot import Shot, Shots
from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import ensure_writable, writing
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord
from stereolint.media.formats.capture_twin import behind_path, write_behind
from stereolint.media.pictures import decoding, open_image

TRAIL_NAME = "trail.jsonl"
_FRAME_NAME = re.compile(r"frame_\d{5,}\.png")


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

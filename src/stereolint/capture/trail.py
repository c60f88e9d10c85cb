"""The record of a run's steps, and the way back to one of its pictures.

A picture holds its own step. What the app showed also depends on every step before, so those go in a file beside it:
a line with the format's version, and then a step a line.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from stereolint import media
from stereolint.capture.recording import TRAIL_NAME
from stereolint.capture.steps import Step
from stereolint.capture.webxr.setup import Setup
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.report.jsonfile import read_results

HEADER = {"schema": 1}


@dataclass(frozen=True)
class Replay:
    """The steps of an earlier run, and the pictures to take again."""

    setup: Setup
    steps: list[Step]
    pictures: dict[int, Path]
    """By the number of their step."""


def read_replay(paths: list[Path], setup: Setup) -> Replay:
    """The way back to these pictures, and to those with a fault in these results files.

    The headset, size, seed and date are the earlier run's. The app and the browser are those of `setup`.
    """
    pictures = [picture for path in paths for picture in _named_by(path)]
    if len({picture.absolute().parent for picture in pictures}) > 1:
        raise UsageError("--replay takes pictures from one run at a time")
    steps, by_step = _read_trail(pictures[0].parent / TRAIL_NAME), {}
    for picture in pictures:
        try:
            pair = media.read_pair(picture)
            number, step = int(pair.notes["step"]), Step.from_dict(pair.notes["pose"])
            if not isinstance(pair.display, Headset):
                raise InputError("it holds no headset")
            setup = replace(
                setup,
                headset=pair.display,
                eye_width_px=pair.size[0],
                seed=int(pair.notes["seed"]),
                enter=setup.enter or tuple(map(str, pair.notes["enter"])),
                epoch_ms=int(pair.notes.get("epoch_ms", setup.epoch_ms)),
            )
        except InputError as error:
            raise UsageError(f"cannot replay {picture}: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"cannot replay {picture}: it holds no pose from `capture webxr`") from error
        if steps[number : number + 1] != [step]:
            raise UsageError(f"cannot replay {picture}: the {TRAIL_NAME} beside it is from another run")
        by_step[number] = picture
    return Replay(setup, steps[: max(by_step) + 1], by_step)


def _named_by(path: Path) -> list[Path]:
    if not path.is_file():
        raise UsageError(f"cannot replay {path}: give a captured picture, or the file that --json wrote")
    if path.suffix.lower() != ".json":
        return [path]
    if faulty := [Path(result.source) for result in read_results(path) if result.verdict == "fault"]:
        return faulty
    raise UsageError(f"{path} holds no fault to return to")


def _read_trail(path: Path) -> list[Step]:
    try:
        header, *lines = map(json.loads, path.read_text(encoding="utf-8-sig").splitlines())
        if header != HEADER:
            raise UsageError(f"{path} is of another version: it starts with {header}, not {HEADER}")
        return [Step.from_dict(line) for line in lines]
    except OSError as error:
        raise UsageError(f"--replay needs the steps that led to the picture, in {path}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error

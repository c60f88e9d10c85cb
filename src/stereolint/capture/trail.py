"""The record of a run's steps, and the way back to one of its pictures.

A picture holds its own step. What the app showed also depends on every step before, so those go in a file beside it:
a line with the format's version, and then a step a line. Since version 2 a step also names the further frames that
were drawn of it, for many apps move a little with every frame.
"""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from stereolint import media
from stereolint.capture.driving import AppSource, Setup
from stereolint.capture.recording import TRAIL_NAME
from stereolint.capture.steps import Step
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.report.jsonfile import read_results

HEADER = {"schema": 2}
_READABLE_HEADERS = ({"schema": 1}, HEADER)


class Taken(NamedTuple):
    """A line of the trail."""

    step: Step
    redraws: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self.step) | {"redraws": self.redraws}


@dataclass(frozen=True)
class Replay:
    """The steps of an earlier run, and the pictures to take again."""

    source: AppSource
    setup: Setup
    steps: list[Taken]
    pictures: dict[int, Path]
    """By the number of their step."""


def read_replay(paths: list[Path], source: AppSource, setup: Setup) -> Replay:
    """The way back to these pictures, and to those with a fault in these results files.

    The headset, size and seed are the earlier run's. The app is that of `source`, and so may be a mended one.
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
            # Release 0.2.0 drove only WebXR, and did not say so.
            if (kind := pair.notes.get("source", "webxr")) != source.kind:
                raise InputError(f"it was taken by `capture {kind}`")
            setup = replace(setup, headset=pair.display, eye_width_px=pair.size[0], seed=int(pair.notes["seed"]))
            source = source.replaying(pair.notes)
        except InputError as error:
            raise UsageError(f"cannot replay {picture}: {error}") from error
        except (KeyError, TypeError, ValueError) as error:
            raise UsageError(f"cannot replay {picture}: it holds no pose from `capture {source.kind}`") from error
        if [taken.step for taken in steps[number : number + 1]] != [step]:
            raise UsageError(f"cannot replay {picture}: the {TRAIL_NAME} beside it is from another run")
        by_step[number] = picture
    return Replay(source, setup, steps[: max(by_step) + 1], by_step)


def _named_by(path: Path) -> list[Path]:
    if not path.is_file():
        raise UsageError(f"cannot replay {path}: give a captured picture, or the file that --json wrote")
    if path.suffix.lower() != ".json":
        return [path]
    if faulty := [Path(result.source) for result in read_results(path) if result.findings]:
        return faulty
    raise UsageError(f"{path} holds no fault to return to")


def _read_trail(path: Path) -> list[Taken]:
    try:
        header, *lines = map(json.loads, path.read_text(encoding="utf-8-sig").splitlines())
        if header not in _READABLE_HEADERS:
            raise UsageError(f"{path} is of another version: it starts with {header}, not {HEADER}")
        return [Taken(Step.from_dict(line), tuple(line.get("redraws", ()))) for line in lines]
    except OSError as error:
        raise UsageError(f"--replay needs the steps that led to the picture, in {path}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error

"""A capture from end to end: from any source's shots to the folder and the outputs."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stereolint.api import Checker
from stereolint.batch.jobs import attempt
from stereolint.cli.commands.capture.options import Exploring, Recording
from stereolint.cli.options import Judging, Outputs
from stereolint.cli.terminal import Terminal
from stereolint.core.errors import InputError, OutputError, UsageError
from stereolint.core.files import refuse_overwrite
from stereolint.core.result import Result
from stereolint.core.text import counted
from stereolint.media.sources import Source

if TYPE_CHECKING:
    from stereolint.capture.driving import AppSource
    from stereolint.capture.shot import Shots
    from stereolint.core.pair import StereoPair

EXPLORED_FRAMES = 100


def run_driven(
    source: "AppSource",
    recording: Recording,
    exploring: Exploring,
    outputs: Outputs,
    judging: Judging,
    stale: Sequence[Path] = (),
) -> int:
    """Explore an app, or replay an earlier run in it, and give the exit status."""
    from stereolint.capture.agent import Agent
    from stereolint.capture.driving import Setup, headset_to_wear
    from stereolint.capture.exploring import explore, replay
    from stereolint.capture.trail import read_replay

    headset = headset_to_wear(judging.display, judging.settings.display, option="--display")
    setup = Setup(headset, exploring.eye_width, exploring.seed, exploring.timeout, exploring.twin, exploring.sparse)
    agent = Agent(exploring.seed, roam_m=exploring.roam, buttons=exploring.buttons)
    if exploring.replay:
        earlier = read_replay(exploring.replay, source, setup)
        if any(picture.resolve().parent == recording.output.resolve() for picture in earlier.pictures.values()):
            raise UsageError(f"{recording.output} holds the pictures to replay; save the new ones in another folder")
        for file in outputs.replaced:
            refuse_overwrite(file, [*exploring.replay, *earlier.pictures.values()])
        frames = recording.frames or len(earlier.pictures)
        shots = replay(earlier, agent)
    else:
        frames = recording.frames or EXPLORED_FRAMES
        shots = explore(source, setup, agent, frames)
    judging.display = None  # Each picture holds the headset that drew it.
    return run_capture(source.name, shots, replace(recording, frames=frames), outputs, judging, stale)


def run_capture(
    name: str, shots: "Shots", recording: Recording, outputs: Outputs, judging: Judging, stale: Sequence[Path] = ()
) -> int:
    """`stale` files go with an earlier capture: only once the first new pair is in."""
    from stereolint.capture.recording import earlier_capture, record
    from stereolint.cli.publishing import publish
    from stereolint.cli.running import sigterm_as_ctrl_c

    folder, frames = recording.output, recording.frames
    checker = judging.checker(report=outputs.report) if recording.check or outputs != Outputs() else None
    earlier = [*earlier_capture(folder, overwrite=recording.overwrite), *stale]
    with sigterm_as_ctrl_c():  # The app must end with a cancelled job.
        if checker is None:
            return _count(record(shots, folder, frames, replacing=earlier), recording)
        results = record(shots, folder, frames, partial(_judged, checker), replacing=earlier)
        with closing(results):
            return publish(_with_failure(name, results), outputs, total=frames, known=checker.known)


def _judged(checker: Checker, saved: "Path | StereoPair") -> Result:
    return attempt(lambda _: checker(saved), Source.of(saved if isinstance(saved, Path) else saved.source))


def _with_failure(name: str, results: Iterable[Result | None]) -> Iterator[Result]:
    """The results and, if the source failed or gave none, one more that says so."""
    result = None
    try:
        for result in filter(None, results):
            yield result
    except (InputError, OutputError) as error:
        yield Result(name, "error", error=str(error))
    else:
        if result is None:
            yield Result(name, "error", error="stopped before the first pair")


def _count(saved: Generator[object, None, None], recording: Recording) -> int:
    """Run a capture that judges nothing."""
    terminal, count = Terminal(), 0
    try:
        with closing(saved), terminal.progress(recording.frames):
            for _ in saved:
                count += 1
                terminal.advance()
    finally:
        terminal.say(f"Saved {counted(count, 'pair')} in {recording.output}, not checked.")
    return 0

"""Explore the Godot example on each renderer, correct and with each bug, and print the table of docs/native-apps.md.

    python benchmarks/openxr_godot.py [--keep DIR] [--only NAME]... -- xvfb-run -a godot

A bug counts as found at the first pair that has a finding and that has none in the same view of the correct app, so
a false alarm earns nothing. A folder under `--keep` that already holds a correct run is judged without a new capture.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import stereolint
from stereolint.capture import OpenXR
from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup
from stereolint.capture.exploring import explore, replay
from stereolint.capture.recording import earlier_capture, record
from stereolint.capture.trail import read_replay
from stereolint.core.result import Result

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "godot"
RENDERERS = ("forward_plus", "mobile", "gl_compatibility")
BUGS = ("missing", "toon", "sky", "mirror", "shadows", "culling", "visor", "swapped", "late")
BUG_FRAMES = 40


def example(godot: list[str], renderer: str, *switches: str) -> OpenXR:
    options = ["--rendering-method", renderer, "--audio-driver", "Dummy", "--fixed-fps", "30"]
    return OpenXR([*godot, "--path", EXAMPLE, *options, "--", *switches])


def saved(shots, folder: Path, frames: int):
    """Each picture as it is saved. The agent is told no result, since its second looks would weigh views unevenly."""
    with closing(record(shots, folder, frames, replacing=earlier_capture(folder, overwrite=True))) as each_saved:
        for _ in each_saved:
            yield max(folder.glob("*.png"))


def false_alarms(app: OpenXR, setup: Setup, folder: Path, frames: int) -> str:
    pictures = sorted(folder.glob("*.png"))
    if len(pictures) != frames:
        pictures = saved(explore(app, setup, Agent(setup.seed), frames), folder, frames)
    verdicts = Counter(stereolint.check(picture).verdict for picture in pictures)
    return f"{verdicts['fault']} of {frames} with a finding, {verdicts['error']} not judged"


def is_clean_in(correct: OpenXR, setup: Setup, result: Result, correct_folder: Path) -> bool:
    """Whether the same view has no finding in the correct app. It is replayed only if that app's run lacks it."""
    picture = Path(result.source)
    if (same := correct_folder / picture.name).exists() and (
        other := stereolint.check(same)
    ).captured.pose == result.captured.pose:
        return other.ok
    shots = replay(read_replay([picture], correct, setup), Agent(setup.seed))
    (mended,) = saved(shots, picture.parent.with_name(f"{picture.parent.name}-mended"), 1)
    return stereolint.check(mended).ok


def hunt(app: OpenXR, setup: Setup, folder: Path, is_real: Callable[[Result], bool]) -> str:
    with closing(saved(explore(app, setup, Agent(setup.seed), BUG_FRAMES), folder, BUG_FRAMES)) as pictures:
        for count, result in enumerate(map(stereolint.check, pictures), 1):
            if result.findings and is_real(result):
                return f"found at pair {count}, as {result.findings[0].category}"
    return "not found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("godot", nargs="+", help="the command that starts Godot 4")
    parser.add_argument("--renderer", action="append", choices=RENDERERS, help="only on this renderer")
    parser.add_argument("--only", action="append", choices=("correct", *BUGS), help="only this row")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the pictures here")
    parser.add_argument("--frames", type=int, default=200, help="pairs of the correct app")
    parser.add_argument("--eye-width", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    setup = Setup(eye_width_px=args.eye_width, seed=args.seed, timeout_s=600)
    with tempfile.TemporaryDirectory() as scratch:
        for renderer in args.renderer or RENDERERS:
            correct = example(args.godot, renderer)
            for row in args.only or ("correct", *BUGS):
                folder = Path(args.keep or scratch, f"{renderer}-{row}")
                if row == "correct":
                    outcome = false_alarms(correct, setup, folder, args.frames)
                else:
                    is_real = partial(
                        is_clean_in, correct, setup, correct_folder=folder.with_name(f"{renderer}-correct")
                    )
                    outcome = hunt(example(args.godot, renderer, f"--bug={row}"), setup, folder, is_real)
                print(f"| {renderer} | {row} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()

"""Explore the example WebXR apps, correct and with each reported bug, and print the tables of docs/capture.md.

    python benchmarks/capture_bugs.py [--keep DIR] [NAME...]

It needs Chromium, and npm for the two libraries. A bug counts as found at the first pair that has a finding and that
has none when it is replayed in the correct app, so a false alarm earns nothing.
"""

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from stereolint.capture.webxr.setup import Setup

import stereolint
from stereolint.capture.agent import Agent
from stereolint.capture.exploring import explore, replay
from stereolint.capture.recording import Shots, earlier_capture, record
from stereolint.capture.trail import read_replay
from stereolint.core.errors import InputError
from stereolint.core.result import Result

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "webxr"
BUGS = {
    "three": ("swapped", "flat", "higher", "late", "smear", "occlusion", "water", "culling"),
    "aframe": ("sky", "toon", "particles", "mirror", "visor"),
}
CORRECT_FRAMES = 200
BUG_FRAMES = 100


def fetch_libraries() -> None:
    """Unpack the pinned packages. `npm install` would also fetch A-Frame's own dependencies, one of them from git."""
    for name, version in json.loads((EXAMPLES / "package.json").read_bytes())["dependencies"].items():
        if not (home := EXAMPLES / "node_modules" / name).exists():
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(
                    [shutil.which("npm") or "npm", "pack", "-s", f"{name}@{version}"],
                    cwd=scratch,
                    check=True,
                    stdout=subprocess.DEVNULL,
                )
                with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                    archive.extractall(scratch, filter="data")
                shutil.copytree(Path(scratch, "package"), home)


def judge(picture: Path) -> Result:
    try:
        return stereolint.check(picture)
    except InputError as error:
        return Result(str(picture), "error", error=str(error))


def judged(shots: Shots, folder: Path, frames: int) -> Generator[Result, None, None]:
    return record(shots, folder, frames, judge, replacing=earlier_capture(folder, overwrite=True))


def explore_correct(setup: Setup, folder: Path) -> str:
    verdicts = [each.verdict for each in judged(explore(setup, Agent(setup.seed)), folder, CORRECT_FRAMES)]
    return f"{len(verdicts)} | {verdicts.count('fault')} | {verdicts.count('error')}"


def is_clean_in(correct: Setup, picture: Path, folder: Path) -> bool:
    (result,) = judged(replay(read_replay([picture], correct), Agent(correct.seed)), folder, 1)
    return result.ok


def hunt(correct: Setup, bug: str, folder: Path) -> str:
    shots = explore(Setup(f"{correct.target}?bug={bug}", seed=correct.seed), Agent(correct.seed))
    with closing(judged(shots, folder, BUG_FRAMES)) as results:
        for count, result in enumerate(results, 1):
            if result.findings and is_clean_in(correct, Path(result.source), folder.with_name(f"{folder.name}-fixed")):
                return f"{count} | `{result.findings[0].category}`"
    return "not found | "


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these apps (as they should be) and bugs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the pictures here")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    fetch_libraries()
    apps = {app: Setup(str(EXAMPLES / f"{app}.html"), seed=args.seed) for app in BUGS}
    with tempfile.TemporaryDirectory() as scratch:
        root = args.keep or Path(scratch)
        print("| Correct app | Pairs | With a finding | Not judged |\n|---|---|---|---|")
        for app, setup in apps.items():
            if app in (args.names or [app]):
                print(f"| {app} | {explore_correct(setup, root / app)} |", flush=True)
        print("\n| Bug | App | Found at pair | Named as |\n|---|---|---|---|")
        for app, setup in apps.items():
            for bug in BUGS[app]:
                if bug in (args.names or [bug]):
                    print(f"| `{bug}` | {app} | {hunt(setup, bug, root / f'{app}-{bug}')} |", flush=True)


if __name__ == "__main__":
    main()

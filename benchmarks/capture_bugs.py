"""Explore correct apps and the examples with each bug, and print the tables of docs/capture.md.

    python benchmarks/capture_bugs.py [--keep DIR] [--app NAME=TARGET]... [NAME...]

It needs Chromium, and npm for the libraries. `--app` adds a correct WebXR app of your own. A folder under `--keep` that
already holds pairs, from either source, is judged without being captured again. A bug counts as found at the first
pair that has a finding and that has none when it is replayed in the correct app, so a false alarm earns nothing.
"""

import argparse
import json
import shutil
import subprocess
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import stereolint
from stereolint.capture import WebXR
from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup
from stereolint.capture.exploring import explore, replay
from stereolint.capture.recording import earlier_capture, record
from stereolint.capture.trail import read_replay
from stereolint.core.result import Result
from stereolint.detect.examining import examine
from stereolint.detect.pipeline import judge

EXAMPLES = Path(__file__).resolve().parent.parent / "examples" / "webxr"
PLANTED = ("words", "moved", "tint", "ray", "ghost")
BUGS = {
    "three": ("swapped", "flat", "higher", "late", "smear", "occlusion", "water", "culling", *PLANTED),
    "aframe": ("sky", "toon", "particles", "mirror", "visor"),
}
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


def explored(target: str, setup: Setup, folder: Path, frames: int) -> Iterator[Result]:
    if pictures := sorted(folder.glob("*.png")):
        yield from map(stereolint.check, pictures)
        return
    # The judge is kept from the agent, whose second looks would weigh the views unevenly.
    with closing(record(explore(WebXR(target), setup, Agent(setup.seed), frames), folder, frames)) as saved:
        for _ in saved:
            yield stereolint.check(max(folder.glob("*.png")))


def false_alarms(results: Iterator[Result]) -> str:
    counts: Counter[str] = Counter()
    for result in results:
        pair = stereolint.media.read_pair(result.source)
        by_picture = examine(pair, lambda each, **_: judge(each, display=each.display), sensitivity=0.5, by_twin=False)
        counts.update(pairs=1, twin=bool(result.findings), picture=bool(by_picture.result.findings))
        counts.update(fell_back=result.captured.judged_by == "picture", errors=result.verdict == "error")
    return " | ".join(str(counts[name]) for name in ("pairs", "twin", "picture", "fell_back", "errors"))


def is_clean_in(correct: str, setup: Setup, picture: Path) -> bool:
    folder = picture.parent.with_name(f"{picture.parent.name}-{picture.stem}-mended")
    if not any(folder.glob("*.png")):
        shots = replay(read_replay([picture], WebXR(correct), setup), Agent(setup.seed))
        list(record(shots, folder, 1, replacing=earlier_capture(folder, overwrite=True)))
    return stereolint.check(max(folder.glob("*.png"))).ok


def hunt(correct: str, bug: str, setup: Setup, folder: Path) -> str:
    with closing(explored(f"{correct}?bug={bug}", setup, folder, BUG_FRAMES)) as results:
        for count, result in enumerate(results, 1):
            if result.findings and is_clean_in(correct, setup, Path(result.source)):
                return f"{count} | `{result.findings[0].category}` | {result.findings[0].basis}"
    return "not found | | "


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these apps (as they should be) or bugs")
    parser.add_argument("--app", action="append", default=[], metavar="NAME=TARGET", help="another correct app")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the pictures here")
    parser.add_argument("--frames", type=int, default=40, help="pairs of each correct app")
    parser.add_argument("--eye-width", type=int, default=Setup.eye_width_px)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    fetch_libraries()
    setup = Setup(eye_width_px=args.eye_width, seed=args.seed, timeout_s=120)
    apps = {app: str(EXAMPLES / f"{app}.html") for app in BUGS} | dict(app.split("=", 1) for app in args.app)
    with tempfile.TemporaryDirectory() as scratch:
        root = args.keep or Path(scratch)
        print("| Correct app | Pairs | With a finding | By the picture alone | Twin not trusted | Errors |")
        print("|---|---|---|---|---|---|")
        for app, target in apps.items():
            if app in (args.names or [app]):
                print(f"| {app} | {false_alarms(explored(target, setup, root / app, args.frames))} |", flush=True)
        print("\n| Bug | App | Found at pair | Named as | Basis |\n|---|---|---|---|---|")
        for app, bugs in BUGS.items():
            for bug in bugs:
                if bug in (args.names or [bug]):
                    print(f"| `{bug}` | {app} | {hunt(apps[app], bug, setup, root / f'{app}-{bug}')} |", flush=True)


if __name__ == "__main__":
    main()

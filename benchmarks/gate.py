"""Whether a team could gate its builds on `capture --check`: one bug is one entry, and accepting it holds.

    python benchmarks/gate.py webxr BUG OTHER_BUG
    python benchmarks/gate.py openxr BUG OTHER_BUG --godot "xvfb-run -a godot"

The bugs are switches of examples/webxr/three.html, which needs `npm install` there, or of examples/godot.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path

from measure import STEREOLINT

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
GODOT_OPTIONS = "--rendering-method", "gl_compatibility", "--audio-driver", "Dummy", "--fixed-fps", "30"


def app(options: argparse.Namespace, bugs: list[str], crate: bool) -> list[str]:
    if options.source == "webxr":
        return [f"{EXAMPLES / 'webxr' / 'three.html'}?bug={','.join(bugs)}{'&crate' * crate}"]
    switches = [f"--bug={','.join(bugs)}", *["--crate"] * crate]
    return ["--", *shlex.split(options.godot), "--path", str(EXAMPLES / "godot"), *GODOT_OPTIONS, "--", *switches]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", choices=["webxr", "openxr"])
    parser.add_argument("bugs", nargs=2)
    parser.add_argument("--godot", default="godot")
    parser.add_argument("--frames", default="12")
    parser.add_argument("--eye-width", default="320")
    parser.add_argument("--keep", type=Path, help="a new folder to run in")
    options = parser.parse_args()
    first = options.bugs[:1]
    runs = [
        ("first run", 0, first, False, 1),
        ("rerun", 0, first, False, 0),
        *((f"seed {seed}", seed, first, False, 0) for seed in (1, 2, 3)),
        ("harmless crate", 0, first, True, 0),
        ("second bug", 0, options.bugs, False, 1),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name, seed, bugs, crate, expected in runs:
            command = ["capture", options.source, "-o", name, "--json", f"{name}.json", "--seed", str(seed)]
            command += ["--frames", options.frames, "--eye-width", options.eye_width, "--timeout", "300"]
            done = subprocess.run([*STEREOLINT, *command, *app(options, bugs, crate)], cwd=folder, capture_output=True)
            entries = json.loads((folder / f"{name}.json").read_bytes())["bugs"]
            listed = ", ".join(f"{bug['state']} {bug['category']} x{bug['sightings']}" for bug in entries)
            print(f"{name}: exit {done.returncode} ({'right' if done.returncode == expected else 'WRONG'}); {listed}")
            if name == "first run":
                subprocess.run([*STEREOLINT, "accept", f"{name}.json"], cwd=folder, capture_output=True, check=True)


if __name__ == "__main__":
    main()

"""Count the planted bugs that are blamed on the right object, in four engines, and print the table of docs/web-apps.md.

    python benchmarks/culprits.py [--seeds N] [--verbose] [ENGINE...]

It needs Chromium, and npm for the engines. examples/webxr/shelf.html shows twelve things, eight of them with a bug.
Each seed deals the bugs to other things, and is seen from another place. Each bug gets one pair.
"""

import argparse
import tempfile
from collections import Counter

from capture_bugs import EXAMPLES, fetch_libraries

from stereolint.capture import WebXR, drive

ENGINES = ("three", "aframe", "babylon", "playcanvas")
# As in examples/webxr/shelf/plan.js.
NAMES = ("Anvil", "Bell", "Clock", "Drum", "Easel", "Flask", "Globe", "Helmet", "Inkpot", "Jar", "Kettle", "Lamp")
BUGS = ("left-only", None, "moved", "tint", None, "right-only", "words", None, "shrunk", "shader", None, "faded")
ONLY_IN = {"left-only": "left", "shader": "left", "right-only": "right"}
SHELF_M = (0, 1.6, -2)
HEADS_M = ((0, 1.6, 0), (0.4, 1.4, -0.1), (-0.5, 1.8, 0.2))
EYE_WIDTH_PX = 384


def count(engine: str, seed: int, verbose: bool) -> Counter[str]:
    planted = {name: bug for index, name in enumerate(NAMES) if (bug := BUGS[(index + seed) % len(BUGS)])}
    page = WebXR(f"{EXAMPLES / 'shelf.html'}?engine={engine}&seed={seed}")
    with tempfile.TemporaryDirectory() as folder, drive(page, folder, eye_width=EYE_WIDTH_PX, timeout_s=120) as player:
        player.wait_until_ready()
        player.move_to(HEADS_M[seed % len(HEADS_M)])
        player.look_at(SHELF_M)
        findings = player.take().findings
    blamed = {finding.culprit.name: finding.culprit for finding in findings if finding.culprit}
    if verbose:
        for name in sorted({*planted, *blamed}):
            print(f"  {engine} {seed} {name}, {planted.get(name)}: {blamed[name].how if name in blamed else 'missed'}")
    named = planted.keys() & blamed.keys()
    return Counter(
        planted=len(planted),
        named=len(named),
        right_eye=sum(blamed[name].only_in == ONLY_IN.get(planted[name]) for name in named),
        innocent=len(blamed.keys() - planted.keys()),
        nameless=sum(not finding.culprit for finding in findings),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engines", nargs="*", metavar="ENGINE", help=", ".join(ENGINES))
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument("--verbose", action="store_true", help="print what was said of each thing")
    args = parser.parse_args()
    fetch_libraries()
    print("| Engine | Bugs | Right object | And the right eye | Others blamed | Findings with no name |")
    print("|---" * 6 + "|")
    for engine in args.engines or ENGINES:
        total = sum((count(engine, seed, args.verbose) for seed in range(args.seeds)), Counter())
        cells = (total[key] for key in ("planted", "named", "right_eye", "innocent", "nameless"))
        print(f"| {engine} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()

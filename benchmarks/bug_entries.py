"""How well findings are grouped into bugs, on sequences of `synth` screenshots with known bugs.

    python benchmarks/bug_entries.py FOLDER [--seed N] [--scenes N]

Each scene is walked through twice, each time with another bug. All the pictures lie in one folder, as if a tester had
gathered them from many apps. They are rendered into FOLDER once.
"""

import argparse
import subprocess
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from measure import STEREOLINT

from stereolint import media, synth
from stereolint.core.categories import CATEGORIES
from stereolint.report.jsonfile import read_results

VIEWS, FRAMES_APART = 4, 5
LOCATED = 0.1
"""The share of a planted bug's pixels that a finding must hold, or of its own box that they must fill."""


def render(folder: Path, seed: int) -> None:
    for category in np.random.default_rng(seed).choice(CATEGORIES, 2, replace=False):
        clip = synth.render_clip(seed, VIEWS * FRAMES_APART, category=category, rig=synth.Rig())
        for view, sample in enumerate(islice(clip, 0, (VIEWS - 1) * FRAMES_APART + 1, FRAMES_APART)):
            name = f"{seed}-{category}-{view}"
            media.save_picture(folder / "frames" / f"{name}.png", np.hstack(sample.pair.eyes))
            empty = np.zeros_like(sample.mask)
            np.savez_compressed(folder / name, np.hstack([sample.mask, empty][:: 1 if sample.eye == "left" else -1]))


def shows(finding, mask: np.ndarray) -> bool:
    held = [
        (mask[y : y + height, x : x + width].sum(), width * height) for x, y, width, height in finding.boxes.values()
    ]
    return any(count > LOCATED * min(mask.sum(), area) for count, area in held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=int, default=30)
    options = parser.parse_args()
    folder, results = options.folder, options.folder / "results.json"
    for seed in range(options.seed, options.seed + options.scenes):
        if not any(folder.glob(f"{seed}-*")):
            render(folder, seed)
    subprocess.run([*STEREOLINT, "check", folder / "frames", "--json", results], stdout=subprocess.DEVNULL)

    entries_of, planted_in = defaultdict(set), defaultdict(set)
    for result in read_results(results):
        name = Path(result.source).stem
        mask, planted = np.load(folder / f"{name}.npz")["arr_0"] > 0, name.rpartition("-")[0]
        for finding in (finding for finding in result.findings if shows(finding, mask)):
            entries_of[planted].add(finding.bug)
            planted_in[finding.bug].add(planted)
    split = {planted: len(entries) for planted, entries in entries_of.items() if len(entries) > 1}
    mixed = [sorted(planted) for planted in planted_in.values() if len(planted) > 1]
    print(f"{len(entries_of)} of {2 * options.scenes} planted bugs were found")
    print(f"{len(entries_of) - len(split)} of them are exactly one entry; the others: {split}")
    print(f"{len(mixed)} of {len(planted_in)} entries mix two bugs: {mixed}")


if __name__ == "__main__":
    main()

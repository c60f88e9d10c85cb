"""How the verdicts on labelled side-by-side frames hold up when the frames are saved or shown in other ways.

python benchmarks/robustness.py DIR... [--every N] [--only lens]
"""

import argparse
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np

import stereolint
from stereolint.evaluation.labels import read_labels
from stereolint.evaluation.metrics import f1_at_rate

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from eye_edits import jpeg, through_lens


def resized(picture, factor):
    mode = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=factor, fy=factor, interpolation=mode)


VARIANTS = {
    "as given": lambda picture: picture,
    "resaved at JPEG 75": lambda picture: jpeg(picture, 75),
    "resized to 75%": lambda picture: resized(picture, 0.75),
    "resized to 187%": lambda picture: resized(picture, 1.875),
    "letterboxed": lambda picture: np.pad(picture, ((60, 60), (48, 48), (0, 0))),
    "stacked": lambda picture: np.vstack(np.hsplit(picture, 2)),
    "lens": lambda picture: jpeg(np.hstack([through_lens(eye) for eye in np.hsplit(picture, 2)]), 90),
}


def verdict(variant, path):
    try:
        return stereolint.check(VARIANTS[variant](cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))).verdict
    except stereolint.StereolintError:
        return "error"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth frame")
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    labels = read_labels(options.folders)[:: options.every]
    paths, faulty = [label.source.paths[0] for label in labels], np.array([label.fault for label in labels])
    print("| Frames | Same verdict | Faults found | False alarms | F1 |\n|---|---|---|---|---|")
    with Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        results = {}
        for name in dict.fromkeys(["as given", *options.only]):
            results[name] = verdicts = np.array(pool.map(partial(verdict, name), paths))
            found, alarms, same = (
                verdicts[faulty] == "fault",
                verdicts[~faulty] != "ok",
                verdicts == results["as given"],
            )
            counts = " | ".join(f"{each.sum()} of {len(each)}" for each in (same, found, alarms))
            print(f"| {name} | {counts} | {f1_at_rate(found.mean(), alarms.mean()):.3f} |", flush=True)
            print("changed:", *(path.name for path in np.array(paths)[~same]), file=sys.stderr)

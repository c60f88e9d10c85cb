"""Time and memory of `check` on ever more files, and of resuming: `python benchmarks/scale.py [COUNT...]`.

The files lie in one folder, and are tiny pairs with a black eye, the quickest fault to find. So every file has a
finding, and this measures the run around the judging.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import STEREOLINT, watch_command

from stereolint.media import save_capture


def measure(count: int, scratch: Path) -> str:
    first = scratch / "frames" / "0.png"
    first.parent.mkdir()
    picture = np.zeros((64, 128, 3), np.uint8)
    picture[:, :64] = np.arange(0, 256, 4)[:, None]
    save_capture(first, picture, layout="sbs")
    for index in range(1, count):
        shutil.copy(first, first.with_stem(f"screenshot-{index:06}"))
    outputs = "--json", scratch / "out.json", "--junit", scratch / "out.xml"
    run, again = (watch_command(*STEREOLINT, "check", first.parent, *outputs, "--resume") for _ in range(2))
    cells = f"{run.seconds:.1f} | {1000 * run.cpu_seconds / count:.1f} | {run.parent_mb:.0f} | {run.worker_mb:.0f}"
    return f"| {count:,} | {cells} | {again.seconds:.1f} |"


if __name__ == "__main__":
    print("| Files | Seconds | CPU ms a file | Parent, MB | A worker, MB | Resuming with nothing left, s |")
    print("|--:|--:|--:|--:|--:|--:|")
    for count in map(int, sys.argv[1:] or (2_000, 20_000)):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(count, Path(folder)), flush=True)

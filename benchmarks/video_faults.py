"""How well `check` reports faults in video, on `synth` clips encoded as a headset's recorder would.

    python benchmarks/video_faults.py FOLDER [--seed N] [--clean-clips N]

The clips are rendered into FOLDER once, and judged on every run.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np

import stereolint
from stereolint import synth
from stereolint.core.categories import CATEGORIES
from stereolint.core.pair import StereoPair
from stereolint.media import Source, Video
from stereolint.synth.faults.views import FRAMES_A_SECOND
from stereolint.synth.folders import write_clip
from stereolint.synth.rigs import random_rig
from stereolint.synth.takes import MIN_AREA

FAULT_FRAMES = (2, 5, 12)
LEAD_FRAMES = 5
MEMORY_FRAMES = 45
PEAK = """
import re, sys, stereolint
stereolint.check(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
CLEAN_CLIPS, SHOTS, SHOT_FRAMES, FADE_FRAMES = 5, 4, 90, 10


def rig_for(seed: int) -> synth.Rig:
    return replace(random_rig(np.random.default_rng(seed)), quality=None)


def make_fault(path: Path, seed: int, category: str, length: int) -> None:
    """The truth is the frames in which the fault shows, which may be fewer than it was planted in."""
    span = LEAD_FRAMES, LEAD_FRAMES + length - 1
    samples = list(synth.render_clip(seed, length + 2 * LEAD_FRAMES, category=category, span=span, rig=rig_for(seed)))
    shown = [index for index, sample in enumerate(samples) if sample.mask.mean() >= MIN_AREA / 2]
    truth = {
        "category": category,
        "frames": shown and [shown[0], shown[-1]],
        "cause": samples[span[0]].planted.fault.cause,
    }
    path.with_suffix(".json").write_text(json.dumps(truth))
    write_clip(path, (sample.pair for sample in samples))


def clean_frames(seed: int) -> Iterator[StereoPair]:
    """Shots joined by a cut, a fade through black, and a cut."""
    for shot in range(SHOTS):
        for index, sample in enumerate(synth.render_clip(seed + shot, SHOT_FRAMES, rig=rig_for(seed))):
            to_black = {1: SHOT_FRAMES - 1 - index, 2: index}.get(shot, FADE_FRAMES)
            yield StereoPair(*(np.uint8(eye * min(to_black / FADE_FRAMES, 1)) for eye in sample.pair.eyes))


def make(folder: Path, seed: int, clean_clips: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, (length, category) in enumerate(product(FAULT_FRAMES, CATEGORIES)):
        if not (path := folder / f"fault-{category}-{length}.mp4").exists():
            make_fault(path, seed + number, category, length)
    for number in range(clean_clips):
        if not (path := folder / f"clean-{number}.mp4").exists():
            write_clip(path, clean_frames(seed + 1000 + number * SHOTS))


def measure(folder: Path) -> None:
    exact = near = total = 0
    for path in sorted(folder.glob("fault-*.mp4")):
        truth = json.loads(path.with_suffix(".json").read_text())
        if not truth["frames"] or truth["frames"][0] == truth["frames"][1]:
            continue
        found = stereolint.check(path).findings
        error = np.abs(np.subtract(found[0].frames, truth["frames"])).max() if len(found) == 1 else np.inf
        exact, near, total = exact + (error == 0), near + (error <= 1), total + 1
        if error:
            print(path.stem, truth["frames"], truth["cause"], [(one.category, one.frames) for one in found])
    print(f"One finding with exactly the right frames: {exact} of {total}. Within a frame: {near}.")
    clean = sorted(folder.glob("clean-*.mp4"))
    false = [(path.stem, one) for path in clean for one in stereolint.check(path).findings]
    for name, one in false:
        print(name, one.category, one.frames, f"{one.confidence:.2f}")
    print(f"False findings in {len(clean) * SHOTS * SHOT_FRAMES / FRAMES_A_SECOND:.0f} clean seconds: {len(false)}.")


def measure_memory(folder: Path) -> None:
    """The peak memory of checking a clean shot, and of the same shot played ten times, each in a process of its own."""
    peaks = []
    for repeats in (1, 10):
        pairs = [frame.pair for frame in islice(Video(Source.of(folder / "clean-0.mp4")), MEMORY_FRAMES)]
        write_clip(path := folder / f"repeated-{repeats}.mp4", pairs * repeats)
        peaks.append(int(subprocess.check_output([sys.executable, "-c", PEAK, path])))
    print(f"Peak memory: {peaks[0] // 1024} MB, and {peaks[1] / peaks[0]:.2f} times that at ten times the length.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=900_000)
    parser.add_argument("--clean-clips", type=int, default=CLEAN_CLIPS, help="each is 12 seconds long")
    arguments = parser.parse_args()
    make(arguments.folder, arguments.seed, arguments.clean_clips)
    measure(arguments.folder)
    if sys.platform == "linux":
        measure_memory(arguments.folder)

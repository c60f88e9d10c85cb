"""Time every feature beside its baseline and its decoding, and print a Markdown table.

    python benchmarks/speed.py                      everything, on rendered scenes
    python benchmarks/speed.py start folder         only these groups of rows
    python benchmarks/speed.py --folder captures    on your own side-by-side screenshots

Commands are timed whole, start-up included, on all cores. Calls are timed warm, on one core.
"""

import argparse
import compileall
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from measure import STEREOLINT, USERS_ENVIRONMENT, time_calls, time_command, watch_command

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"))

import av
import numpy as np
import peers
from capture_bugs import EXAMPLES, fetch_libraries
from speed_inputs import Inputs

import stereolint
from stereolint.batch.pool import available_cores
from stereolint.capture import WebXR
from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup
from stereolint.capture.exploring import explore
from stereolint.capture.recording import record
from stereolint.detect.network import MAIN, SHIPPED
from stereolint.report.jsonfile import write_results
from stereolint.report.page import write_page
from stereolint.triage.bugs import Bugs

DISPLAY = ("--display", "quest2")
IMPORT_PEERS = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from peers import *"


class Row(NamedTuple):
    """Times are seconds for one unit of work."""

    task: str
    ours: float
    baseline_name: str
    baseline: float
    decoding: float | None = None

    def markdown(self) -> str:
        def ms(seconds: float | None) -> str:
            return (
                "" if seconds is None else f"{1000 * seconds:,.{0 if seconds > 0.1 else 1 if seconds > 1e-3 else 2}f}"
            )

        cells = self.task, ms(self.ours), self.baseline_name, ms(self.baseline), f"{self.baseline / self.ours:.2f}×"
        return f"| {' | '.join(cells)} | {ms(self.decoding)} |"


def on_file(peer):
    return lambda path: peer(*peers.decode(path))


def start(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    def python(code: str) -> float:
        return time_command(sys.executable, "-c", code, repeats=7)

    yield Row("`--help`", time_command(*STEREOLINT, "--help", repeats=7), "import Typer", python("import typer"))
    ours = time_command(*STEREOLINT, "check", inputs.files[1 % len(inputs.files)], repeats=7)
    floor = python(f"import numpy, cv2, onnxruntime; onnxruntime.InferenceSession({str(SHIPPED / MAIN)!r})")
    yield Row("`check`, one screenshot from cold", ours, "import numpy, OpenCV, ONNX Runtime; open the model", floor)


def first(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    """The first run after installing, which compiles the loops. It runs in a copy of the package that lacks them."""
    for command, *rest in (
        ("check", inputs.files[1 % len(inputs.files)]),
        ("adjust", inputs.photo, "--display", "tv", "--baseline-scale", 0.5, "-o", scratch / "first.jpg"),
    ):
        copy = scratch / command / "stereolint"
        shutil.copytree(Path(stereolint.__file__).parent, copy, ignore=shutil.ignore_patterns("*.loop"))
        from_copy = f"import sys; sys.path.insert(0, {str(copy.parent)!r}); from stereolint.cli import main; main()"
        ours, later = (time_command(sys.executable, "-c", from_copy, command, *rest) for _ in range(2))
        yield Row(f"`{command}`, the first run after installing", ours, "the second run", later)


def folder(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    some, count = inputs.sample(72), len(inputs.files)
    timing = [sys.executable, peers.__file__, *some]
    script = min(float(subprocess.check_output(timing, env=USERS_ENVIRONMENT)) for _ in range(2)) / len(some)
    decoding = time_calls(peers.decode, some) / available_cores()
    command = *STEREOLINT, "check", *inputs.folders, "--json", scratch / "out.json"
    plain = time_command(*command, repeats=2) / count
    yield Row(f"`check`, a folder of {count:,}; a pair", plain, "`sgbm_blob` on all cores", script, decoding)
    reported = time_command(*command, "--report", scratch / "report", "--junit", scratch / "out.xml") / count
    yield Row("The same with `--report` and `--junit`", reported, "`sgbm_blob` on all cores", script, decoding)


def pair(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    some = inputs.sample(24)
    small, script = time_calls(stereolint.check, some), time_calls(on_file(peers.sgbm_blob), some[:8])
    yield Row("`check()`, a screenshot", small, "`sgbm_blob`", script, time_calls(peers.decode, some))
    large, decoding = (time_calls(call, inputs.large * 3) for call in (stereolint.check, peers.decode))
    worker_mb = watch_command(*STEREOLINT, "check", *inputs.large, "--timeout", 60, "--jobs", 1).worker_mb
    task = f"`check()`, a full headset frame (a worker peaks at {worker_mb:.0f} MB)"
    yield Row(task, large, "its decoding and four screenshots", decoding + 4 * small, decoding)


def driven(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    """This process's CPU from the browser's pixels to the result: steering, the further frames, saving and judging.

    The CPU of Chromium and of Playwright's driver is left out. It needs Chromium, and npm for the examples' engines.
    """

    def median_cpu_s(results: Iterator) -> float:
        """The first result, which loads and starts things, is left out."""
        return float(np.median(np.diff([time.process_time() for _ in results])))

    fetch_libraries()
    screenshot_s = median_cpu_s(map(stereolint.check, inputs.sample(13)))
    for task, page, frames in (("a correct pair", "aframe.html", 8), ("a faulty pair", "three.html?bug=words", 3)):
        shots = explore(WebXR(str(EXAMPLES / page)), Setup(timeout_s=120), Agent(0), frames)
        pair_s = median_cpu_s(record(shots, Path(tempfile.mkdtemp(dir=scratch)), frames, stereolint.check))
        yield Row(
            f"`capture webxr --check`, our CPU for {task}", pair_s, "`check()` of two screenshots", 2 * screenshot_s
        )


def video(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    for clip in inputs.videos:
        yield from _one_video(clip, scratch)


def _one_video(clip: str, scratch: Path) -> Iterator[Row]:
    def frames(path: str) -> Iterator:
        with av.open(path) as file:
            yield from (frame.to_ndarray(format="bgr24") for frame in file.decode(video=0))

    count = sum(1 for _ in frames(clip))
    decoding = time_calls(lambda path: sum(1 for _ in frames(path)), [clip], warm=False) / count
    pairs = [peers.split(frame) for frame in islice(frames(clip), 0, 40, 10)]
    for arguments, peer in (
        (("check",), peers.sgbm_blob),
        (("comfort", *DISPLAY), peers.dense_disparity),
        (("adjust", *DISPLAY, "--baseline-scale", 0.5, "-o", scratch / "adjusted.mp4"), peers.halve_baseline),
    ):
        # The script is timed before and after, so that a busy moment of the machine cannot flatter us.
        time_script = partial(time_calls, lambda eyes, peer=peer: peer(*eyes), pairs)
        before = time_script()
        ours = time_command(*STEREOLINT, *arguments, clip, repeats=2) / count
        script = decoding + min(before, time_script())
        task = f"`{arguments[0]}`, a video of {count:,} frames; a frame"
        yield Row(task, ours, f"`{peer.__name__}` on one core", script, decoding)


def depth(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    photo, output = [inputs.photo], scratch / "adjusted.jpg"
    decoding = time_calls(peers.decode, photo)
    matching = time_calls(on_file(peers.dense_disparity), photo, warm=False)
    rendering = time_calls(lambda path: peers.adjust_file(path, str(output)), photo, warm=False)
    rate = time_calls(lambda path: stereolint.comfort(path, display="tv"), photo * 2)
    yield Row("`comfort()`, a 1920x1080 pair", rate, "`dense_disparity`", matching, decoding)
    adjust = time_calls(lambda path: stereolint.adjust(path, display="tv", baseline_scale=0.5).save(output), photo)
    yield Row("`adjust().save()`, the same pair", adjust, "`halve_baseline`", rendering, decoding)
    for arguments, script in (
        (("comfort",), f"dense_disparity(*decode({inputs.photo!r}))"),
        (("adjust", "--baseline-scale", 0.5, "-o", output), f"adjust_file({inputs.photo!r}, {str(output)!r})"),
    ):
        ours = time_command(*STEREOLINT, *arguments, inputs.photo, "--display", "tv")
        theirs = time_command(sys.executable, "-c", f"{IMPORT_PEERS}; {script}")
        yield Row(f"`{arguments[0]}`, the same pair from cold", ours, "the same script from cold", theirs, decoding)


def report(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    def group_and_write(run: list) -> None:
        bugs = Bugs(run)
        write_page(scratch / "page", bugs.labelled(run), bugs.entries)

    results = [[stereolint.check(path, report=scratch / "page") for path in inputs.sample(10)] * 1000]
    page = time_calls(group_and_write, results, warm=False)
    as_json = time_calls(lambda run: write_results(scratch / "out.json", run), results, warm=False)
    yield Row("Grouping 10,000 results, and their page", page, "writing them as JSON", as_json)


def papers(inputs: Inputs, scratch: Path) -> Iterator[Row]:
    some, photo = inputs.sample(4), [inputs.photo]
    for task, call, method, files, options in (
        ("a screenshot", stereolint.check, "stereoid", some, {}),
        ("a 1920x1080 pair", stereolint.comfort, "network", photo, {"display": "tv"}),
        ("the same pair", stereolint.adjust, "agent", photo, {"display": "tv"}),
    ):
        ours, default = (
            time_calls(lambda path, call=call, options=options | extra: call(path, **options), files)
            for extra in ({"method": method}, {})
        )
        yield Row(f'`{call.__name__}(method="{method}")`, {task}', ours, "our default method", default)
    cold = [time_command(*STEREOLINT, "check", some[1], "--method", method) for method in ("stereoid", "default")]
    yield Row("`check --method stereoid`, one screenshot from cold", cold[0], "our default method", cold[1])


GROUPS = {group.__name__: group for group in (start, first, folder, pair, driven, video, depth, report, papers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--folder", nargs="+", type=Path, default=[], help="side-by-side screenshots")
    parser.add_argument("--large", nargs="+", type=Path, default=[], help="full headset frames, side by side")
    parser.add_argument("--video", type=Path, help="a side-by-side video")
    parser.add_argument("--store", type=Path, default=Path("build/speed-inputs"), help="where rendered scenes are kept")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()!r}")
    compileall.compile_dir(Path(stereolint.__file__).parent, quiet=1)  # as pip does for an installed copy
    inputs = Inputs(options.store, options.folder, options.large, options.video)
    print(f"{platform.system()} {platform.machine()}, {available_cores()} cores, Python {platform.python_version()}\n")
    print("| Task | ms | Baseline | ms | Times as fast | Decoding alone, ms |\n|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.groups or GROUPS:
            for row in GROUPS[name](inputs, Path(scratch)):
                print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()

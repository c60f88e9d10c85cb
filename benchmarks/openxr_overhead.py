"""What stereolint's OpenXR runtime itself costs: CPU for each frame, and memory as the frames go by.

    python benchmarks/openxr_overhead.py [--frames N] -- hello_xr -g Vulkan2

The CPU is that of this process: answering the app's calls, taking its pictures and compositing them. The app's own
drawing and copying are not in it, nor are judging and saving.
"""

import argparse
import time
from collections import Counter

import psutil

from stereolint.capture import OpenXR
from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup, cameras_of

WARM_UP_ROUNDS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", nargs="+")
    parser.add_argument("--frames", type=int, default=2000)
    args = parser.parse_args()
    setup = Setup(eye_width_px=512, timeout_s=600)
    cameras, agent, spent_s, frames = cameras_of(setup.headset), Agent(0), Counter(), Counter()
    with OpenXR(args.command).start(setup) as app:
        processes = psutil.Process(), psutil.Process(app.runtime.session.instance.process_id)
        kinds = {
            "a step's two frames, the second read with any depth": (2, lambda step: app.look(step)),
            "a frame that is read": (1, lambda step: app.redraw(cameras)),
            "a frame that is not": (1, lambda step: app.redraw(cameras, read=False)),
        }
        rounds = args.frames // sum(count for count, _ in kinds.values())
        for number in range(-WARM_UP_ROUNDS, rounds + 1):
            if number >= 0 and number % max(1, rounds // 4) == 0:
                ours_mb, apps_mb = (process.memory_info().rss / 1e6 for process in processes)
                print(
                    f"after {frames.total()} frames: stereolint {ours_mb:.1f} MB, the app {apps_mb:.1f} MB", flush=True
                )
            step = agent.look_again(agent.explore())
            for kind, (count, draw) in kinds.items():
                started_s = time.process_time()
                draw(step)
                if number >= 0:
                    spent_s[kind] += time.process_time() - started_s
                    frames[kind] += count
    for kind in kinds:
        print(f"{1000 * spent_s[kind] / frames[kind]:.1f} ms a frame: {kind}")
    print(f"{1000 * spent_s.total() / frames.total():.1f} ms a frame in all")


if __name__ == "__main__":
    main()

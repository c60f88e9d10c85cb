"""How often the eyes are found, when side-by-side frames are put into screenshots with a known answer.

python benchmarks/eye_finder.py DIR... [--count N] [--seed N] [--only WORD] [--keep DIR]
"""

import argparse
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from stereolint.core.errors import NotStereoError
from stereolint.media import read_pair

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import screenshots
from eye_edits import jpeg

KINDS = {
    "bare": screenshots.bare,
    "floating window": screenshots.with_borders,
    "panel": screenshots.as_panel,
    "menu": screenshots.as_menu,
    "margins": screenshots.in_margins,
    "window": screenshots.in_window,
    "phone": screenshots.on_phone,
    "1080p desktop": partial(screenshots.on_desktop, size=(1920, 1080)),
    "4K desktop": partial(screenshots.on_desktop, size=(3840, 2160)),
}
LENS_SHARE, JPEG_SHARE = 0.3, 0.5
TOLERANCE_PX = 4


def outcome(shot, box):
    """`loose` eyes are whole and have the right disparity, but keep some of what lies above or below them."""
    try:
        pair = read_pair(shot)
    except NotStereoError:
        return "refused"
    x, y, width, height = box
    (left, right), (found_width, found_height) = pair.placements, pair.size
    sideways = np.subtract([left.x, right.x, found_width], [x, x + width // 2, width // 2])
    spare = np.array([y - left.y, left.y + found_height - y - height])
    if np.abs(sideways).max() > TOLERANCE_PX or spare.min() < -TOLERANCE_PX:
        return "wrong"
    return "right" if spare.max() <= TOLERANCE_PX else "loose"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    parser.add_argument("--keep", type=Path, help="a folder for the screenshots that go wrong")
    options = parser.parse_args()
    frames = sorted(path for folder in options.folders for path in folder.glob("**/frames/*"))
    for number, (kind, make) in enumerate(KINDS.items()):
        outcomes = Counter()
        for index in range(options.count if options.only in kind else 0):
            rng = np.random.default_rng([options.seed, number, index])
            pair = np.array(Image.open(frames[rng.integers(len(frames))]).convert("RGB"))
            shot, box = make(screenshots.through_lenses(pair) if rng.random() < LENS_SHARE else pair, rng)
            shot = jpeg(shot, 85) if rng.random() < JPEG_SHARE else shot
            outcomes[result := outcome(shot, box)] += 1
            if options.keep and result != "right":
                name = f"{kind}_{index}_{result}_{'_'.join(map(str, box))}.png"
                cv2.imwrite(options.keep / name, shot[..., ::-1])
        print(f"{kind:16}", *(f"{name} {outcomes[name]:3}" for name in ("right", "loose", "refused", "wrong")))


if __name__ == "__main__":
    main()

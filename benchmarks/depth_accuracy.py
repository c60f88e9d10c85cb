"""The figures of docs/comfort.md.

python benchmarks/depth_accuracy.py middlebury DIR     scene folders with view0-5.png and disp1.png (a third size)
python benchmarks/depth_accuracy.py synth [COUNT]      rendered scenes, from too flat to too deep
python benchmarks/depth_accuracy.py nearest DIR...     labelled folders whose notes give each frame's rig
python benchmarks/depth_accuracy.py lenses [COUNT]     rendered scenes through masks, lenses and turned panels
python benchmarks/depth_accuracy.py video [COUNT]      rendered clips against the true view from half the baseline
"""

import csv
import re
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

import stereolint
from stereolint import Headset, StereoPair, media
from stereolint.core.displays import HEADSETS
from stereolint.viewing.scene import Scene

VIEW_AT_SCALE = {0.5: "view3.png", 0.75: "view2.png", 1.25: "view0.png"}


def off_by_two(pair: StereoPair, truth: np.ndarray, known: np.ndarray) -> float:
    return float(np.mean(np.abs(Scene(pair).match.disparity[0] - truth)[known] > 2))


def reaching(pairs: Iterable[tuple[str, StereoPair]]) -> None:
    """Adjust for tv in both ways, write the file, and score it afresh."""
    scores, beyond = [], 0
    with tempfile.TemporaryDirectory() as folder:
        for name, pair in pairs:
            for converge in (True, False):
                adjustment = stereolint.adjust(pair, display="tv", converge=converge)
                if not adjustment.reached:
                    beyond += 1
                    continue
                (written,) = adjustment.save(Path(folder, "adjusted.png"))
                scores.append(stereolint.comfort(written, display="tv").score)
                if abs(scores[-1] - 3) > 0.3:
                    print(f"  {name}, converge={converge}: x{adjustment.baseline_scale:.2f} scores {scores[-1]:.2f}")
    hits = np.abs(np.subtract(scores, 3)) <= 0.3
    print(f"3 +- 0.3 afresh: {hits.sum()} of {len(hits)}, {min(scores)} to {max(scores)}; {beyond} more out of reach")


def middlebury(folder: str) -> None:
    scenes = sorted(path.parent for path in Path(folder).glob("*/view1.png"))
    wrong, psnr = [], []
    for scene in scenes:
        pair = media.read_pair(scene / "view1.png", scene / "view5.png")
        truth = cv2.imread(str(scene / "disp1.png"), cv2.IMREAD_GRAYSCALE) / 3
        wrong.append(off_by_two(pair, truth, truth > 0))
        rendered = (stereolint.adjust(pair, baseline_scale=scale).left for scale in VIEW_AT_SCALE)
        views = (cv2.imread(str(scene / name), cv2.IMREAD_COLOR_RGB) for name in VIEW_AT_SCALE.values())
        psnr.append(list(map(cv2.PSNR, rendered, views)))
    print(f"off by more than 2 px: {np.mean(wrong):.1%}, at worst {max(wrong):.1%}")
    left, right, truth = stereo_motorcycle()
    print(f"on scikit-image's motorcycle: {off_by_two(StereoPair(left, right), truth, np.isfinite(truth)):.1%}")
    print("dB by baseline:", dict(zip(VIEW_AT_SCALE, np.mean(psnr, axis=0).round(2).tolist(), strict=True)))
    reaching(
        (f"{scene.name} {view}", media.read_pair(scene / "view1.png", scene / view))
        for scene in scenes
        for view in ("view2.png", "view5.png")
    )


def synth(count: str = "40", first: str = "7000") -> None:
    from stereolint.synth import Rig, render

    rig = Rig(Headset.custom(60), supersample=2).resized((640, 360))
    pairs, wrong = [], []
    for index, wanted_share in enumerate(np.geomspace(0.008, 0.16, int(count))):
        seed = int(first) + index
        share = np.quantile(render(seed, rig=rig).disparity[0], 0.98) / rig.size[0]
        sample = render(seed, rig=rig, baseline_scale=min(wanted_share / max(share, 1e-6), 30))
        try:
            wrong.append(off_by_two(sample.pair, sample.disparity[0], np.isfinite(sample.disparity[0])))
            pairs.append((f"seed {seed}", sample.pair))
        except stereolint.StereolintError as error:
            print(f"  seed {seed} is refused: {error}")
    print(f"off by more than 2 px: {np.mean(wrong):.1%}, median {np.median(wrong):.1%}")
    reaching(pairs)


def nearest(*folders: str) -> None:
    """On the clean frames without a HUD whose nearest 1% is within 2 m."""
    for folder in map(Path, folders):
        ratios = []
        for row in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
            note = {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", row["note"])}
            if row["label"] == "clean" and not note["hud_m"] and note["near_m"] < 2:
                pair = media.read_pair(folder / "frames" / row["file"])
                offset = float(row["frustum_offset_px"]) / pair.size[0]
                headset = Headset.custom(float(row["hfov_deg"]), offset=offset, ipd_m=note["ipd_m"])
                try:
                    ratios.append(stereolint.comfort(pair, display=headset).nearest_m / note["near_m"])
                except stereolint.StereolintError:
                    ratios.append(np.inf)
        errors = np.abs(np.subtract(ratios, 1))
        print(f"{folder.name}: {np.sum(errors <= 0.2)} of {len(errors)} within 20%, median {np.median(errors):.1%}")


def lenses(count: str = "30", first: str = "8000") -> None:
    """Each picture's score against that of the same scene as the app drew it."""
    from stereolint.synth import Rig, render

    def score(seed: int, rig: Rig) -> float:
        try:
            return stereolint.comfort(render(seed, rig=rig).pair, display=rig.headset).score
        except stereolint.StereolintError:
            return np.nan

    for name, headset, mask, has_lens, panel_deg in (
        ("hidden-area mesh", "quest2", "hidden-area", False, 0),
        ("lens", "quest2", "lens", True, 0),
        ("turned panels", "quest3", "lens", True, 21),
    ):
        plain = Rig(HEADSETS[headset], supersample=1.5, quality=90).resized((512, 576))
        barrels = has_lens * np.linspace(0.08, 0.25, int(count))
        rigs = (replace(plain, mask=mask, barrel=barrel, panel_deg=panel_deg) for barrel in barrels)
        errors = np.array([score(seed, rig) - score(seed, plain) for seed, rig in enumerate(rigs, int(first))])
        within = " and ".join(f"{np.sum(np.abs(errors) <= limit)} within {limit}" for limit in (0.3, 1))
        print(f"{name}: of {len(errors)}, {within}; {np.isnan(errors).sum()} refused")


def video(count: str = "12", first: str = "9000") -> None:
    """Through H.264 both ways. Flicker is the error in the change from one frame to the next."""
    from stereolint.synth import Rig, render_clip
    from stereolint.synth.folders import write_clip

    rig, decibels = Rig(HEADSETS["quest2"], supersample=2), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(first) + int(count)):
            clip, written = Path(folder, "clip.mp4"), Path(folder, "adjusted.mp4")
            write_clip(clip, (sample.pair for sample in render_clip(seed, 10, rig=rig)))
            stereolint.adjust(clip, display=rig.headset, layout="sbs", baseline_scale=0.5).save(written)
            truth = [sample.pair.left for sample in render_clip(seed, 10, rig=rig, baseline_scale=0.5)]
            errors = np.float32([frame.pair.left for frame in media.Video(written, layout="sbs")]) - truth
            decibels.append([10 * np.log10(255**2 / np.mean(each**2)) for each in (errors, np.diff(errors, axis=0))])
    print("picture {:.2f} dB, flicker {:.2f} dB".format(*np.mean(decibels, axis=0)))


if __name__ == "__main__":
    commands = {command.__name__: command for command in (middlebury, synth, nearest, lenses, video)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])

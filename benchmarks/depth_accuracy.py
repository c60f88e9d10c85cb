"""The figures of docs/comfort.md.

python benchmarks/depth_accuracy.py middlebury DIR     scene folders with view0-5.png and disp1.png (a third size)
python benchmarks/depth_accuracy.py synth [COUNT]      rendered scenes, from too flat to too deep
python benchmarks/depth_accuracy.py photos FILE...     any stereo photos: does the default adjustment harm them?
python benchmarks/depth_accuracy.py faint [COUNT]      rendered scenes whose nearest surface has only faint texture
python benchmarks/depth_accuracy.py nearest DIR...     labelled folders whose notes give each frame's rig
python benchmarks/depth_accuracy.py lenses [COUNT]     rendered scenes through masks, lenses and turned panels
python benchmarks/depth_accuracy.py video [COUNT]      rendered clips against the true view from half the baseline
"""

import csv
import itertools
import math
import re
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import peers
from skimage.data import stereo_motorcycle

import stereolint
from stereolint import Headset, StereoPair, media
from stereolint.core.displays import HEADSETS
from stereolint.viewing.scene import Scene
from stereolint.viewing.texture import changes_along_rows

VIEW_AT_SCALE = {0.5: "view3.png", 0.75: "view2.png", 1.25: "view0.png"}


def off_by_two(pair: StereoPair, truth: np.ndarray, known: np.ndarray) -> float:
    return float(np.mean(np.abs(Scene(pair).match.disparity[0] - truth)[known] > 2))


def harm(pairs: Iterable[tuple[str, StereoPair]]) -> None:
    """Adjust for tv with the defaults, write the file, and check and score it afresh."""
    count = harmed = uncomfortable = mended = claimed = true_claims = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, pair in pairs:
            adjustment = stereolint.adjust(pair, display="tv")
            (written,) = adjustment.save(Path(folder, "adjusted.png"))
            before, after = ({found.category for found in stereolint.check(one).findings} for one in (pair, written))
            score, hurt = stereolint.comfort(written, display="tv").score, adjustment.before.score < 2.7
            count, harmed = count + 1, harmed + bool(after - before)
            uncomfortable, mended = uncomfortable + hurt, mended + (hurt and score >= 2.7)
            claimed, true_claims = (
                claimed + adjustment.reached,
                true_claims + (adjustment.reached and abs(score - 3) <= 0.3),
            )
            if after - before or score < 2.7 or abs(score - adjustment.after.score) > 0.3:
                plan = f"x{adjustment.baseline_scale:.2f}, limited by {adjustment.limited_by}"
                print(f"  {name}: {plan}, {adjustment.after.score:.2f} scores {score:.2f}, gains {after - before}")
    print(f"new findings in {harmed} of {count}; {mended} of {uncomfortable} uncomfortable ones score 2.7 or more;")
    print(f"{true_claims} of {claimed} that are said to reach the target score 3 +- 0.3")


def photos(*files: str) -> None:
    harm((file, media.read_pair(file)) for file in files)


def middlebury(folder: str) -> None:
    scenes = sorted(path.parent for path in Path(folder).glob("*/view1.png"))
    wrong, psnr = [], []
    for scene in scenes:
        pair = media.read_pair(scene / "view1.png", scene / "view5.png")
        truth = cv2.imread(str(scene / "disp1.png"), cv2.IMREAD_GRAYSCALE) / 3
        wrong.append(off_by_two(pair, truth, truth > 0))
        for scale, name in VIEW_AT_SCALE.items():
            view = cv2.imread(str(scene / name), cv2.IMREAD_COLOR_RGB)
            both = stereolint.adjust(pair, baseline_scale=scale).left, peers.halve_baseline(*pair.eyes, scale)
            seen = np.s_[:, math.ceil(max(0, scale - 1) * truth.max()) :]
            psnr.append([cv2.PSNR(eye[part], view[part]) for part in (np.s_[:], seen) for eye in both])
    print(f"off by more than 2 px: {np.mean(wrong):.1%}, at worst {max(wrong):.1%}")
    left, right, truth = stereo_motorcycle()
    print(f"on scikit-image's motorcycle: {off_by_two(StereoPair(left, right), truth, np.isfinite(truth)):.1%}")
    print("dB: ours, the script's, and both without the strip that neither eye saw")
    for scale, row in zip(VIEW_AT_SCALE, np.reshape(psnr, (len(scenes), -1, 4)).mean(axis=0), strict=True):
        print(f"  at {scale} times the baseline: {row.round(2)}")
    harm(
        (f"{scene.name} {view}", media.read_pair(scene / "view1.png", scene / view))
        for scene in scenes
        for view in ("view2.png", "view5.png")
    )


def synth(count: str = "50", first: str = "7100") -> None:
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
    harm(pairs)


def nearest_m(pair: StereoPair, headset: Headset) -> float:
    try:
        return stereolint.comfort(pair, display=headset).nearest_m
    except stereolint.StereolintError:
        return np.inf


def report_nearest(name: str, ratios: list[float]) -> None:
    errors = np.abs(np.subtract(ratios, 1))
    print(f"{name}: {np.sum(errors <= 0.2)} of {len(errors)} within 20%, median {np.median(errors):.1%}")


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
                ratios.append(nearest_m(pair, headset) / note["near_m"])
        report_nearest(folder.name, ratios)


def faint(count: str = "40", first: str = "30000") -> None:
    """Scenes whose nearest 1% is within 1 m, and has detail along the rows in under 30% of its pixels."""
    from stereolint.synth import random_rig, render

    ratios, seeds = [], itertools.count(int(first))
    while len(ratios) < int(count):
        seed = next(seeds)
        sample = render(seed, rig=random_rig(np.random.default_rng(seed + 1), plain=True))
        near_m = np.quantile(sample.depth_m[1], 0.01)
        if near_m < 1 and changes_along_rows(sample.pair.right)[sample.depth_m[1] <= 1.2 * near_m].mean() < 0.3:
            ratios.append(nearest_m(sample.pair, sample.rig.headset) / near_m)
    report_nearest("faint", ratios)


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
    commands = {command.__name__: command for command in (middlebury, synth, photos, faint, nearest, lenses, video)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])

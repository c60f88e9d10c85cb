"""Writes rendered scenes as a labelled folder, which `stereolint eval` reads."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.displays import Headset
from stereolint.core.errors import UsageError
from stereolint.core.files import atomic
from stereolint.core.pair import StereoPair
from stereolint.media import save_picture
from stereolint.synth.faults.views import FRAMES_A_SECOND
from stereolint.synth.rigs import Rig
from stereolint.synth.samples import Sample, render, render_clip

COLUMNS = (
    "file",
    "label",
    "category",
    "eye",
    "area",
    "first_frame",
    "last_frame",
    "hfov_deg",
    "frustum_offset_px",
    "ipd_m",
    "note",
)


@dataclass(frozen=True)
class Order:
    """What to render. The arguments of `render` have the same meaning here."""

    categories: Sequence[str]
    fault_share: float = 0.5
    headset: Headset | None = None
    size: tuple[int, int] | None = None
    baseline_scale: float = 1.0
    world: str | None = None
    modern: bool = False
    frames: int = 1
    """More than one makes H.264 clips."""
    truth: bool = False
    """Also write each pair's clean twin, disparity, occlusion and depth."""


def write_folder(folder: Path, order: Order, seeds: range) -> Iterator[Path]:
    """Render a file for each seed, and yield each as it is done. The labels cover whatever was finished."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder; choose a new one")
    rows = []
    try:
        for seed in seeds:
            rows.append(_write(folder, order, seed))
            yield folder / "frames" / str(rows[-1]["file"])
    finally:
        if rows:
            with atomic(folder / "labels.csv") as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
                table = csv.DictWriter(file, COLUMNS)
                table.writeheader()
                table.writerows(rows)


def _write(folder: Path, order: Order, seed: int) -> dict[str, object]:
    """Write one seed's files, and give its row of the labels."""
    category, stem = _category(order, seed), f"{seed:06}"
    options: dict[str, Any] = {
        "category": category,
        "rig": order.headset and Rig(order.headset, order.headset.eye_size(512), supersample=2),
        "size": order.size,
        "world": order.world,
        "modern": order.modern,
        "baseline_scale": order.baseline_scale,
    }
    sample = render(seed, **options)
    row = _labels(sample, order.baseline_scale)
    if order.frames == 1:
        _write_picture(folder, stem, sample)
        if order.truth:
            _write_truth(folder, stem, sample)
        return row | {"file": f"{stem}.png"}
    span = (order.frames // 3, 2 * order.frames // 3)
    clip = render_clip(seed, order.frames, span=span, **options)
    write_clip(folder / "frames" / f"{stem}.mp4", (frame.pair for frame in clip))
    if category:
        row["first_frame"], row["last_frame"] = span
    return row | {"file": f"{stem}.mp4"}


def _category(order: Order, seed: int) -> str | None:
    """Faults are spread evenly over the seeds, and take the categories in turn."""
    faults_before = int(seed * order.fault_share)
    if int((seed + 1) * order.fault_share) == faults_before:
        return None
    return order.categories[faults_before % len(order.categories)]


def _labels(sample: Sample, baseline_scale: float) -> dict[str, object]:
    headset = sample.rig.headset
    row: dict[str, object] = {
        "label": "fault" if sample.planted else "clean",
        "hfov_deg": round(float(np.degrees(2 * np.arctan(0.5 / headset.focal))), 1),
        "frustum_offset_px": round(headset.offset * sample.rig.size[0], 1),
        "ipd_m": round(headset.ipd_m * baseline_scale, 4),
    }
    if sample.planted:
        row |= {
            "category": sample.category,
            "eye": "both" if sample.planted.fault.both else sample.eye,
            "area": round(float(sample.mask.mean()), 5),
            "note": sample.planted.fault.cause,
        }
    return row


def _write_picture(folder: Path, stem: str, sample: Sample) -> None:
    save_picture(folder / "frames" / f"{stem}.png", np.hstack(sample.pair.eyes))
    if sample.planted:
        masks = [sample.mask * (sample.eye == eye) for eye in EYES]
        save_picture(folder / "masks" / f"{stem}.png", np.hstack(masks) * np.uint8(255))


def _write_truth(folder: Path, stem: str, sample: Sample) -> None:
    save_picture(folder / "clean" / f"{stem}.png", np.hstack(sample.clean.eyes))
    with atomic(folder / "truth" / f"{stem}.npz") as scratch:
        np.savez_compressed(
            scratch, format=1, disparity_px=sample.disparity, occlusion=sample.occlusion, depth_m=sample.depth_m
        )


def write_clip(path: Path, pairs: Iterable[StereoPair], *, bits_a_pixel: float = 0.15) -> None:
    """Encode pairs side by side as H.264, by default at about the rate of a headset's recorder."""
    import av

    with atomic(path) as scratch, av.open(f"file:{scratch}", "w", "mp4") as file:
        stream = file.add_stream("libx264", FRAMES_A_SECOND, {"preset": "veryfast"})
        for count, pair in enumerate(pairs):
            frame = np.hstack(pair.eyes)[: pair.size[1] // 2 * 2]
            if not count:
                encoder = stream.codec_context
                encoder.height, encoder.width = frame.shape[:2]
                encoder.bit_rate = round(bits_a_pixel * FRAMES_A_SECOND * encoder.width * encoder.height)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode())

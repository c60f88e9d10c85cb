"""Writes rendered scenes as a labelled folder, which `stereolint eval` reads."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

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
    # Faults are spread evenly over the seeds, and take the categories in turn.
    number = int(seed * order.fault_share)
    category = (
        order.categories[number % len(order.categories)] if int((seed + 1) * order.fault_share) > number else None
    )
    rig = order.headset and Rig(order.headset, order.headset.eye_size(512), supersample=2)
    options = {
        "category": category,
        "rig": rig,
        "size": order.size,
        "world": order.world,
        "modern": order.modern,
        "baseline_scale": order.baseline_scale,
    }
    sample, stem = render(seed, **options), f"{seed:06}"  # type: ignore[arg-type]
    headset = sample.rig.headset
    row: dict[str, object] = {
        "file": f"{stem}.png" if order.frames == 1 else f"{stem}.mp4",
        "label": "fault" if category else "clean",
        "hfov_deg": round(float(np.degrees(2 * np.arctan(0.5 / headset.focal))), 1),
        "frustum_offset_px": round(headset.offset * sample.rig.size[0], 1),
        "ipd_m": round(headset.ipd_m * order.baseline_scale, 4),
    }
    if sample.planted:
        eye = "both" if sample.planted.fault.both else sample.eye
        row |= {
            "category": category,
            "eye": eye,
            "area": round(float(sample.mask.mean()), 5),
            "note": sample.planted.fault.cause,
        }
    if order.frames > 1:
        span = (order.frames // 3, 2 * order.frames // 3)
        clip = render_clip(seed, order.frames, span=span, **options)  # type: ignore[arg-type]
        write_clip(folder / "frames" / f"{stem}.mp4", (frame.pair for frame in clip))
        return row | ({"first_frame": span[0], "last_frame": span[1]} if category else {})
    save_picture(folder / "frames" / f"{stem}.png", np.hstack(sample.pair.eyes))
    if category:
        masks = [sample.mask * (sample.eye == eye) for eye in ("left", "right")]
        save_picture(folder / "masks" / f"{stem}.png", np.hstack(masks) * np.uint8(255))
    if order.truth:
        _write_truth(folder, stem, sample)
    return row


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

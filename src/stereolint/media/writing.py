"""Pairs back into picture files."""

import io
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from stereolint.displays import Headset
from stereolint.errors import OutputError, UsageError
from stereolint.files import PathLike, atomic
from stereolint.media import jpeg_tags
from stereolint.media.packing import ANAGLYPH, output_layout, pack, stretch
from stereolint.media.pictures import to_depth
from stereolint.media.rig import RIG_KEY, Record
from stereolint.pair import EYES, Picture, StereoPair

TWO_FILES = "two-files"
_PNG_HEADER_BYTES = 33
_FORMATS = {
    suffix: name
    for name, suffixes in {
        "PNG": ".png .pns",
        "JPEG": ".jpg .jpeg .jpe .jfif .jps .mpo",
        "TIFF": ".tif .tiff",
        "WEBP": ".webp",
        "BMP": ".bmp",
        "TGA": ".tga",
        "AVIF": ".avif",
        "HEIF": ".heic .heif .hif",
    }.items()
    for suffix in suffixes.split()
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "WEBP": {"lossless": True, "exact": True},
    "AVIF": {"quality": 95, "subsampling": "4:4:4"},
    "HEIF": {"quality": 95},
}


def save_picture(path: PathLike, rgb: np.ndarray, **options: Any) -> None:
    """Write an RGB or grey array in the format that the suffix names. Options go to Pillow."""
    _store({Path(path): _encode(rgb, _format(path), **options)})


def save_capture(
    path: PathLike,
    rgb: np.ndarray,
    *,
    layout: str = "sbs",
    display: Headset | None = None,
    fills: bool = True,
    **notes: Any,
) -> None:
    """Write a PNG with its layout, its headset and any notes that JSON can hold.

    Without `fills`, the eyes are looked for as in any screenshot.
    """
    _store(
        {
            Path(path): _encode(
                rgb, "PNG", pnginfo=_rig_chunk(Record(layout, fills and layout != "auto", display, notes))
            )
        }
    )


def output_paths(path: PathLike, layout: str | None = None) -> list[Path]:
    """The files that `write_pair` writes."""
    path = Path(path)
    return [path.with_stem(f"{path.stem}_{eye}") for eye in EYES] if layout == TWO_FILES else [path]


def write_pair(
    path: PathLike, pair: StereoPair, left: np.ndarray, right: np.ndarray, *, layout: str | None = None
) -> list[Path]:
    """Write new eyes for a pair, keeping its layout, surroundings, colour profile and bit depth where the format can.

    `layout` is a value of `--layout`, "two-files" or "anaglyph". The suffix decides for JPS, PNS and MPO.
    """
    kind, suffix, paths = _format(path), Path(path).suffix.lower(), output_paths(path, layout)
    sources = pair.pictures or (Picture(pair.left),)
    as_vr180 = pair.layout == "vr180" and suffix in (".jpg", ".jpeg") and not layout
    if layout == TWO_FILES or suffix == ".mpo" or as_vr180:
        eyes = [
            _encode(stretch(eye, pair.pixel_aspect), kind, icc_profile=source.icc_profile, exif=source.exif)
            for eye, source in ((left, sources[0]), (right, sources[-1]))
        ]
        if layout != TWO_FILES:
            eyes = [jpeg_tags.vr180(eyes[0], eyes[1], pair.size, pair.projection) if as_vr180 else jpeg_tags.mpo(*eyes)]
        _store(dict(zip(paths, eyes, strict=True)))
        return paths

    if suffix in (".jps", ".pns") and not layout:
        layout = "crossed"
    pixels, source = pack(pair, left, right, layout), sources[0]
    options: dict[str, Any] = {"icc_profile": source.icc_profile, "exif": source.exif}
    if source.alpha is not None and source.alpha.shape == pixels.shape[:2] and kind not in ("JPEG", "BMP"):
        pixels = np.dstack([pixels, to_depth(source.alpha, pixels.dtype)])
    packed = None if layout == ANAGLYPH else output_layout(pair, layout)
    if packed and pair.projection:
        packed = replace(packed, span_deg=pair.projection.span_deg)
    # Pixels show neither the order of the eyes nor a squeeze, so the file must say it.
    tagged = packed if packed and packed.name not in ("sbs", "tb") else None
    headset = pair.display if isinstance(pair.display, Headset) else None
    if packed and kind == "PNG" and (tagged or headset or pair.notes):
        options["pnginfo"] = _rig_chunk(Record(packed.name, _fills(pair, pixels), headset, pair.notes))
    data = _encode(pixels, kind, **options)
    _store({paths[0]: jpeg_tags.with_jps_descriptor(data, tagged) if tagged and kind == "JPEG" else data})
    return paths


def _fills(pair: StereoPair, pixels: np.ndarray) -> bool:
    repacked = not pair.pictures or pixels.shape[:2] != pair.pictures[0].rgb.shape[:2]
    return repacked or pixels.shape[0] * pixels.shape[1] == 2 * pair.size[0] * pair.size[1]


def _rig_chunk(record: Record) -> PngImagePlugin.PngInfo:
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text(RIG_KEY, record.to_text())
    return chunks


def _format(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise UsageError(f"cannot write {path}: a picture's name must end in one of {' '.join(_FORMATS)}")
    return _FORMATS[suffix]


def _encode(pixels: np.ndarray, kind: str, **options: Any) -> bytes:
    options = _OPTIONS.get(kind, {}) | {name: value for name, value in options.items() if value is not None}
    buffer = io.BytesIO()
    try:
        if kind == "PNG":
            return _encode_png(pixels, options)
        if kind == "TIFF" and pixels.dtype == np.uint16:  # Pillow writes no 16-bit colour
            import tifffile

            tifffile.imwrite(buffer, pixels, compression="zlib", iccprofile=options.get("icc_profile"))
        elif kind == "HEIF":
            import pillow_heif

            pillow_heif.from_pillow(Image.fromarray(to_depth(pixels, np.uint8))).save(buffer, **options)
        else:
            Image.fromarray(to_depth(pixels, np.uint8)).save(buffer, kind, **options)
    except (OSError, ValueError, RuntimeError, cv2.error) as error:
        raise OutputError(f"cannot write this picture as {kind}: {error}") from error
    return buffer.getvalue()


def _encode_png(pixels: np.ndarray, options: dict[str, Any]) -> bytes:
    """OpenCV is twice as fast and writes 16 bits. Pillow supplies the chunks that go between header and pixels."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    png, donor = cv2.imencode(".png", pixels)[1].tobytes(), io.BytesIO()
    Image.new("RGB", (1, 1)).save(donor, "PNG", **options)
    chunks = donor.getvalue()[_PNG_HEADER_BYTES:].rpartition(b"IDAT")[0][:-4]
    return png[:_PNG_HEADER_BYTES] + chunks + png[_PNG_HEADER_BYTES:]


def _store(files: dict[Path, bytes]) -> None:
    """All of the files appear, or none."""
    with ExitStack() as stack:
        for path, data in files.items():
            stack.enter_context(atomic(path)).write_bytes(data)

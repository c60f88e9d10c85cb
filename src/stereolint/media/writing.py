"""Pairs back into picture files."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from stereolint.core.boxes import EYES
from stereolint.core.displays import Headset
from stereolint.core.errors import OutputError, UsageError
from stereolint.core.files import PathLike, atomic
from stereolint.core.pair import Picture, StereoPair
from stereolint.media.formats import mpo, vr_photo
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord
from stereolint.media.formats.containers import SPATIAL_HEIC, VR180
from stereolint.media.formats.layout_tags import PNG_HEADER_BYTES, with_jps_descriptor, with_ster_chunk
from stereolint.media.layouts import Layout, layout_in_name
from stereolint.media.packing import ANAGLYPH, output_layout, pack, stretch
from stereolint.media.pictures import to_depth

TWO_FILES = "two-files"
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
}


def save_picture(path: PathLike, rgb: np.ndarray, **options: Any) -> None:
    """Write an RGB or grey array in the format that the suffix names. Options go to Pillow."""
    _store({Path(path): _encode(rgb, _format(path), Picture(rgb), **options)})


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
    record = CaptureRecord(layout, fills and layout != "auto", display, notes)
    _store({Path(path): _encode(rgb, "PNG", Picture(rgb), pnginfo=_rig_chunk(record))})


def output_paths(path: PathLike, layout: str | None = None) -> list[Path]:
    """The files that `write_pair` writes."""
    path = Path(path)
    return [path.with_stem(f"{path.stem}_{eye}") for eye in EYES] if layout == TWO_FILES else [path]


def write_pair(
    path: PathLike,
    pair: StereoPair,
    left: np.ndarray,
    right: np.ndarray,
    *,
    layout: str | None = None,
    baseline_scale: float | None = None,
    shift_px: float = 0,
) -> list[Path]:
    """Write new eyes for a pair, keeping its layout, surroundings, colour profile and bit depth where the format can.

    `layout` is a value of `--layout`, "two-files" or "anaglyph". The suffix decides for JPS, PNS and MPO.
    `baseline_scale` and `shift_px` say how the eyes were changed, which a spatial photo's camera data must follow.
    """
    kind, suffix, paths = _format(path), Path(path).suffix.lower(), output_paths(path, layout)
    sources = pair.pictures or (Picture(pair.left),)
    container = None if layout else (pair.layout, suffix if kind == "JPEG" else kind)

    def apart() -> list[bytes]:
        eyes = (left, sources[0]), (right, sources[-1])
        return [_encode(stretch(eye, pair.pixel_aspect), kind, source) for eye, source in eyes]

    if layout == TWO_FILES:
        files = apart()
    elif suffix == ".mpo":
        files = [mpo.join(*apart())]
    elif container in ((VR180, ".jpg"), (VR180, ".jpeg")):
        outer, inner = apart()
        files = [vr_photo.with_tags(outer, _xmp_tags(pair), inner)]
    elif container == (SPATIAL_HEIC, "HEIF"):
        from stereolint.media.formats import heif

        with _encoding(kind):
            files = [heif.encode_spatial((left, sources[0]), (right, sources[1]), baseline_scale, shift_px != 0)]
    else:
        layout = layout or ("crossed" if suffix in (".jps", ".pns") else None)
        files = [_encode_packed(pack(pair, left, right, layout), paths[0], pair, layout)]
    _store(dict(zip(paths, files, strict=True)))
    return paths


def _encode_packed(pixels: np.ndarray, path: Path, pair: StereoPair, layout: str | None) -> bytes:
    """Both eyes in one picture, tagged with what its pixels cannot show or its name would deny."""
    kind, source = _format(path), (pair.pictures or [Picture(pair.left)])[0]
    if source.alpha is not None and source.alpha.shape == pixels.shape[:2] and kind not in ("JPEG", "BMP"):
        pixels = np.dstack([pixels, to_depth(source.alpha, pixels.dtype)])
    if layout == ANAGLYPH or kind not in ("JPEG", "PNG"):
        return _encode(pixels, kind, source)
    packed, named = output_layout(pair, layout), layout_in_name(path)
    if pair.projection:
        packed = replace(packed, span_deg=pair.projection.span_deg)
    needs_tag = packed.name not in ("sbs", "tb") or bool(named.right_first or named.half)
    if kind == "JPEG":
        jpeg = _encode(pixels, kind, source)
        if (tags := _xmp_tags(pair)) and pixels.shape == source.rgb.shape:
            jpeg = vr_photo.with_tags(jpeg, tags)
        return with_jps_descriptor(jpeg, packed) if needs_tag else jpeg
    headset = pair.display if isinstance(pair.display, Headset) else None
    padding_px = _ster_padding(pair, pixels, packed)
    recorded = headset or pair.notes or (needs_tag and (padding_px is None or pair.projection))
    record = CaptureRecord(packed.name, _fills(pair, pixels), headset, pair.notes)
    png = _encode(pixels, kind, source, pnginfo=_rig_chunk(record) if recorded else None)
    return with_ster_chunk(png, packed) if padding_px or (needs_tag and padding_px == 0) else png


def _ster_padding(pair: StereoPair, pixels: np.ndarray, packed: Layout) -> int | None:
    """What lies between the eyes, if they lie as PNG's own tag demands."""
    (height, width), padding_px = pixels.shape[:2], -pixels.shape[1] % 16
    fits = packed.packing == "sbs" and pair.pixel_aspect == 1 and pair.size == ((width - padding_px) / 2, height)
    at_the_sides = sorted(place.x for place in pair.placements) == [0, width - pair.size[0]]
    return padding_px if fits and padding_px < 8 and (at_the_sides or not padding_px) else None


def _xmp_tags(pair: StereoPair) -> vr_photo.Tags:
    return next((picture.tags for picture in pair.pictures if isinstance(picture, vr_photo.TaggedPicture)), {})


def _fills(pair: StereoPair, pixels: np.ndarray) -> bool:
    repacked = not pair.pictures or pixels.shape[:2] != pair.pictures[0].rgb.shape[:2]
    return repacked or pixels.shape[0] * pixels.shape[1] == 2 * pair.size[0] * pair.size[1]


def _rig_chunk(record: CaptureRecord) -> PngImagePlugin.PngInfo:
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text(RIG_KEY, record.to_text())
    return chunks


def _format(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise UsageError(f"cannot write {path}: a picture's name must end in one of {' '.join(_FORMATS)}")
    return _FORMATS[suffix]


@contextmanager
def _encoding(kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError, cv2.error) as error:
        raise OutputError(f"cannot write this picture as {kind}: {error}") from error


def _encode(pixels: np.ndarray, kind: str, source: Picture, **options: Any) -> bytes:
    """New pixels with the metadata of `source`."""
    options = {"icc_profile": source.icc_profile, "exif": source.exif} | _OPTIONS.get(kind, {}) | options
    options = {name: value for name, value in options.items() if value is not None}
    buffer = io.BytesIO()
    with _encoding(kind):
        if kind == "PNG":
            return _encode_png(pixels, options)
        if kind == "HEIF":
            from stereolint.media.formats import heif

            return heif.encode((pixels, source))
        if kind == "TIFF" and pixels.dtype == np.uint16:  # Pillow writes no 16-bit colour
            import tifffile

            tifffile.imwrite(buffer, pixels, compression="zlib", iccprofile=options.get("icc_profile"))
        else:
            if kind == "TIFF" and "exif" in options:  # libtiff, which compresses, cannot write a camera's EXIF data
                del options["compression"]
            Image.fromarray(to_depth(pixels, np.uint8)).save(buffer, kind, **options)
    return buffer.getvalue()


def _encode_png(pixels: np.ndarray, options: dict[str, Any]) -> bytes:
    """OpenCV is twice as fast and writes 16 bits. Pillow supplies the chunks that go between header and pixels."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    png, donor = cv2.imencode(".png", pixels)[1].tobytes(), io.BytesIO()
    Image.new("RGB", (1, 1)).save(donor, "PNG", **options)
    chunks = donor.getvalue()[PNG_HEADER_BYTES:].rpartition(b"IDAT")[0][:-4]
    return png[:PNG_HEADER_BYTES] + chunks + png[PNG_HEADER_BYTES:]


def _store(files: dict[Path, bytes]) -> None:
    """All of the files appear, or none."""
    with ExitStack() as stack:
        for path, data in files.items():
            stack.enter_context(atomic(path)).write_bytes(data)

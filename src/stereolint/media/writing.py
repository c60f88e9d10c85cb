"""Pairs back into picture files."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.displays import Headset
from stereolint.core.files import PathLike, atomic
from stereolint.core.pair import Picture, StereoPair
from stereolint.media.formats import mpo, vr_photo
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord
from stereolint.media.formats.containers import SPATIAL_HEIC, VR180
from stereolint.media.formats.dumps.linear import LinearPicture
from stereolint.media.formats.encoding import WITHOUT_ALPHA, encode, encoding, format_of
from stereolint.media.formats.facts import ALPHA, STEREO_TAG, Fact, in_words, lost_depth, lost_shift
from stereolint.media.formats.heif import heic
from stereolint.media.formats.layout_tags import ster_padding_px, with_jps_descriptor, with_ster_chunk
from stereolint.media.formats.metadata import xmp
from stereolint.media.formats.metadata.model import Metadata
from stereolint.media.formats.metadata.reading import RIG, metadata_of, read_metadata
from stereolint.media.formats.png_chunks import text_chunk, with_chunks
from stereolint.media.layouts import Layout, layout_in_name
from stereolint.media.packing import ANAGLYPH, is_packed_in_place, output_layout, pack, stretch, with_alpha

TWO_FILES = "two-files"
_POINT_ELSEWHERE = ("xmpNote", "GImage", "GAudio", "GDepth", "hdrgm", "Container", "GContainer", "GCamera")
"""XMP namespaces that describe further data in the file, which would mislead a reader once that is gone."""
_RIGHT_EYE = Fact("the XMP data", "GImage")


class Written(NamedTuple):
    paths: list[Path]
    left_out: list[str]
    """What the input held or said of itself and these files do not, in words."""


def save_picture(path: PathLike, rgb: np.ndarray, **metadata: Any) -> None:
    """Write an RGB or grey array in the format that the suffix names, with any fields of `Metadata`."""
    _store({Path(path): encode(rgb, format_of(path), Metadata(**metadata))})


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
    _store({Path(path): _with_record(encode(rgb, "PNG", Metadata()), record)})


def output_paths(path: PathLike, layout: str | None = None) -> list[Path]:
    """The files that `save_pair` writes."""
    path = Path(path)
    return [path.with_stem(f"{path.stem}_{eye}") for eye in EYES] if layout == TWO_FILES else [path]


def save_pair(
    path: PathLike,
    pair: StereoPair,
    left: np.ndarray,
    right: np.ndarray,
    *,
    layout: str | None = None,
    baseline_scale: float | None = None,
) -> Written:
    """Write new eyes for a pair, keeping its layout, surroundings, bit depth and metadata where the format can.

    An eye is RGBA, or RGB to keep the pair's alpha. `layout` is a value of `--layout`, "two-files" or "anaglyph". The
    suffix decides for JPS, PNS and MPO. `baseline_scale` is the new baseline over the old, which camera data follows.
    """
    output = _Output(Path(path), format_of(path), pair, layout, baseline_scale)
    sources = [_Source(picture, metadata_of(picture)) for picture in pair.pictures or [Picture(pair.left)]]
    eyes = [left, right]
    if pair.alpha or any(eye.shape[2] == 4 for eye in eyes):
        eyes = [with_alpha(eye, alpha) for eye, alpha in zip(eyes, pair.alpha or (None, None), strict=True)]
    files, pictures = output.encode(eyes, sources[0], sources[-1])
    paths = output_paths(path, layout)
    _store(dict(zip(paths, files, strict=True)))
    return Written(paths, in_words(output.losses(sources, pictures)))


class _Source(NamedTuple):
    """A picture that is being replaced."""

    picture: Picture
    metadata: Metadata

    def kept(self, *stale: str) -> Metadata:
        """The metadata to write again, without these XMP namespaces."""
        return replace(self.metadata, xmp=xmp.without(self.metadata.xmp, *_POINT_ELSEWHERE, *stale))


@dataclass
class _Output:
    """How one pair is written."""

    path: Path
    kind: str
    pair: StereoPair
    layout: str | None
    baseline_scale: float | None

    def __post_init__(self) -> None:
        self._suffix = self.path.suffix.lower()
        self._is_mpo = self._suffix == ".mpo" and self.layout != TWO_FILES
        self._is_vr_photo = not self.layout and self.pair.layout == VR180 and self._suffix in (".jpg", ".jpeg")
        self._is_spatial = not self.layout and self.pair.layout == SPATIAL_HEIC and self.kind == "HEIF"
        self._lacks_tag = False

    def encode(self, eyes: list[np.ndarray], *sources: _Source) -> tuple[list[bytes], list[bytes]]:
        """The files, and the encoded pictures in them."""
        if self._is_spatial:
            views = [(eye, source.kept(), source.picture) for eye, source in zip(eyes, sources, strict=True)]
            with encoding(self.kind):
                files = [heic.encode_spatial(views[0], views[1], self.baseline_scale, self.pair.player_shift)]
            return files, files
        if not (self.layout == TWO_FILES or self._is_mpo or self._is_vr_photo):
            files = [self._packed(eyes, sources[0])]
            return files, files
        keeps_angles = eyes[0].shape[:2] == self.pair.left.shape[:2]
        eyes = [stretch(eye, self.pair.pixel_aspect) for eye in eyes]
        right = self._picture(eyes[1], sources[1], keeps_angles)
        left = self._picture(eyes[0], sources[0], keeps_angles, right if self._is_vr_photo else None)
        if self._is_mpo:
            files = [mpo.join(left, right, [source.picture for source in sources], self.baseline_scale)]
        else:
            files = [left] if self._is_vr_photo else [left, right]
        return files, [left, right]

    def losses(self, sources: Sequence[_Source], written: list[bytes]) -> set[Fact]:
        """What the sources say and the pictures that were written do not."""
        after = [read_metadata(data) for data in written]
        kept = {fact for metadata in after for fact in metadata.facts()}
        if self.kind not in WITHOUT_ALPHA and self.layout != ANAGLYPH:
            kept.add(ALPHA)
        if self.pair.layout == VR180:
            kept.add(_RIGHT_EYE)
        lost = {fact for source in sources for fact in source.metadata.facts()} - kept
        lost |= lost_depth(max(source.metadata.bits for source in sources), after[0].bits)
        lost |= lost_shift(0 if self._is_spatial else self.pair.player_shift)
        if self._lacks_tag:
            lost.add(STEREO_TAG)
        for picture, _ in sources:
            if isinstance(picture, LinearPicture) and self.kind != "EXR":
                lost.add(Fact("the linear light", "written as it is shown"))
            keeps_baseline = self._is_mpo and self.baseline_scale is not None
            if isinstance(picture, mpo.Viewpoint) and picture.baseline_m and not keeps_baseline:
                lost.add(Fact("the camera data", "position"))
        return lost

    def _picture(self, pixels: np.ndarray, source: _Source, keeps_angles: bool, right: bytes | None = None) -> bytes:
        """One picture. Its angles as a panorama no longer hold once it is cropped or packed anew."""
        metadata = source.kept() if keeps_angles else source.kept("GPano")
        tags = getattr(source.picture, "tags", {})
        if self.kind != "JPEG" or not tags:
            return encode(pixels, self.kind, metadata, source.picture)
        tags = {name: value for name, value in tags.items() if keeps_angles or not name.startswith("GPano")}
        return vr_photo.with_tags(encode(pixels, self.kind, replace(metadata, xmp=b"")), tags, right, metadata.xmp)

    def _packed(self, eyes: list[np.ndarray], source: _Source) -> bytes:
        """Both eyes in one picture, tagged with what its pixels cannot show or its name would deny."""
        pair, layout = self.pair, self.layout or ("crossed" if self._suffix in (".jps", ".pns") else None)
        pixels, in_place = pack(pair, eyes[0], eyes[1], layout), is_packed_in_place(pair, eyes[0], layout)
        data = self._picture(pixels, source, keeps_angles=in_place or layout == ANAGLYPH)
        if layout == ANAGLYPH:
            return data
        packed, named = output_layout(pair, layout), layout_in_name(self.path)
        if pair.projection:
            packed = replace(packed, span_deg=pair.projection.span_deg)
        needs_tag = packed.name not in ("sbs", "tb") or bool(named.right_first or named.half)
        if self.kind == "JPEG":
            return with_jps_descriptor(data, packed) if needs_tag else data
        if self.kind != "PNG":  # no other format has a tag, so only the name can say it
            self._lacks_tag = (bool(named.right_first), bool(named.half)) != (packed.right_first, packed.half)
            return data
        headset = pair.display if isinstance(pair.display, Headset) else None
        padding_px = _ster_padding(pair, pixels, packed)
        has_rig = headset or pair.notes or RIG in source.metadata.others
        ster_says_all = padding_px is not None and not pair.projection
        if has_rig or (needs_tag and not ster_says_all):
            fills = not in_place or pixels.shape[0] * pixels.shape[1] == 2 * pair.size[0] * pair.size[1]
            data = _with_record(data, CaptureRecord(packed.name, fills, headset, pair.notes))
        return with_ster_chunk(data, packed) if padding_px or (needs_tag and padding_px == 0) else data


def _ster_padding(pair: StereoPair, pixels: np.ndarray, packed: Layout) -> int | None:
    """What lies between the eyes, if they lie as PNG's own tag demands."""
    height, width = pixels.shape[:2]
    padding_px = ster_padding_px(width)
    if padding_px is None or packed.packing != "sbs" or pair.pixel_aspect != 1:
        return None
    fills = pair.size == ((width - padding_px) / 2, height)
    at_the_sides = sorted(place.x for place in pair.placements) == [0, width - pair.size[0]]
    return padding_px if fills and (at_the_sides or not padding_px) else None


def _with_record(png: bytes, record: CaptureRecord) -> bytes:
    return with_chunks(png, [text_chunk(RIG_KEY, record.to_text())])


def _store(files: dict[Path, bytes]) -> None:
    """All of the files appear, or none."""
    with ExitStack() as stack:
        for path, data in files.items():
            stack.enter_context(atomic(path)).write_bytes(data)

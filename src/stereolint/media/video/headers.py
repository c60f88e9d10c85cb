"""What a written video says of its eyes, and putting that into the header, most of which PyAV cannot write."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stereolint.core.errors import UsageError
from stereolint.core.pair import StereoPair
from stereolint.media.formats.iso_boxes import boxed
from stereolint.media.formats.movie import matroska, mp4, nal
from stereolint.media.formats.movie.sphere import V1_BOX, V1_TAG
from stereolint.media.layouts import layout_of
from stereolint.media.packing import ANAGLYPH, is_packed_in_place, output_layout
from stereolint.media.video.codecs import MATROSKA, MP4
from stereolint.media.video.reading import Video

XMP_BOX = b"uuid" + bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_STILL_TRUE = (b"SA3D", b"SAND", b"XMP_", XMP_BOX)
"""Boxes that FFmpeg drops, and that new pixels leave true: spatial sound, its head-locked part, and XMP."""
_STEREO_MODES = {
    "sbs": ("left_right", "right_left"),
    "tb": ("top_bottom", "bottom_top"),
    "interlaced": ("row_interleaved_lr", "row_interleaved_rl"),
}


@dataclass
class Header:
    """For an output in the container `form`, whose frames have eyes like `eye` packed as `asked`."""

    video: Video
    pair: StereoPair
    eye: np.ndarray
    asked: str | None
    form: str

    def __post_init__(self) -> None:
        tags, is_anaglyph = self.video.tags, self.asked == ANAGLYPH
        self.in_place = is_packed_in_place(self.pair, self.eye, self.asked)
        """Whether the frames are laid out as the input's are."""
        packed = None if is_anaglyph else output_layout(self.pair, self.asked)
        was_tagged = tags.layout.packing or len(self.pair.pictures) > len(self.video.paths)
        self.layout = packed if packed and (was_tagged or packed.right_first or self.asked) else None
        """What the stereo tags must say, if anything."""
        self.sphere = None if is_anaglyph else tags.sphere
        is_stretched = is_anaglyph or (not self.in_place and layout_of(self.pair.layout).packing)
        self.pixel_aspect = 1.0 if is_stretched else tags.pixel_aspect
        self._title = ""
        self._elements: matroska.Elements = {}
        if self.layout and self.layout.right_first and not mp4.st3d(self.layout) and self.form in MP4:
            raise UsageError("an MP4 cannot say that the right eye is on top; write .mkv, or another layout")

    def sei(self, codec: str) -> bytes:
        """The units for each key frame. Televisions take a packing to mean half size, so other tags are preferred."""
        if codec not in nal.CODECS:
            return b""
        had_packing = self.in_place and self.video.tracks[0].has_packing_sei
        says_packing = self.layout and (self.layout.half or had_packing)
        return nal.sei(codec, self.video.tags.hdr, self.layout if says_packing else None)

    def prepare(self, stream: Any) -> None:
        """Give the video stream what its muxer must know before it begins."""
        if self.form not in MATROSKA:
            return
        if self.layout and self.layout.packing:
            stream.metadata["stereo_mode"] = _STEREO_MODES[self.layout.packing][bool(self.layout.right_first)]
        if self.in_place and self.video.tags.sphere_xml:
            stream.metadata[V1_TAG] = self.video.tags.sphere_xml.decode(errors="replace")
        self._elements = self._display_size(stream.codec_context.width, stream.codec_context.height)
        self._elements |= matroska.hdr_elements(self.video.tags.hdr)
        self._elements |= matroska.sphere_elements(self.sphere) if self.sphere else {}
        self._title = next((stream.metadata.pop(key) for key in list(stream.metadata) if key.lower() == "title"), "")
        stream.metadata["title"] = matroska.placeholder(self._elements, self._title)

    def finish(self, path: Path) -> None:
        """Complete the file that the muxer has closed."""
        if self.form in MATROSKA:
            matroska.rewrite_video_track(path, self._elements, self._title)
        elif self.form in MP4:
            tags, before, after = self.video.tags, mp4.read_boxes(self.video.paths[0]), mp4.read_boxes(path)
            own_sphere = before.get(mp4.VIDEO_ENTRY, {}).get(b"sv3d")
            entry = [self.layout and mp4.st3d(self.layout), self.sphere and (own_sphere or self.sphere.to_box())]
            entry += [boxed(kind, body) for kind, body in tags.hdr.items()]
            mp4.add_boxes(path, b"".join(box for box in entry if box))
            if self.in_place and tags.sphere_xml:
                mp4.add_boxes(path, boxed(V1_BOX[:4], V1_BOX[4:] + tags.sphere_xml), mp4.VIDEO_TRACK)
            for place, boxes in before.items():
                missing = (kind for kind in _STILL_TRUE if kind in boxes and kind not in after.get(place, {}))
                mp4.add_boxes(path, b"".join(boxes[kind] for kind in missing), place)

    def _display_size(self, width: int, height: int) -> matroska.Elements:
        """The input's own, if the frames are as they were. Otherwise one eye's, or without a stereo tag the frame's."""
        tags = self.video.tags
        own = matroska.parse(matroska.video_track(self.video.paths[0]).get(matroska.VIDEO, b""))
        is_tagged_alike = bool(self.layout) == (matroska.STEREO_MODE in own)
        if own and self.in_place and is_tagged_alike and not tags.orientation.transposed:
            return {element: own[element] for element in (*matroska.DISPLAY_SIZE, *matroska.CROP) if element in own}
        packing = self.layout.packing if self.layout and not self.layout.half else None
        width, height = width // 2 if packing == "sbs" else width, height // 2 if packing == "tb" else height
        sides = round(width * self.pixel_aspect), height
        return {element: side.to_bytes(4) for element, side in zip(matroska.DISPLAY_SIZE, sides, strict=False)}

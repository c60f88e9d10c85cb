"""Naming what a video says about itself and its written copy does not, by reading both."""

import re
import struct
from pathlib import Path
from typing import Any

import av

from stereolint.core.errors import InputError, OutputError
from stereolint.media.formats import facts
from stereolint.media.formats.facts import Fact
from stereolint.media.formats.metadata.reading import read_metadata
from stereolint.media.formats.movie import matroska, mp4
from stereolint.media.formats.movie.sphere import DEGREE, V1_BOX
from stereolint.media.packing import ANAGLYPH
from stereolint.media.video.codecs import ANIMATIONS, CODECS, has_alpha
from stereolint.media.video.colour import bits_of
from stereolint.media.video.copying import own_tags, track_fact
from stereolint.media.video.headers import XMP_BOX, Header
from stereolint.media.video.moments import Track
from stereolint.media.video.opening import opened
from stereolint.media.video.side_data import side_data
from stereolint.media.video.tags import VideoTags, read_tags
from stereolint.media.video.tracks import find_tracks

_PACKING_SEI, _V1_TAGS = Fact("the frame-packing SEI"), Fact("the Spherical Video V1 tags")
_BOX_NAMES = {
    **dict.fromkeys((b"SA3D", b"SAND"), "the spatial sound"),
    **dict.fromkeys((b"vexu", b"hfov"), "Apple's spatial camera data"),
    **dict.fromkeys((b"dvcC", b"dvvC"), "the Dolby Vision data"),
    **dict.fromkeys((b"XMP_", XMP_BOX), "the XMP data"),
    b"clap": "the crop",
}
_KNOWN_BOXES = {
    V1_BOX,
    *b"ftyp moov mdat free skip wide moof mfra sidx styp mvhd iods mvex trak udta meta tkhd mdia edts tref".split(),
    *b"avcC hvcC lhvC vpcC av1C glbl esds wave dOps dfLa dac3 dec3 alac pcmC chan chnl srat btrt tapt".split(),
    *b"colr pasp fiel st3d sv3d mdcv clli amve SmDm CoLL".split(),
    *b"chpl name titl loci auth perf gnre dscp albm cprt yrrc".split(),
    *(b"\xa9" + name for name in b"nam ART aut alb day cmt inf des gen cpy too swr enc xyz mak mod key".split()),
}
"""They give a file its structure, or hold what is compared in another form."""
_KNOWN_ELEMENTS = {
    *(*matroska.FORM_OF_FRAME, matroska.VOID, matroska.CHECKSUM),
    *(*matroska.DISPLAY_SIZE, matroska.STEREO_MODE, matroska.COLOUR, matroska.PROJECTION),
}
"""The same for Matroska."""
_SIDE_DATA_NAMES = {
    **dict.fromkeys(("DOVI_RPU_BUFFER", "DOVI_METADATA"), "the Dolby Vision data"),
    "DYNAMIC_HDR_PLUS": "the HDR10+ data",
    "A53_CC": "the closed captions",
    "ICC_PROFILE": facts.PROFILE.subject,
}
_KNOWN_SIDE_DATA = {"STEREO3D", "SPHERICAL", "DISPLAYMATRIX", "SEI_UNREGISTERED", "PANSCAN", "GOP_TIMECODE"}
_KNOWN_SIDE_DATA |= {"MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL", "AMBIENT_VIEWING_ENVIRONMENT"}
_KNOWN_SIDE_DATA |= {"UNKNOWN_29", "UNKNOWN_30", "VIEW_ID", "3D_REFERENCE_DISPLAYS"}  # MV-HEVC's, unnamed in PyAV 18
_ENCODER_SETTINGS = re.compile(rb".{16}(x26[45]|Lavc)|GVJ\xdc", re.DOTALL)
"""How x264, x265, FFmpeg and Apple's encoder begin the note that they leave in a stream."""
_MADE_BY_MUXERS = ("handler_name", "service_provider", "service_name")


def find_losses(header: Header, written: Path, size: tuple[int, int]) -> set[Fact]:
    """`size` is that of the frames before any padding."""
    video, source = header.video, header.video.tracks[0]
    try:
        track = find_tracks(written)[0][0]
    except InputError as error:
        if header.form in ANIMATIONS:  # with one frame, it is a picture
            return _facts(source, video.tags)
        raise OutputError(f"the written video cannot be read back: {error}") from error
    before = _facts(source, video.tags) | _side_data_facts(video.side_data_kinds)
    if header.layout:
        before.add(facts.STEREO_TAG)
    if not header.in_place:
        before -= {_PACKING_SEI, _V1_TAGS}
    if len(video.tracks) > len(video.paths):
        before.discard(Fact("the video track's tags", "title"))  # it named one eye
    if header.asked == ANAGLYPH:
        before.discard(facts.STEREO_TAG)
    tags = read_tags(track)
    lost = before - _facts(track, tags)
    lost |= facts.lost_shift(header.pair.player_shift) | _coding_losses(source, track)
    if abs(tags.pixel_aspect / header.pixel_aspect - 1) > 0.01:
        lost.add(Fact("the pixel aspect ratio"))
    if (track.first_frame.width, track.first_frame.height) != size:
        lost.add(Fact("the odd frame size", "its edge is repeated once"))
    if video.unpaired:
        lost.add(Fact(f"{video.unpaired} frames that only one eye has"))
    for other in video.tracks[1:]:
        if other.path != source.path and other.index is not None:
            with opened(other.path) as container:
                more = (track_fact(stream).subject for stream in container.streams if stream.index != other.index)
                lost |= {Fact(f"{subject} of {other.path.name}") for subject in more}
    return lost


def _coding_losses(source: Track, written: Track) -> set[Fact]:
    old, new = source.first_frame, written.first_frame
    bits = read_metadata(source.path.read_bytes()).bits if source.index is None else bits_of(old)
    lost = facts.lost_depth(bits, bits_of(new))
    if not old.format.is_rgb and _chroma_share(new) < _chroma_share(old):
        lost.add(Fact("the colour resolution", f"{old.format.name} became {new.format.name}"))
    if has_alpha(old) and old.to_ndarray(format="rgba")[..., 3].min() < 255:
        lost.add(facts.ALPHA)
    if written.codec != source.codec and source.codec not in CODECS:
        lost.add(Fact("its own codec", f"{source.codec} became {written.codec}"))
    if old.interlaced_frame:
        lost.add(Fact("the interlacing"))
    if "DISPLAYMATRIX" in side_data(old) and old.rotation % 90:
        lost.add(Fact("the slant of the picture"))
    return lost


def _chroma_share(frame: av.VideoFrame) -> float:
    """Chroma samples to a pixel."""
    form = frame.format
    return 0 if len(form.components) < 3 else form.chroma_width(4) * form.chroma_height(4) / (4 * 4)


def _facts(track: Track, tags: VideoTags) -> set[Fact]:
    if track.index is None:
        return read_metadata(track.path.read_bytes()).facts()
    frame, data = track.first_frame, side_data(track.first_frame)
    found = facts.colour_facts(frame.color_primaries, frame.color_trc) | facts.hdr_facts(tags.hdr)
    found |= _box_facts(track.path) | _element_facts(track.path) | _side_data_facts(set(data))
    with opened(track.path) as container:
        found |= _container_facts(container, track.index)
    present = {facts.STEREO_TAG: tags.layout.packing, _PACKING_SEI: track.has_packing_sei, _V1_TAGS: tags.sphere_xml}
    found |= {fact for fact, is_present in present.items() if is_present}
    if "SEI_UNREGISTERED" in data and not _ENCODER_SETTINGS.match(data["SEI_UNREGISTERED"]):
        found.add(Fact("the maker's own SEI messages"))
    if tags.sphere:
        pose = tuple(round(angle / DEGREE, 2) for angle in tags.sphere.pose)
        found.add(Fact("the projection", value=(tags.sphere.shape, tags.sphere.body, pose)))
    elif "SPHERICAL" in data:
        found.add(Fact("the projection", value=struct.unpack_from("i", data["SPHERICAL"])))
    return found


def _container_facts(container: Any, index: int) -> set[Fact]:
    """Tracks that are left out altogether are named by the copier."""
    found = _tag_facts("the file's tags", container.metadata)
    if container.chapters():
        found.add(Fact("the chapters", value=len(container.chapters())))
    for stream in container.streams:
        if stream.index == index or stream.type in ("audio", "subtitle"):
            found |= _tag_facts(f"the {stream.type} track's tags", stream.metadata)
        layout = stream.codec_context.layout if stream.type == "audio" and stream.codec_context else None
        if layout and layout.nb_channels > 2 and "channels" not in layout.name:  # "6 channels" is no layout
            found.add(Fact("the sound's channel layout", layout.name))
    return found


def _tag_facts(subject: str, metadata: dict[str, str]) -> set[Fact]:
    tags = {key.lower(): value for key, value in own_tags(metadata).items()}
    return {
        Fact(subject, key) for key, value in tags.items() if value not in ("", "und") and key not in _MADE_BY_MUXERS
    }


def _side_data_facts(kinds: set[str]) -> set[Fact]:
    unknown = kinds - _KNOWN_SIDE_DATA
    return {Fact(_SIDE_DATA_NAMES[k]) if k in _SIDE_DATA_NAMES else Fact("the frames' side data", k) for k in unknown}


def _box_facts(path: Path) -> set[Fact]:
    kinds = {kind for boxes in mp4.read_boxes(path).values() for kind in boxes} - _KNOWN_BOXES
    return {
        Fact(_BOX_NAMES[kind]) if kind in _BOX_NAMES else Fact("the MP4 boxes", kind[:4].decode("latin-1"), kind)
        for kind in kinds
    }


def _element_facts(path: Path) -> set[Fact]:
    track = matroska.video_track(path)
    video = matroska.parse(track.get(matroska.VIDEO, b""))
    unknown = {element for element, body in video.items() if any(body)} - _KNOWN_ELEMENTS
    unknown |= {matroska.BLOCK_ADDITIONS} & set(track)
    return {
        Fact(_BOX_NAMES[b"clap"]) if element in matroska.CROP else Fact("the Matroska elements", f"{element:#x}")
        for element in unknown
    }

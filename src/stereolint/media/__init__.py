"""Files to pairs and back: containers, layouts, and finding the eyes in a screenshot."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stereolint.media.packing import anaglyph as anaglyph
    from stereolint.media.packing import pack as pack
    from stereolint.media.panorama import judge_views as judge_views
    from stereolint.media.panorama import perspective_views as perspective_views
    from stereolint.media.reading import PairLike as PairLike
    from stereolint.media.reading import read_pair as read_pair
    from stereolint.media.sources import Source as Source
    from stereolint.media.sources import discover as discover
    from stereolint.media.video import Frame as Frame
    from stereolint.media.video import Video as Video
    from stereolint.media.video import open_video as open_video
    from stereolint.media.video_writing import write_video as write_video
    from stereolint.media.writing import save_capture as save_capture
    from stereolint.media.writing import save_picture as save_picture
    from stereolint.media.writing import write_pair as write_pair

# Listing files must not wait for numpy, nor reading a picture for FFmpeg.
_NAMES = {
    "packing": ("anaglyph", "pack"),
    "panorama": ("judge_views", "perspective_views"),
    "reading": ("PairLike", "read_pair"),
    "sources": ("Source", "discover"),
    "video": ("Frame", "Video", "open_video"),
    "video_writing": ("write_video",),
    "writing": ("save_capture", "save_picture", "write_pair"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

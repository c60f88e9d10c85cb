"""Opening a video file with FFmpeg, and telling whether it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from stereolint.core.errors import InputError
from stereolint.media.formats.movie import matroska, mp4
from stereolint.media.pictures import enough_memory

# Without the list, a playlist named like a video could make FFmpeg open other files.
_FORMATS = "mov,matroska,avi,asf,flv,mpeg,mpegts,gif,ogg,mxf,yuv4mpegpipe,h264,hevc,mpegvideo"
_OPEN_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
# PyAV 18, the last for Python 3.11, must be told to let a tag that is not UTF-8 pass. Later ones refuse to be told.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A video file's container."""
    try:
        with enough_memory():
            container = av.open(f"file:{path}", container_options=_OPEN_OPTIONS, **_ANY_TAGS)
    except av.FFmpegError as error:
        if is_cut_short(path):
            raise InputError(
                "the video is cut short, and lacks the header or index that is needed to read it"
            ) from error
        raise InputError("the file is not a video in a known format, or its header is damaged or cut short") from error
    with container:
        yield container


def is_cut_short(path: Path) -> bool:
    """FFmpeg takes the end of a file for the end of the video, so compare its size with what its header promises."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(max(size - 16, 0))
        tail = file.read()
    if head.startswith(b"GIF8"):
        return not tail.rstrip(b"\0\r\n").endswith(b"\0;")
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    return matroska.is_cut_short(path) or mp4.is_cut_short(path)

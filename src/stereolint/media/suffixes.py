"""The suffixes of the files that are read and written. The command line needs these before it loads any codec."""


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


def _by_suffix(**formats: str) -> dict[str, str]:
    return {f".{name}": kind for kind, names in formats.items() for name in names.split()}


WRITTEN_PICTURES = _by_suffix(
    PNG="png pns apng",
    JPEG="jpg jpeg jpe jfif jps mpo",
    TIFF="tif tiff",
    WEBP="webp",
    BMP="bmp",
    TGA="tga",
    AVIF="avif",
    HEIF="heic heif hif",
    EXR="exr",
    DDS="dds",
)
"""The format that each suffix asks for."""
WRITTEN_VIDEOS = _by_suffix(
    mp4="mp4 m4v", mov="mov", matroska="mkv mk3d", webm="webm", avi="avi", gif="gif", apng="png apng", webp="webp"
)
"""The container that each suffix asks for, by FFmpeg's name."""

REFUSED_PICTURES = _suffixes("jxl jxr wdp ktx ktx2 dpx dng cr2 cr3 nef arw orf raf rw2 pef srw")
"""These count as inputs too, so that such a file is an error and is not passed over."""
_ONLY_READ_PICTURES = _suffixes("ppm pgm pnm pfm jp2 j2k qoi psd hdr")
VIDEO_SUFFIXES = _suffixes(
    "mp4 m4v mov 3gp mkv mk3d webm avi wmv asf flv f4v ogv mxf y4m gif "
    "mpg mpeg m2v vob m2ts ts mts m2t ssif h264 264 h265 265 hevc"
)
INPUT_SUFFIXES = frozenset(WRITTEN_PICTURES) | _ONLY_READ_PICTURES | REFUSED_PICTURES | VIDEO_SUFFIXES

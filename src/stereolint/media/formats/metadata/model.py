"""A picture's metadata, in terms that all formats share."""

import warnings
from dataclasses import dataclass, field

from PIL import ExifTags, Image

from stereolint.media.formats.colour_codes import SRGB
from stereolint.media.formats.facts import PROFILE, Fact, Hdr, colour_facts, hdr_facts
from stereolint.media.formats.metadata import xmp
from stereolint.media.formats.png_chunks import Chunk

COMMENT = "Comment"
"""The keyword of the only text that a JPEG can hold."""
_TAG = ExifTags.Base
_FORM_OF_FILE = {
    *(_TAG.NewSubfileType, _TAG.SubfileType, _TAG.ImageWidth, _TAG.ImageLength, _TAG.BitsPerSample, _TAG.Compression),
    *(_TAG.PhotometricInterpretation, _TAG.FillOrder, _TAG.StripOffsets, _TAG.SamplesPerPixel, _TAG.RowsPerStrip),
    *(_TAG.StripByteCounts, _TAG.MinSampleValue, _TAG.MaxSampleValue, _TAG.PlanarConfiguration, _TAG.Predictor),
    *(_TAG.ColorMap, _TAG.TileWidth, _TAG.TileLength, _TAG.TileOffsets, _TAG.TileByteCounts, _TAG.SubIFDs),
    *(_TAG.ExtraSamples, _TAG.SampleFormat, _TAG.JPEGTables, _TAG.YCbCrSubSampling, _TAG.YCbCrPositioning),
    *(_TAG.YCbCrCoefficients, _TAG.ReferenceBlackWhite, _TAG.InkSet, _TAG.Orientation),
}
_HELD_ELSEWHERE = {_TAG.XMLPacket, _TAG.InterColorProfile, _TAG.XResolution, _TAG.YResolution, _TAG.ResolutionUnit}
NOT_DESCRIPTIVE = _FORM_OF_FILE | _HELD_ELSEWHERE
"""TIFF tags that say how one file stores its pixels, or that `Metadata` has a field for."""
DIRECTORIES = {ExifTags.IFD.Exif: ExifTags.TAGS, ExifTags.IFD.GPSInfo: ExifTags.GPSTAGS}
"""The tags that point to further tags, and the names of those."""


@dataclass
class Metadata:
    bits: int = 8
    icc_profile: bytes | None = None
    exif: bytes | None = None
    xmp: bytes = b""
    texts: list[tuple[str, str]] = field(default_factory=list)
    """Keywords and their texts."""
    dpi: tuple[float, float] | None = None
    colours: tuple[int, int] | None = None
    """The primaries and the transfer function, as codes of ITU-T H.273."""
    hdr: Hdr = field(default_factory=dict)
    png_chunks: list[Chunk] = field(default_factory=list)
    """Further chunks that stay true when the pixels change."""
    photoshop: list[bytes] = field(default_factory=list)
    """A JPEG's Photoshop segments, which hold its IPTC captions and credits."""
    others: set[Fact] = field(default_factory=set)
    """All else that was found, understood or not."""

    def facts(self) -> set[Fact]:
        """Everything but the bit depth, which an output may also exceed."""
        facts = self.others | hdr_facts(self.hdr) | _exif_facts(self.exif)
        facts |= {Fact("the XMP data", prefix) for prefix in xmp.prefixes(self.xmp)}
        facts |= {Fact("the text", keyword, text) for keyword, text in self.texts}
        facts |= {png_fact(kind) for kind, _ in self.png_chunks}
        if self.icc_profile:
            facts.add(PROFILE)
        if self.colours and self.colours != SRGB:
            facts |= colour_facts(*self.colours)
        if self.dpi:
            facts.add(Fact("the resolution", "{:.0f}×{:.0f} dpi".format(*self.dpi)))
        if self.photoshop:
            facts.add(Fact("the IPTC and Photoshop data"))
        return facts


def png_fact(kind: bytes) -> Fact:
    return Fact("the PNG chunks", kind.decode("latin-1"))


def parse_exif(exif: bytes | None) -> Image.Exif:
    """Damaged EXIF data has no tags."""
    tags = Image.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            tags.load(exif or b"")
            dict(tags)  # Pillow parses a tag when it is first asked for
            for directory in set(DIRECTORIES) & set(tags):
                tags.get_ifd(directory)
    except Exception:  # on damaged data, Pillow raises nearly anything
        return Image.Exif()
    return tags


def _exif_facts(exif: bytes | None) -> set[Fact]:
    tags = parse_exif(exif)
    names = [ExifTags.TAGS.get(tag, tag) for tag in set(tags) - NOT_DESCRIPTIVE - set(DIRECTORIES)]
    for directory, known in DIRECTORIES.items():
        names += [known.get(tag, tag) for tag in tags.get_ifd(directory) if tag != ExifTags.IFD.Interop]
    return {Fact("the EXIF data", str(name)) for name in names}

"""What pillow-heif and Pillow do not reach in a file's `meta` box: the properties of items, and writing a group."""

import io
import struct
from collections.abc import Iterator

from stereolint.media.formats.facts import HDR_NAMES, Fact
from stereolint.media.formats.iso_boxes import IsoBox, boxed, children
from stereolint.media.formats.metadata.model import Metadata

# Apple writes these as `uuid` boxes, and the standard has since given them names.
POSITION = b"uuid" + bytes.fromhex("4363e9145b7d4aab97aebea69803b434"), b"cmex"
LENS = b"uuid" + bytes.fromhex("22cc04c7d6d94e079d904eb6ecbaf3a3"), b"cmin"
ADJUSTMENT = b"uuid" + bytes.fromhex("de22508536cb436587432f8705e7c78a"), b"dadj"
_ESSENTIAL, _MOST_IN_A_BYTE = 0x8000, 0x7F
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_IMAGE_ITEMS = (b"hvc1", b"av01", b"grid")
_READ_ELSEWHERE = (b"ispe", b"pixi", b"hvcC", b"av1C", b"colr", b"irot", b"imir", b"clap", b"auxC", *ADJUSTMENT)
_SQUARE_PIXELS = b"pasp" + struct.pack(">II", 1, 1)
_ALPHA_TYPES = (b"auxiliary:alpha", b"auxid:1")


def is_heic(data: bytes) -> bool:
    """By the file's first bytes. An AVIF may have the same general brand, but also lists its own."""
    return data[4:8] == b"ftyp" and data[8:12] in _HEIC_BRANDS and b"avif" not in data[: int.from_bytes(data[:4])]


def _inside(data: bytes, parent: IsoBox | None = None) -> list[IsoBox]:
    return list(children(io.BytesIO(data), *((parent.body, min(parent.end, len(data))) if parent else (0, len(data)))))


def _find(data: bytes, *path: bytes) -> IsoBox:
    box = None
    for kind in path:
        box = {inner.kind: inner for inner in reversed(_inside(data, box))}[kind]
    assert box
    return box


class _Fields(io.BytesIO):
    """The numbers in a box that starts with a version and flags."""

    def __init__(self, data: bytes, box: IsoBox) -> None:
        super().__init__(data[box.body : box.end])
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(field := self.read(size)) < size:
            raise EOFError
        return int.from_bytes(field)


def _associations(data: bytes) -> dict[int, list[int]]:
    """For each item or group, the numbers of its properties, counted from 1. Their top bit is `_ESSENTIAL`."""
    found: dict[int, list[int]] = {}
    for box in _inside(data, _find(data, b"meta", b"iprp")):
        if box.kind == b"ipma":
            fields = _Fields(data, box)
            for _ in range(fields.number(4)):
                item = fields.number(4 if fields.version else 2)
                count, is_wide = fields.number(1), fields.flags & 1
                found[item] = [fields.number(2) if is_wide else _widened(fields.number(1)) for _ in range(count)]
    return found


def _widened(number: int) -> int:
    """A property's number takes one byte or two, and in both the top bit marks it as essential."""
    return (number & 0x80) << 8 | number & _MOST_IN_A_BYTE


def _narrowed(number: int) -> bytes:
    return bytes([number >> 8 | number & _MOST_IN_A_BYTE])


def properties(data: bytes) -> dict[int, list[bytes]]:
    """For each item or group, its property boxes without their sizes."""
    stored = _inside(data, _find(data, b"meta", b"iprp", b"ipco"))
    boxes = {number: box.kind + data[box.body : box.end] for number, box in enumerate(stored, 1)}
    return {
        item: [boxes[number] for n in numbers if (number := n & ~_ESSENTIAL) in boxes]
        for item, numbers in _associations(data).items()
    }


def primary_properties(data: bytes) -> list[bytes]:
    return properties(data).get(_primary(data), [])


def describe(data: bytes, found: Metadata) -> None:
    """Add what a file's items and their properties say. Where items differ, the primary one counts."""
    every = [box for boxes in properties(data).values() for box in boxes]
    for box in every + primary_properties(data):
        kind, body = box[:4], box[4:]
        if box.startswith(b"colrnclx"):
            found.colours = int.from_bytes(body[4:6]), int.from_bytes(body[6:8])
        elif kind == b"pixi":
            found.bits = body[5]
        elif kind in HDR_NAMES:
            found.hdr[kind] = body
        elif box.startswith(POSITION + LENS):
            found.others.add(Fact("the camera data", "lens" if box.startswith(LENS) else "position"))
        elif kind == b"auxC" and not any(name in body for name in _ALPHA_TYPES):
            name = body[4:].partition(b"\0")[0].decode("latin-1")
            found.others.add(Fact("the depth maps, gain maps and other auxiliary pictures", name))
        elif not box.startswith(_READ_ELSEWHERE) and box != _SQUARE_PIXELS:
            found.others.add(Fact("the HEIF properties", kind.decode("latin-1")))
    unknown = {kind for _, _, kind in _items(data)} - {*_IMAGE_ITEMS, b"Exif", b"mime"}
    found.others |= {Fact("the HEIF items", kind.decode("latin-1")) for kind in unknown}
    for references in (box for box in _inside(data, _find(data, b"meta")) if box.kind == b"iref"):
        if any(box.kind == b"thmb" for box in _inside(data, references._replace(body=references.body + 4))):
            found.others.add(Fact("the thumbnail"))


def hdr_boxes(metadata: Metadata) -> list[bytes]:
    return [boxed(kind, body) for kind, body in metadata.hdr.items()]


def with_properties(data: bytes, added: list[bytes]) -> bytes:
    """A file that we encoded, with more properties for its primary image. Each replaces any of its kind."""
    return _rewritten(data, {_primary(data): added})


def with_stereo_group(data: bytes, left: list[bytes], right: list[bytes], group: list[bytes]) -> bytes:
    """A file of two images that libheif wrote, with a `ster` group of them, and more properties for all three."""
    # Tiles are hidden, and an alpha plane is marked as auxiliary.
    auxiliary = {item for item, boxes in properties(data).items() if any(box[:4] == b"auxC" for box in boxes)}
    shown = (item for hidden, item, kind in _items(data) if not hidden and kind in _IMAGE_ITEMS)
    images, group_id = [item for item in shown if item not in auxiliary], max(dict(_extents(data))) + 1
    groups = boxed(b"grpl", boxed(b"ster", struct.pack(">5I", 0, group_id, 2, *images)))
    return _rewritten(data, dict(zip((*images, group_id), (left, right, group), strict=True)), groups)


def with_coded_picture(data: bytes, donor: bytes) -> bytes:
    """A file that libavif wrote, whose primary image takes its coded bytes from a file with no other item."""
    mdat = _find(donor, b"mdat")
    coded, file = donor[mdat.body : mdat.end], bytearray(data)
    ((offset, length),) = dict(_extents(data))[_primary(data)]
    _put(file, offset, len(data) + 8)
    _put(file, length, len(coded))
    return bytes(file) + boxed(b"mdat", coded)


def _rewritten(data: bytes, added: dict[int, list[bytes]], after: bytes = b"") -> bytes:
    """A file with more properties for some items, and the boxes `after` the properties."""
    meta, iprp, ipco = (_find(data, *(b"meta", b"iprp", b"ipco")[:depth]) for depth in (1, 2, 3))
    associations, stored = _associations(data), [data[box.start : box.end] for box in _inside(data, ipco)]
    for item, boxes in added.items():
        numbers = associations.setdefault(item, [])
        own = {_kind(stored[(number & ~_ESSENTIAL) - 1]): number & ~_ESSENTIAL for number in numbers}
        for box in boxes:
            if _kind(box) in own:
                stored[own[_kind(box)] - 1] = box
            else:
                stored.append(box)
                numbers.insert(0, len(stored))  # what describes an image must come before any crop
    wide = len(stored) > _MOST_IN_A_BYTE
    table = b"".join(
        struct.pack(">HB", item, len(numbers)) + b"".join(n.to_bytes(2) if wide else _narrowed(n) for n in numbers)
        for item, numbers in sorted(associations.items())
    )
    ipma = boxed(b"ipma", struct.pack(">II", wide, len(associations)) + table)
    new = boxed(b"iprp", boxed(b"ipco", b"".join(stored)) + ipma) + after

    # The `meta` box grows, and so all the items' data lies further on.
    growth, file = len(new) - (iprp.end - iprp.start), bytearray(data)
    offsets = (offset for _, extents in _extents(data) for offset, _ in extents)
    for place in (slice(meta.start, meta.start + 4), *offsets):
        _put(file, place, int.from_bytes(file[place]) + growth)
    file[iprp.start : iprp.end] = new
    return bytes(file)


def _kind(box: bytes) -> bytes:
    """What a whole box is, with the subtype of the two kinds that have one."""
    return box[4 : {b"colr": 12, b"uuid": 24}.get(box[4:8], 8)]


def _put(file: bytearray, place: slice, number: int) -> None:
    file[place] = number.to_bytes(place.stop - place.start)


def _extents(data: bytes) -> Iterator[tuple[int, list[tuple[slice, slice]]]]:
    """Each item, and where the numbers stand that say how far into the file its data lies, and how long it is."""
    box = _find(data, b"meta", b"iloc")
    fields = _Fields(data, box)
    # How many bytes each kind of number takes, in four bits each.
    (offset, length), (base, index) = divmod(fields.number(1), 16), divmod(fields.number(1), 16)
    id_size = 4 if fields.version == 2 else 2

    def place(size: int) -> slice:
        return slice(box.body + fields.tell(), box.body + fields.seek(size, io.SEEK_CUR))

    for _ in range(fields.number(id_size)):
        item, in_meta = fields.number(id_size), fields.version and fields.number(2)
        place(2)  # which file the data is in
        base_place, extents = place(base), []
        for _ in range(fields.number(2)):
            place(index if fields.version else 0)
            extents.append((place(offset), place(length)))
        if any(data[base_place]):  # the extents count from it
            extents = [(base_place, extents[0][1])]
        yield item, [] if in_meta else extents


def _primary(data: bytes) -> int:
    fields = _Fields(data, _find(data, b"meta", b"pitm"))
    return fields.number(4 if fields.version else 2)


def _items(data: bytes) -> list[tuple[int, int, bytes]]:
    """For each item, whether it is hidden, its number and its kind."""
    iinf = _find(data, b"meta", b"iinf")
    first = iinf.body + (8 if data[iinf.body] else 6)  # past the version, the flags and the count
    entries = (_Fields(data, box) for box in _inside(data, iinf._replace(body=first)))
    return [(fields.flags, fields.number(4 if fields.version > 2 else 2), fields.read(6)[2:]) for fields in entries]

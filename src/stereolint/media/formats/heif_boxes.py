"""What pillow-heif does not reach in a HEIF file's `meta` box: the properties of items, and writing a group."""

import io
import struct
from collections.abc import Iterator

from stereolint.media.formats.iso_boxes import IsoBox, boxed, children

_ESSENTIAL = 0x8000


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
                numbers = [fields.number(1 + fields.flags % 2) for _ in range(fields.number(1))]
                found[item] = numbers if fields.flags % 2 else [n >> 7 << 15 | n & 0x7F for n in numbers]
    return found


def properties(data: bytes) -> dict[int, list[bytes]]:
    """For each item or group, its property boxes without their sizes."""
    stored = _inside(data, _find(data, b"meta", b"iprp", b"ipco"))
    boxes = {number: box.kind + data[box.body : box.end] for number, box in enumerate(stored, 1)}
    return {
        item: [boxes[number] for n in numbers if (number := n & ~_ESSENTIAL) in boxes]
        for item, numbers in _associations(data).items()
    }


def _locations(data: bytes) -> Iterator[tuple[int, list[slice]]]:
    """Each item, and where the numbers stand that say how far into the file its data lies."""
    box = _find(data, b"meta", b"iloc")
    fields = _Fields(data, box)
    (offset, length), (base, index) = divmod(fields.number(1), 16), divmod(fields.number(1), 16)
    id_size = 4 if fields.version == 2 else 2

    def place(size: int) -> slice:
        return slice(box.body + fields.tell(), box.body + fields.seek(size, io.SEEK_CUR))

    for _ in range(fields.number(id_size)):
        item, in_meta = fields.number(id_size), fields.version and fields.number(2)
        _, base_place, extents = place(2), place(base), []
        for _ in range(fields.number(2)):
            extents.append([place(size) for size in (index if fields.version else 0, offset, length)][1])
        yield item, [] if in_meta else [base_place] if any(data[base_place]) else extents


def with_stereo_group(data: bytes, left: list[bytes], right: list[bytes], group: list[bytes]) -> bytes:
    """A file of two images that libheif wrote, with a `ster` group of them, and more properties for all three."""
    meta, iprp, ipco = (_find(data, *(b"meta", b"iprp", b"ipco")[:depth]) for depth in (1, 2, 3))
    locations, associations = dict(_locations(data)), _associations(data)
    images = _shown_images(data)
    group_id, stored = max(locations) + 1, [data[box.start : box.end] for box in _inside(data, ipco)]
    for item, added in zip((*images, group_id), (left, right, group), strict=True):
        for box in added:
            stored.append(box)
            associations.setdefault(item, []).append(len(stored))
    wide = len(stored) > 0x7F
    table = b"".join(
        struct.pack(">HB", item, len(numbers))
        + b"".join(n.to_bytes(2) if wide else bytes([n >> 8 | n & 0x7F]) for n in numbers)
        for item, numbers in sorted(associations.items())
    )
    ipma = boxed(b"ipma", struct.pack(">II", wide, len(associations)) + table)
    new = boxed(b"iprp", boxed(b"ipco", b"".join(stored)) + ipma)
    new += boxed(b"grpl", boxed(b"ster", struct.pack(">5I", 0, group_id, 2, *images)))

    growth, file = len(new) - (iprp.end - iprp.start), bytearray(data)
    for place in [slice(meta.start, meta.start + 4), *(place for places in locations.values() for place in places)]:
        file[place] = (int.from_bytes(file[place]) + growth).to_bytes(place.stop - place.start)
    file[iprp.start : iprp.end] = new
    return bytes(file)


def _shown_images(data: bytes) -> list[int]:
    """The items that are images and are not hidden, as tiles are."""
    iinf = _find(data, b"meta", b"iinf")
    entries = (_Fields(data, box) for box in _inside(data, iinf._replace(body=iinf.body + 6)))
    items = ((fields.flags, fields.number(2), fields.read(6)[2:]) for fields in entries)
    return [item for hidden, item, kind in items if not hidden and kind in (b"hvc1", b"grid")]

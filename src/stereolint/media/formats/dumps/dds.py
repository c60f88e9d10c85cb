"""DirectDraw Surface files. Pillow decodes textures; render targets, which it does not know, are plain arrays."""

import struct
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.pair import Picture
from stereolint.media.formats.dumps.linear import shown
from stereolint.media.pictures import check_size, decode, from_array, open_image

MAGIC = b"DDS "
_HEADER_BYTES, _DX10_BYTES = 128, 20
_CUBE_OR_VOLUME, _DX10_CUBE = 0x200 | 0x200000, 0x4
# The keys below are values of DXGI_FORMAT.
_RGB10_A2, _RG11_B10_FLOAT = 24, 26
_ARRAYS = {
    2: ("<f4", 4, [0, 1, 2, 3]),
    6: ("<f4", 3, [0, 1, 2]),
    10: ("<f2", 4, [0, 1, 2, 3]),
    11: ("<u2", 4, [0, 1, 2, 3]),
    **dict.fromkeys((87, 90, 91), ("u1", 4, [2, 1, 0, 3])),
    **dict.fromkeys((88, 92, 93), ("u1", 4, [2, 1, 0])),
}
"""A sample's type, the samples to a pixel, and which of them are red, green, blue and alpha."""
_DIRECT3D_9 = {116: 2, 113: 10, 36: 11}
"""The older header's codes for some of those."""


class _Header(NamedTuple):
    width: int
    height: int
    mipmaps: int
    form: int | None
    slices: int
    size: int


def read(data: bytes) -> tuple[Picture, ...]:
    """One picture, or the two slices of a multiview render target, of which the first is the left eye."""
    header = _header(data)
    check_size(header.width, header.height)
    if header.slices > 2:
        raise InputError(f"the DDS file holds {header.slices} slices; save the two eyes alone")
    step = (len(data) - header.size) // header.slices
    bodies = [data[header.size + index * step :][:step] for index in range(header.slices)]
    pictures = [_picture(header, data[: header.size], body) for body in bodies]
    unread = ("the mipmaps",) if header.mipmaps > 1 else ()
    return tuple(replace(picture, file=data, unread=picture.unread + unread) for picture in pictures)


def bits(data: bytes) -> int:
    form = _header(data).form
    if form in _ARRAYS:
        return min(8 * np.dtype(_ARRAYS[form][0]).itemsize, 16)
    return 10 if form in (_RGB10_A2, _RG11_B10_FLOAT) else 8


def _header(data: bytes) -> _Header:
    if len(data) < _HEADER_BYTES + _DX10_BYTES:
        raise EOFError
    height, width, _, _, mipmaps = struct.unpack_from("<5I", data, 12)
    form, _, flags, slices = struct.unpack_from("<4I", data, _HEADER_BYTES)
    four_cc, caps = data[84:88], int.from_bytes(data[112:116], "little")
    is_dx10 = four_cc == b"DX10"
    if caps & _CUBE_OR_VOLUME or (is_dx10 and flags & _DX10_CUBE):
        raise InputError("the DDS file is a cube map or a volume, and no view of a scene")
    if is_dx10:
        return _Header(width, height, mipmaps, form, max(slices, 1), _HEADER_BYTES + _DX10_BYTES)
    return _Header(width, height, mipmaps, _DIRECT3D_9.get(int.from_bytes(four_cc, "little")), 1, _HEADER_BYTES)


def _picture(header: _Header, head: bytes, body: bytes) -> Picture:
    def samples(dtype: str, count: int) -> np.ndarray:
        shape = header.height, header.width, count
        if len(body) < np.prod(shape) * np.dtype(dtype).itemsize:
            raise EOFError
        return np.ndarray(shape, dtype, body)

    if header.form in _ARRAYS:
        dtype, count, order = _ARRAYS[header.form]
        pixels = np.ascontiguousarray(samples(dtype, count)[..., order])
        return shown(pixels) if pixels.dtype.kind == "f" else from_array(pixels)
    if header.form == _RGB10_A2:
        return from_array(((samples("<u4", 1) >> [0, 10, 20]) & 1023) / 1023)
    if header.form == _RG11_B10_FLOAT:  # each is a half float without its sign and its lowest bits
        halves = ((samples("<u4", 1) >> [0, 11, 22]) & [2047, 2047, 1023]) << [4, 4, 5]
        return shown(halves.astype(np.uint16).view(np.float16))
    try:
        return decode(open_image(head + body))
    except NotImplementedError as error:
        raise InputError(f"this kind of DDS file cannot be read ({error}); save it as PNG or EXR") from error

"""OpenEXR files: one picture, or a left and a right view among any number of layers and parts."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.errors import InputError
from stereolint.core.pair import Picture
from stereolint.media.formats.dumps.linear import LinearPicture, light_of, shown
from stereolint.media.formats.facts import Fact
from stereolint.media.formats.metadata.model import Metadata
from stereolint.media.pictures import check_size, enough_memory

MAGIC = b"\x76\x2f\x31\x01"
_MAIN_LAYERS = ("", "rgba", "beauty", "combined")
"""The last word in the name of the finished picture, as renderers call it."""
_FORM_OF_FILE = {"channels", "compression", "dataWindow", "displayWindow", "lineOrder", "type", "tiles", "chunkCount"}
_FORM_OF_FILE |= {"name", "view", "multiView", "version", "screenWindowCenter", "screenWindowWidth", "preview"}
_FORM_OF_FILE |= {"BlenderMultiChannel", "dwaCompressionLevel"}


class _Layer(NamedTuple):
    name: str
    view: str
    header: dict[str, Any]
    channels: dict[str, np.ndarray]


def read(data: bytes) -> tuple[Picture, ...]:
    """The left and the right view if the file has both, or else its one picture."""
    import OpenEXR

    headers = _headers(data)
    sizes = [_size(part.header[window]) for part in headers for window in ("dataWindow", "displayWindow")]
    for size in sizes:
        check_size(*size)
    with enough_memory(*max(sizes)):
        parts = OpenEXR.File(io.BytesIO(data), separate_channels=True).parts
        if len(parts) != len(headers):  # the library leaves out a part that it cannot decode
            raise InputError("the file is damaged or cut short")
    layers = [layer for part in parts for layer in _layers(part)]
    colour = [layer for layer in layers if _colour_channels(layer)]
    if not colour:
        raise InputError("the EXR file has no R, G and B channels")
    colour.sort(key=lambda layer: layer.name.rpartition(".")[2].lower() not in _MAIN_LAYERS)
    views = {layer.view: layer for layer in reversed(colour) if layer.name == colour[0].name}
    chosen = [views[eye] for eye in EYES] if set(EYES) <= set(views) else colour[:1]
    unread = set(_unread(layers, chosen))
    lost = (f"the other EXR layers and channels ({', '.join(sorted(unread))})",) if unread else ()
    return tuple(shown(_light(layer), file=data, attributes=_attributes(layer.header), unread=lost) for layer in chosen)


def _unread(layers: list[_Layer], chosen: list[_Layer]) -> Iterator[str]:
    """The names of the other layers, and of the other channels in the chosen one."""
    for layer in layers:
        read = _colour_channels(layer) if any(layer is each for each in chosen) else []
        for name in set(layer.channels) - set(read):
            yield f"{layer.name}.{name}".lstrip(".") if layer.name == chosen[0].name else layer.name or name


def _headers(data: bytes) -> list[Any]:
    import OpenEXR

    return OpenEXR.File(io.BytesIO(data), header_only=True).parts


def _size(window: tuple[np.ndarray, np.ndarray]) -> tuple[int, int]:
    (left, top), (right, bottom) = (corner.tolist() for corner in window)
    return right - left + 1, bottom - top + 1


def _layers(part: Any) -> list[_Layer]:
    """A channel's name is `layer.view.channel`. A part may name its own view, and the first view may go unnamed."""
    views = part.header.get("multiView") or [part.header.get("view", "")]
    layers: dict[tuple[str, str], _Layer] = {}
    for full_name, channel in part.channels.items():
        *words, name = full_name.split(".")
        view = words.pop() if words and words[-1] in views else views[0]
        layer = ".".join(words)
        layers.setdefault((layer, view), _Layer(layer, view, part.header, {})).channels[name] = channel.pixels
    return list(layers.values())


def _colour_channels(layer: _Layer) -> list[str]:
    names = set(layer.channels)
    colours = ["R", "G", "B"] if names >= set("RGB") else ["Y"] * 3 if names - {"A"} == {"Y"} else []
    return [*colours, "A"] if colours and "A" in names else colours


def _light(layer: _Layer) -> np.ndarray:
    """A file may store less or more than its frame. What it does not store is black."""
    stored = np.dstack([layer.channels[name] for name in _colour_channels(layer)])
    width, height = _size(layer.header["displayWindow"])
    x, y = (layer.header["dataWindow"][0] - layer.header["displayWindow"][0]).tolist()
    light = np.zeros((height, width, stored.shape[2]), np.float32)
    place = light[max(y, 0) : max(y + stored.shape[0], 0), max(x, 0) : max(x + stored.shape[1], 0)]
    place[:] = stored[max(-y, 0) :, max(-x, 0) :][: place.shape[0], : place.shape[1]]
    return light


def _attributes(header: dict[str, Any]) -> dict[str, Any]:
    says_nothing = {"pixelAspectRatio"} if header.get("pixelAspectRatio") == 1 else set()
    return {name: value for name, value in header.items() if name not in _FORM_OF_FILE | says_nothing}


def describe(data: bytes, found: Metadata) -> None:
    found.bits = 16  # what `shown` keeps even of 32
    found.others |= {Fact("the EXR attributes", name) for part in _headers(data) for name in _attributes(part.header)}


def encode(pixels: np.ndarray, source: Picture | None) -> bytes:
    """A file of half floats."""
    import OpenEXR

    pixels = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    light = np.ascontiguousarray(light_of(pixels, rolled_off=isinstance(source, LinearPicture)))
    header = getattr(source, "attributes", {}) | {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    buffer = io.BytesIO()
    OpenEXR.File(header, {"RGBA"[: light.shape[2]]: light}).write(buffer)
    return buffer.getvalue()

"""Arithmetic on a pixel's four channels at once, for compiled loops. Numba would take them one at a time.

Each function writes portable LLVM code. A loop calls it without `typing_context`. A row is a flat, contiguous float32
array with four values a pixel.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

_CHANNELS = ir.VectorType(ir.FloatType(), 4)
_INDEX = ir.IntType(32)
_ROW = types.float32[::1]


class _Pixel(types.Type):
    """Four float32 values in one register."""


@extending.register_model(_Pixel)
class _PixelModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Pixel) -> None:
        super().__init__(manager, kind, _CHANNELS)


_PIXEL = _Pixel("Pixel")


@extending.intrinsic
def black(typing_context: Any) -> Any:
    return _PIXEL(), lambda *_: _CHANNELS(None)


@extending.intrinsic
def load(typing_context: Any, row: Any, x: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=4)

    return _PIXEL(_ROW, types.intp), write


@extending.intrinsic
def store(typing_context: Any, row: Any, x: Any, pixel: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *place, channels = values
        builder.store(channels, _address(context, builder, *place), align=4)
        return context.get_dummy_value()

    return types.void(_ROW, types.intp, _PIXEL), write


@extending.intrinsic
def add(typing_context: Any, a: Any, b: Any, weight: Any) -> Any:
    """a + weight * b."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, factor = values
        in_first_channel = builder.insert_element(_CHANNELS(None), factor, _INDEX(0))
        in_all = builder.shuffle_vector(in_first_channel, in_first_channel, ir.VectorType(_INDEX, 4)(None))
        return builder.fadd(first, builder.fmul(in_all, second))

    return _PIXEL(_PIXEL, _PIXEL, types.float32), write


@extending.intrinsic
def brightness(typing_context: Any, pixel: Any) -> Any:
    """The sum of red, green and blue."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        red, green, blue = (builder.extract_element(values[0], _INDEX(channel)) for channel in range(3))
        return builder.fadd(builder.fadd(red, green), blue)

    return types.float32(_PIXEL), write


def _address(context: Any, builder: Any, row: Any, x: Any) -> Any:
    first = context.make_array(_ROW)(context, builder, row).data
    return builder.gep(builder.bitcast(first, _CHANNELS.as_pointer()), [x])

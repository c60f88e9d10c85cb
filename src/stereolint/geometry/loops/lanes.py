"""Arithmetic on a vector of bytes, for compiled loops whose inner part is too short to be vectorised well.

Each function writes portable LLVM code, for a vector that is a list of registers. A loop calls it without
`builder`, and may give a number for all but one vector. A place is a tuple of a uint8 array and its first indices.
"""

from collections.abc import Callable, Iterator
from functools import partial, reduce, wraps
from itertools import pairwise
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 32
"""The bytes in a register. LLVM splits it where the processor's are narrower, as on ARM."""
REGISTER = ir.VectorType(ir.IntType(8), LANES)
Operation = Callable[..., Any]
_NUMBER, _ORDER = ir.IntType(64), ir.VectorType(ir.IntType(32), LANES)


class _Vector(types.Type):
    def __init__(self, registers: int) -> None:
        super().__init__(f"Vector{registers}")
        self.registers = registers


@extending.register_model(_Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(REGISTER, kind.registers))


@extending.intrinsic(prefer_literal=True)
def zeros(typing_context: Any, count: Any) -> Any:
    """A vector of `count` bytes, which must be a constant and a multiple of `LANES`."""
    vector = _Vector(count.literal_value // LANES)
    return vector(count), lambda context, *_: context.get_constant_null(vector)


def _gives(result: Any) -> Callable[[Operation], Operation]:
    """Let loops call an operation. `result` is a Numba type, or `_Vector` for a vector as wide as its operands."""

    def result_type(first: Any, second: Any = None) -> Any:
        return _vector_among(first, second) if result is _Vector else result

    def register(function: Operation) -> Operation:
        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = function(builder, *_operands(context, builder, signature.args, values))
            return cgutils.pack_array(builder, value) if result is _Vector else value or context.get_dummy_value()

        extending.type_callable(function)(lambda _: result_type)
        extending.lower_builtin(function, types.VarArg(types.Any))(write)
        return function

    return register


def _vector_among(*kinds: Any) -> _Vector:
    return next(kind for kind in kinds if isinstance(kind, _Vector))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> Iterator[Any]:
    """A place as its address, and a number or a vector as a list of registers."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, types.BaseTuple):
            if kind[0].layout != "C":
                raise TypeError("a vector can be loaded from and stored in only a contiguous array")
            array, *indices = cgutils.unpack_tuple(builder, value)
            indices = [context.cast(builder, *one, types.intp) for one in zip(indices, kind[1:], strict=True)]
            array = context.make_array(kind[0])(context, builder, array)
            yield cgutils.get_item_pointer(context, builder, kind[0], array, indices)
        elif isinstance(kind, types.Integer):
            byte = context.cast(builder, value, kind, types.uint8)
            yield [_repeated(builder, byte)] * _vector_among(*kinds).registers
        else:
            yield cgutils.unpack_tuple(builder, value)


def _bytewise(function: Operation) -> Operation:
    """An operation on two vectors, from one on two registers."""

    @wraps(function)
    def on_vectors(builder: Any, a: list, b: list) -> list:
        return [function(builder, *registers) for registers in zip(a, b, strict=True)]

    return _gives(_Vector)(on_vectors)


def _call(builder: Any, name: str, *operands: Any, result: Any = REGISTER) -> Any:
    name, kind = f"llvm.{name}.v{LANES}i8", ir.FunctionType(result, [REGISTER] * len(operands))
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, kind, name), operands)


def _window(builder: Any, a: Any, b: Any, start: int) -> Any:
    return builder.shuffle_vector(a, b, _ORDER(list(range(start, start + LANES))))


def _addresses(builder: Any, place: Any, count: int) -> list:
    first = builder.bitcast(place, REGISTER.as_pointer())
    return [builder.gep(first, [_NUMBER(index)]) for index in range(count)]


def _repeated(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(REGISTER(None), byte, _NUMBER(0))
    return builder.shuffle_vector(first, first, _ORDER(None))


@_gives(_Vector)
def load(builder: Any, place: Any, like: list) -> list:
    return [builder.load(address, align=1) for address in _addresses(builder, place, len(like))]


@_gives(types.void)
def store(builder: Any, place: Any, values: list) -> None:
    for register, address in zip(values, _addresses(builder, place, len(values)), strict=True):
        builder.store(register, address, align=1)


@_bytewise
def add(builder: Any, a: Any, b: Any) -> Any:
    """At most 255."""
    return _call(builder, "uadd.sat", a, b)


@_bytewise
def subtract(builder: Any, a: Any, b: Any) -> Any:
    """At least 0."""
    return _call(builder, "usub.sat", a, b)


@_bytewise
def lower(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "umin", a, b)


@_bytewise
def mean(builder: Any, a: Any, b: Any) -> Any:
    """Rounded down."""
    return builder.add(builder.and_(a, b), builder.lshr(builder.xor(a, b), REGISTER(1)))


@_bytewise
def distance(builder: Any, a: Any, b: Any) -> Any:
    return builder.or_(_call(builder, "usub.sat", a, b), _call(builder, "usub.sat", b, a))


@_bytewise
def differing_bits(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "ctpop", builder.xor(a, b))


@_gives(_Vector)
def lower_neighbour(builder: Any, values: list) -> list:
    """For each byte, the lower of the one before it and the one after it."""
    pairs = list(pairwise([REGISTER(255), *values, REGISTER(255)]))
    before = [_window(builder, *pair, LANES - 1) for pair in pairs[:-1]]
    return lower(builder, before, [_window(builder, *pair, 1) for pair in pairs[1:]])


@_gives(types.int64)
def least(builder: Any, values: list) -> Any:
    lowest = reduce(partial(_call, builder, "umin"), values)
    return builder.zext(_call(builder, "vector.reduce.umin", lowest, result=REGISTER.element), _NUMBER)


@_gives(types.int64)
def find(builder: Any, values: list, wanted: list) -> Any:
    """The index of the first byte that equals `wanted`, or the width if none does."""
    index = _NUMBER(0)
    for registers in reversed(list(zip(values, wanted, strict=True))):
        equal = builder.bitcast(builder.icmp_unsigned("==", *registers), ir.IntType(LANES))
        first = builder.zext(builder.cttz(equal, ir.IntType(1)(0)), _NUMBER)
        index = builder.select(builder.icmp_unsigned("<", first, _NUMBER(LANES)), first, builder.add(index, first))
    return index

"""Arithmetic on a vector of bytes, for compiled loops whose inner part is too short to be vectorised well.

Each function writes portable LLVM code, for a vector that is a list of registers. A loop calls it without
`builder`, and may give a number for all but one vector. A place is a tuple of a uint8 array and its first indices.
"""

from collections.abc import Callable
from functools import partial, reduce, wraps
from itertools import pairwise
from typing import Any

from llvmlite import ir

LANES = 32
REGISTER = ir.VectorType(ir.IntType(8), LANES)
Operation = Callable[..., Any]
OPERATIONS: list[tuple[Operation, str]] = []
_NUMBER, _ORDER = ir.IntType(64), ir.VectorType(ir.IntType(32), LANES)


class Width(int):
    """As an argument, this reaches the loop as a vector of so many zeros. It is a multiple of `LANES`.

    The loop is compiled anew for each width.
    """


def _gives(result: str) -> Callable[[Operation], Operation]:
    def register(function: Operation) -> Operation:
        OPERATIONS.append((function, result))
        return function

    return register


def _bytewise(function: Operation) -> Operation:
    """An operation on two vectors, from one on two registers."""

    @wraps(function)
    def on_vectors(builder: Any, a: list, b: list) -> list:
        return [function(builder, *registers) for registers in zip(a, b, strict=True)]

    return _gives("vector")(on_vectors)


def _call(builder: Any, name: str, *operands: Any, result: Any = REGISTER) -> Any:
    name, kind = f"llvm.{name}.v{LANES}i8", ir.FunctionType(result, [REGISTER] * len(operands))
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, kind, name), operands)


def _window(builder: Any, a: Any, b: Any, start: int) -> Any:
    return builder.shuffle_vector(a, b, _ORDER(list(range(start, start + LANES))))


def _addresses(builder: Any, place: Any, count: int) -> list:
    first = builder.bitcast(place, REGISTER.as_pointer())
    return [builder.gep(first, [_NUMBER(index)]) for index in range(count)]


def repeated(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(REGISTER(None), byte, _NUMBER(0))
    return builder.shuffle_vector(first, first, _ORDER(None))


@_gives("vector")
def load(builder: Any, place: Any, like: list) -> list:
    return [builder.load(address, align=1) for address in _addresses(builder, place, len(like))]


@_gives("nothing")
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


@_gives("vector")
def lower_neighbour(builder: Any, values: list) -> list:
    """For each byte, the lower of the one before it and the one after it."""
    pairs = list(pairwise([REGISTER(255), *values, REGISTER(255)]))
    before = [_window(builder, *pair, LANES - 1) for pair in pairs[:-1]]
    return lower(builder, before, [_window(builder, *pair, 1) for pair in pairs[1:]])


@_gives("number")
def least(builder: Any, values: list) -> Any:
    lowest = reduce(partial(_call, builder, "umin"), values)
    return builder.zext(_call(builder, "vector.reduce.umin", lowest, result=REGISTER.element), _NUMBER)


@_gives("number")
def find(builder: Any, values: list, wanted: list) -> Any:
    """The index of the first byte that equals `wanted`, or the width if none does."""
    index = _NUMBER(0)
    for registers in reversed(list(zip(values, wanted, strict=True))):
        equal = builder.bitcast(builder.icmp_unsigned("==", *registers), ir.IntType(LANES))
        first = builder.zext(builder.cttz(equal, ir.IntType(1)(0)), _NUMBER)
        index = builder.select(builder.icmp_unsigned("<", first, _NUMBER(LANES)), first, builder.add(index, first))
    return index

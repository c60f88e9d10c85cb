"""Vectors of bytes in compiled loops."""

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from stereolint.geometry.loops import compiled, lanes


@compiled
def arithmetic(a, b, out, numbers):
    blank = lanes.zeros(96)
    first, second = lanes.load((a, 0), blank), lanes.load((b, 0), blank)
    lanes.store((out, 0, 0), lanes.add(first, second))
    lanes.store((out, 1, 0), lanes.subtract(first, 100))
    lanes.store((out, 2, 0), lanes.mean(first, second))
    lanes.store((out, 3, 0), lanes.distance(first, second))
    lanes.store((out, 4, 0), lanes.differing_bits(first, second))
    lanes.store((out, 5, 0), lanes.lower_neighbour(lanes.lower(first, 255)))
    numbers[0], numbers[1] = lanes.least(first), lanes.find(first, lanes.least(first))


def run_arithmetic(a, b):
    out, numbers = np.empty((6, 96), np.uint8), np.empty(2, np.int64)
    arithmetic(a, b, out, numbers)
    return out, numbers


def test_vectors_compute_what_numpy_does():
    for seed in range(50):
        a, b = np.random.default_rng(seed).integers(0, 256, (2, 96))
        out, numbers = run_arithmetic(np.uint8(a), np.uint8(b))
        neighbours = np.minimum([255, *a[:-1]], [*a[1:], 255])
        expected = [
            (a + b).clip(0, 255),
            (a - 100).clip(0),
            (a + b) // 2,
            abs(a - b),
            np.bitwise_count(a ^ b),
            neighbours,
        ]
        np.testing.assert_array_equal(out, expected)
        assert numbers.tolist() == [a.min(), a.argmin()]


def test_vectors_become_vector_instructions_on_arm():
    module = ir.Module()
    loop = ir.Function(module, ir.FunctionType(ir.IntType(64), [ir.IntType(8).as_pointer()] * 2), "loop")
    builder = ir.IRBuilder(loop.append_basic_block())
    first, second = (lanes.load(builder, place, [None] * 2) for place in loop.args)
    for operation in (lanes.add, lanes.subtract, lanes.mean, lanes.distance, lanes.differing_bits):
        first, second = second, operation(builder, first, second)
    lanes.store(builder, loop.args[0], lanes.lower_neighbour(builder, second))
    builder.ret(builder.add(lanes.least(builder, first), lanes.find(builder, first, second)))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine()
    assembly = machine.emit_assembly(llvm.parse_assembly(str(module)))
    assert {"uqadd", "uqsub", "cnt", "uminv"} <= set(assembly.split())


def test_vectors_refuse_an_array_with_gaps():
    with pytest.raises(TypeError, match="contiguous"):
        run_arithmetic(*np.zeros((2, 192), np.uint8)[:, ::2])

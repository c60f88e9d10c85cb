"""From a Python loop to machine code that runs without Numba. This is imported only when there is none on disk."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from stereolint.geometry.dense import lanes as vectors
from stereolint.geometry.dense.jit import ENTRY, HELPERS, Kind, target_machine

_OPTIONS = {"error_model": "numpy"}
_TRAP = 'define void @"{name}"() {{ call void @llvm.trap() unreachable }}'
_known_helpers: set[Callable[..., Any]] = set()


class _Vector(types.Type):
    """What `dense_lanes` works on."""

    def __init__(self, registers: int) -> None:
        super().__init__(f"Vector{registers}")
        self.registers = registers


@extending.register_model(_Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(vectors.REGISTER, kind.registers))


@extending.intrinsic(prefer_literal=True)
def _zeros(typing_context: Any, count: Any) -> Any:
    vector = _Vector(count.literal_value // vectors.LANES)
    return vector(count), lambda context, *_: context.get_constant_null(vector)


def compile_loop(loop: Callable[..., None], kinds: tuple[Kind, ...]) -> bytes:
    """An object file with one C function, which takes each array as its address and then its sides."""
    for function in set(HELPERS) - _known_helpers:
        _known_helpers.add(extending.register_jitable(forceinline=True, **_OPTIONS)(function))
    entry = _as_c_function(loop, kinds)
    module = llvm.parse_assembly(entry.inspect_llvm())
    # Numba's own library is called only to free arrays and to report errors, and a loop has cause for neither.
    unknown = (one.name for one in (*module.functions, *module.global_variables) if one.is_declaration)
    traps = [_TRAP.format(name=name) for name in unknown if not name.startswith("llvm.")]
    module.link_in(llvm.parse_assembly("\n".join(["declare void @llvm.trap()", *traps])))
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name == entry.native_name:
            symbol.name = ENTRY
        elif not symbol.is_declaration:
            symbol.linkage = "internal"  # so that it can be inlined and dropped
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = True  # for the four channels of a pixel
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def _as_c_function(loop: Callable[..., None], kinds: tuple[Kind, ...]) -> Any:
    parameters: dict[str, Any] = {}
    arguments = []
    for index, (dtype, dimensions, lanes) in enumerate(kinds):
        if lanes:
            arguments.append(f"zeros({lanes})")
            continue
        name, item = f"value{index}", numba.from_dtype(np.dtype(dtype))
        sides = [f"side{index}_{axis}" for axis in range(dimensions)]
        parameters |= {name: types.CPointer(item) if sides else item} | dict.fromkeys(sides, types.int64)
        arguments.append(f"carray({name}, ({', '.join(sides)},))" if sides else name)
    # A C function cannot take *args, so its parameters have to be spelt out.
    source = f"lambda {', '.join(parameters)}: loop({', '.join(arguments)})"
    inner = numba.njit(loop, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
    function = eval(source, {"__name__": __name__, "carray": numba.carray, "zeros": _zeros, "loop": inner})
    return numba.cfunc(types.void(*parameters.values()), **_OPTIONS)(function)


def _teach(function: Callable[..., Any], gives: str) -> None:
    """Let loops call an operation of `dense_lanes`."""

    def vector_of(*kinds: Any) -> _Vector:
        return next(kind for kind in kinds if isinstance(kind, _Vector))

    def result(first: Any, second: Any = None) -> Any:
        return {"vector": vector_of(first, second), "number": types.int64, "nothing": types.void}[gives]

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, types.BaseTuple):  # an array and the indices of a place in it
                array, *indices = cgutils.unpack_tuple(builder, value)
                indices = [context.cast(builder, *one, types.intp) for one in zip(indices, kind[1:], strict=True)]
                array = context.make_array(kind[0])(context, builder, array)
                value = cgutils.get_item_pointer(context, builder, kind[0], array, indices)
            elif isinstance(kind, types.Integer):
                byte = context.cast(builder, value, kind, types.uint8)
                value = [vectors.repeated(builder, byte)] * vector_of(*signature.args).registers
            else:
                value = cgutils.unpack_tuple(builder, value)
            operands.append(value)
        value = function(builder, *operands)
        return cgutils.pack_array(builder, value) if gives == "vector" else value or context.get_dummy_value()

    extending.type_callable(function)(lambda _: result)
    extending.lower_builtin(function, types.VarArg(types.Any))(lower)


for _operation in vectors.OPERATIONS:
    _teach(*_operation)

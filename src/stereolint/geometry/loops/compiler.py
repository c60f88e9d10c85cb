"""From a Python loop to an object file that needs nothing of Numba to run. Importing this module starts Numba."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba.core.compiler
import numba.extending

import stereolint.geometry.loops.lanes  # Numba must know their operations before it reads a loop
import stereolint.geometry.loops.pixels  # noqa: F401
from stereolint.geometry.loops import machine
from stereolint.geometry.loops.arguments import Kind
from stereolint.geometry.loops.helpers import unregistered

_STANDING_ALONE = {
    "_nrt": False,  # no allocating, which would need Numba's runtime
    "error_model": "numpy",  # dividing by zero raises nothing
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class _ArraysApart(numba.core.compiler.Compiler):
    """Promises that a loop's arrays do not overlap. Else one that looks a value up could not be vectorised."""

    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


def machine_code(loop: Callable[..., None], kinds: tuple[Kind, ...], symbol: str) -> bytes:
    """An object file in which the loop, for these arguments, is the one public function and is named `symbol`."""
    result = _compile(loop, tuple(map(_numba_type, kinds)))
    module = llvm.parse_assembly(result.library.get_llvm_str())
    for part in (*module.functions, *module.global_variables):
        if part.name == result.fndesc.llvm_func_name:
            part.name = symbol
        elif not part.is_declaration:
            part.linkage = "internal"
        elif not part.name.startswith("llvm."):  # a later run would crash for lack of it
            raise TypeError(f"{loop.__name__} needs {part.name}, which only a process that has started Numba has")
    return machine.target().emit_object(module)


def _compile(loop: Callable[..., None], signature: tuple[Any, ...]) -> Any:
    # Users turn compiling off to measure the coverage of their own code, but our loops cannot run as Python.
    was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        while unregistered:
            numba.extending.register_jitable(forceinline=True, **_STANDING_ALONE)(unregistered.pop())
        function = numba.njit(loop, pipeline_class=_ArraysApart, **_STANDING_ALONE)
        function.compile(signature)
        return function.overloads[signature]
    finally:
        numba.config.DISABLE_JIT = was_disabled


def _numba_type(kind: Kind) -> Any:
    if kind.constant is not None:
        return numba.types.literal(kind.constant)
    number = numba.from_dtype(kind.dtype)
    return numba.types.Array(number, kind.axes, "C" if kind.is_contiguous else "A") if kind.axes else number

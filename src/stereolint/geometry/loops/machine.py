"""This processor, as LLVM knows it, and machine code loaded into this process."""

from typing import Any

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

_TRIPLE, _MODEL = llvm.get_process_triple(), llvm.get_host_cpu_name()
try:
    _FEATURES = llvm.get_host_cpu_features().flatten()
except RuntimeError:  # on Apple's processors, LLVM knows them only by the model
    _FEATURES = ""
IDENTITY = f"{_TRIPLE} {_MODEL} {_FEATURES}"
"""Code that was made for another identity may hold instructions that this processor lacks."""


def target() -> Any:
    """With the options that Numba gives its own code."""
    relocation = "static" if _TRIPLE.startswith("x86") else "default"
    return llvm.Target.from_triple(_TRIPLE).create_target_machine(_MODEL, _FEATURES, 3, relocation, jit=True)


_engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target())


def load(code: bytes, symbol: str) -> int:
    """Load an object file for good, and give the address of a function in it."""
    _engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine.finalize_object()
    return _engine.get_function_address(symbol)

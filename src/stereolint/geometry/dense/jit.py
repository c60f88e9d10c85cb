"""Running the loops that arrays cannot express as machine code.

Numba compiles a loop once, and the code is kept on disk. Later runs load it with llvmlite alone, because importing
Numba and reading its own cache takes longer than adjusting a picture.
"""

import ctypes
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from stereolint.core.errors import OutputError
from stereolint.core.files import atomic
from stereolint.geometry.dense.lanes import Width

F = TypeVar("F", bound=Callable[..., Any])

ENTRY = "entry"
"""The name of a loop in its machine code."""
HELPERS: list[Callable[..., Any]] = []
_LOCK = threading.Lock()


class Kind(NamedTuple):
    """The type of an argument. A number has no dimensions."""

    dtype: str
    dimensions: int = 0
    lanes: int = 0


def compiled(loop: Callable[..., None]) -> Callable[..., None]:
    """Compile a loop on first use. It runs without the GIL, and checks no index.

    It takes numbers and contiguous arrays, and reads only its own module's constants. It must not make or reshape an
    array, nor raise: that needs Numba's library, and ends the process.
    """
    entries: dict[tuple[Kind, ...], Callable[..., None]] = {}

    @wraps(loop)
    def run(*arguments: Any) -> None:
        kinds, groups = zip(*map(_flatten, arguments), strict=True)
        values = [value for group in groups for value in group]
        with _LOCK:
            if kinds not in entries:
                entries[kinds] = ctypes.CFUNCTYPE(None, *map(type, values))(_load(_machine_code(loop, kinds)))
        entries[kinds](*values)

    return run


def helper(function: F) -> F:
    """Let compiled loops call a function."""
    HELPERS.append(function)
    return function


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_default_triple().create_target_machine(*_processor(), opt=3, jit=True)


@cache
def _processor() -> tuple[str, str]:
    features = ""
    with suppress(RuntimeError):  # on some systems LLVM knows only the name
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), features


def _flatten(argument: Any) -> tuple[Kind, list[Any]]:
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous:
            raise ValueError("a compiled loop takes only contiguous arrays")
        address = ctypes.c_void_p(argument.ctypes.data)
        return Kind(argument.dtype.char, argument.ndim), [address, *map(ctypes.c_int64, argument.shape)]
    if isinstance(argument, Width):
        return Kind("uint8", lanes=int(argument)), []
    if isinstance(argument, float | np.floating):
        return Kind("float32"), [ctypes.c_float(float(argument))]
    return Kind("int64"), [ctypes.c_int64(argument)]


def _machine_code(loop: Callable[..., None], kinds: tuple[Kind, ...]) -> bytes:
    """From disk, if it is whole and was made from this source for this processor."""
    sources = Path(loop.__code__.co_filename), *map(Path(__file__).with_name, ("compiler.py", "lanes.py"))
    recipe = repr((kinds, llvmlite.__version__, llvm.get_default_triple(), _processor())).encode()
    name = f"{loop.__module__}.{loop.__name__}.{hashlib.sha256(recipe).hexdigest()[:16]}.bin"
    source = b"".join(path.read_bytes() for path in sources)
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:32] == hashlib.sha256(source + stored[32:]).digest():
                return stored[32:]

    from stereolint.geometry.dense.compiler import compile_loop

    code = compile_loop(loop, kinds)
    for folder in _folders():
        with suppress(OutputError), atomic(folder / name) as scratch:
            scratch.write_bytes(hashlib.sha256(source + code).digest() + code)
            break
    return code


def _folders() -> Iterator[Path]:
    yield Path(cache_from_source(__file__)).parent
    with suppress(RuntimeError):  # a user without a home
        yield Path.home() / ".cache" / "stereolint"  # for an installation that cannot be written to


def _load(code: bytes) -> int:
    """The address of the loop."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address(ENTRY)
    engine.detach()  # it owns the code, which a thread may still be running when Python exits
    return address

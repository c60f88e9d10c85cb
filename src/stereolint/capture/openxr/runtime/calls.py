"""How a Python function becomes an OpenXR function. Its annotations say how each C argument is read and checked.

| Annotation | C arguments |
|---|---|
| `AppThread`, `Runtime` | none |
| `u32`, `i64` and the like | a number |
| `str` | a pointer to text |
| a `Handle` class | a live handle of that class |
| a `Typed` structure, perhaps or `None` | a pointer to one, which is read |
| `Output` | a pointer to where a number or other plain data goes |
| `Answer` | a pointer to a `Typed` structure that is to be filled in |
| `Listing` | the capacity, count and array of OpenXR's two-call idiom |
"""

import ctypes
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, NamedTuple, TypeVar, get_args

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import Typed, c_type
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.runtime.objects import Handle, Runtime, XrError, require

T = TypeVar("T", bound=Typed)
F = TypeVar("F", bound=Callable[..., xr.Result | None])

_HEADER_BYTES = ctypes.sizeof(Typed)
LONGEST_CHAIN = 64
"""A longer chain of structures must be a loop."""


def require_pointers(*addresses: int) -> None:
    require(all(addresses), reason="a null pointer")


def load_array(app: AppThread, kind: Any, address: int, count: int) -> Sequence[Any]:
    if count:
        require_pointers(address)
    items = app.load_array(kind, address, count)
    if issubclass(kind, Typed):
        for item in items:
            _require_type(item, kind)
    return items


def _require_type(structure: Typed, kind: type[Typed]) -> None:
    if structure.type != kind.TYPE:
        reason = f"a structure of type {structure.type} in place of an Xr{kind.__name__}"
        raise XrError(xr.Result.ERROR_VALIDATION_FAILURE, reason)


def find_in_chain(app: AppThread, first: Typed, kind: type[Typed]) -> int:
    """The address of the structure of that kind among those that follow `first`, or 0. Others are ignored."""
    address = first.next
    for _ in range(LONGEST_CHAIN):
        if not address or (header := app.load(Typed, address)).type == kind.TYPE:
            return address
        address = header.next
    return 0


def load_chained(app: AppThread, first: Typed, kind: type[T]) -> T | None:
    address = find_in_chain(app, first, kind)
    return app.load(kind, address) if address else None


def write_body(app: AppThread, address: int, structure: Typed) -> None:
    """The header is the app's own, and links the structure to its chain."""
    app.write(address + _HEADER_BYTES, bytes(structure)[_HEADER_BYTES:])


@dataclass(frozen=True)
class Output:
    app: AppThread
    address: int

    def set(self, value: Any) -> None:
        """A ctypes object, or bytes."""
        self.app.write(self.address, value)

    def set_handle(self, handle: Handle) -> None:
        self.set(ctypes.c_uint64(handle.value))


@dataclass(frozen=True)
class Answer:
    """A structure of the app's that is to be filled in."""

    app: AppThread
    address: int
    header: Typed

    def fill(self, structure: Typed) -> None:
        _require_type(self.header, type(structure))
        write_body(self.app, self.address, structure)


@dataclass(frozen=True)
class Listing:
    app: AppThread
    capacity: int
    count_address: int
    address: int

    def fill(self, items: Sequence[Any]) -> None:
        """ctypes numbers or structures, all of one kind."""
        if not self._has_room_for(len(items)) or not items:
            return
        kind = type(items[0])
        if issubclass(kind, Typed):
            load_array(self.app, kind, self.address, len(items))
            for index, item in enumerate(items):
                write_body(self.app, self.address + index * ctypes.sizeof(kind), item)
        else:
            self.app.write(self.address, b"".join(map(bytes, items)))

    def fill_text(self, text: str) -> None:
        data = text.encode() + b"\0"
        if self._has_room_for(len(data)):
            self.app.write(self.address, data)

    def _has_room_for(self, count: int) -> bool:
        require_pointers(self.count_address)
        self.app.write(self.count_address, ctypes.c_uint32(count))
        if self.capacity:
            require_pointers(self.address)
            require(self.capacity >= count, xr.Result.ERROR_SIZE_INSUFFICIENT)
        return self.capacity > 0


class _Parameter(NamedTuple):
    pointed_sizes: tuple[int, ...]
    """For each C argument that it takes, how many bytes at that address it is sure to read."""
    read: Callable[..., Any]
    """From the runtime, the thread and those arguments, to the value."""


def _parameter(annotation: Any) -> _Parameter:
    if annotation is Runtime:
        return _Parameter((), lambda runtime, app: runtime)
    if annotation is AppThread:
        return _Parameter((), lambda runtime, app: app)
    if annotation is Listing:
        return _Parameter((0, 0, 0), lambda _, app, capacity, *at: Listing(app, capacity & 0xFFFFFFFF, *at))
    if annotation is Output:
        return _Parameter((0,), lambda _, app, at: Output(app, _non_null(at)))
    if annotation is Answer:
        return _Parameter((_HEADER_BYTES,), lambda _, app, at: Answer(app, at, app.load(Typed, _non_null(at))))
    if annotation is str:
        return _Parameter((0,), lambda _, app, at: app.load_text(_non_null(at)))
    if isinstance(annotation, UnionType):
        given = _parameter(get_args(annotation)[0])
        return _Parameter(given.pointed_sizes, lambda runtime, app, at: given.read(runtime, app, at) if at else None)
    if get_args(annotation):
        number = c_type(annotation)
        return _Parameter((0,), lambda _, app, word: number.from_buffer_copy(word.to_bytes(8, "little")).value)
    if issubclass(annotation, Handle):
        return _Parameter((0,), lambda runtime, app, value: runtime.find(annotation, value))
    return _Parameter((ctypes.sizeof(annotation),), lambda _, app, at: _load(app, annotation, at))


def _non_null(address: int) -> int:
    require_pointers(address)
    return address


def _load(app: AppThread, kind: type[T], address: int) -> T:
    structure = app.load(kind, _non_null(address))
    _require_type(structure, kind)
    return structure


class EntryPoint:
    def __init__(self, function: Callable[..., xr.Result | None], extension: str | None) -> None:
        self._function = function
        self.extension = extension
        """What the app must have enabled to be given this function."""
        self.annotations = [each.annotation for each in inspect.signature(function).parameters.values()]
        self.pointed_sizes: list[int] = []
        self._readers = []
        for sizes, read in map(_parameter, self.annotations):
            first = len(self.pointed_sizes)
            self._readers.append((read, slice(first, first + len(sizes))))
            self.pointed_sizes += sizes

    def __call__(self, runtime: Runtime, app: AppThread, words: list[int]) -> xr.Result:
        return self._function(*[read(runtime, app, *words[own]) for read, own in self._readers]) or xr.Result.SUCCESS


ENTRY_POINTS: dict[str, EntryPoint] = {}


def entry_point(extension: str | None = None, *, name: str | None = None) -> Callable[[F], F]:
    """Offer a function to the app, under its own name unless given another. It returns None for success."""

    def register(function: F) -> F:
        ENTRY_POINTS[name or function.__name__] = EntryPoint(function, extension)
        return function

    return register

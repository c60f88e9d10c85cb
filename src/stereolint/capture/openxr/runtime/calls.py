"""How a Python function becomes an OpenXR function. Its annotations say how each C argument is read and checked.

| Annotation | C arguments |
|---|---|
| `AppThread`, `Runtime` | none |
| `u32`, `i64` and the like | a number |
| `str` | a pointer to text |
| a `Handle` class | a live handle of that class |
| a `Typed` structure, perhaps or `None` | a pointer to one, which is read |
| `Output` | a pointer to where the answer goes |
| `Listing` | the capacity, count and array of OpenXR's two-call idiom |
"""

import ctypes
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any, TypeVar, get_args

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import Typed, c_type
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.runtime.objects import Handle, Runtime, require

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
    require(
        structure.type == kind.TYPE, reason=f"a structure of type {structure.type} in place of an Xr{kind.__name__}"
    )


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


def _write_body(app: AppThread, address: int, structure: Typed) -> None:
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

    def fill(self, structure: Typed) -> Typed:
        """Gives the header that the app had put there."""
        header = self.app.load(Typed, self.address)
        _require_type(header, type(structure))
        _write_body(self.app, self.address, structure)
        return header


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
                _write_body(self.app, self.address + index * ctypes.sizeof(kind), item)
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


@dataclass(frozen=True)
class EntryPoint:
    function: Callable[..., xr.Result | None]
    annotations: tuple[Any, ...]
    extension: str | None
    """What the app must have enabled to be given this function."""

    def __call__(self, runtime: Runtime, app: AppThread, words: list[int]) -> xr.Result:
        unread = iter(words)
        arguments = [_argument(annotation, runtime, app, unread) for annotation in self.annotations]
        return self.function(*arguments) or xr.Result.SUCCESS


ENTRY_POINTS: dict[str, EntryPoint] = {}


def entry_point(extension: str | None = None, *, name: str | None = None) -> Callable[[F], F]:
    """Offer a function to the app, under its own name unless given another. It returns None for success."""

    def register(function: F) -> F:
        annotations = tuple(each.annotation for each in inspect.signature(function).parameters.values())
        ENTRY_POINTS[name or function.__name__] = EntryPoint(function, annotations, extension)
        return function

    return register


def _argument(annotation: Any, runtime: Runtime, app: AppThread, words: Iterator[int]) -> Any:
    if annotation is Runtime:
        return runtime
    if annotation is AppThread:
        return app
    word = next(words)
    if annotation is Listing:
        return Listing(app, word & 0xFFFFFFFF, next(words), next(words))
    if annotation is Output or annotation is str:
        require_pointers(word)
        return Output(app, word) if annotation is Output else app.load_text(word)
    if isinstance(annotation, UnionType):
        return load_array(app, get_args(annotation)[0], word, 1)[0] if word else None
    if not isinstance(annotation, type):
        return c_type(annotation).from_buffer_copy(word.to_bytes(8, "little")).value
    return runtime.find(annotation, word) if issubclass(annotation, Handle) else load_array(app, annotation, word, 1)[0]

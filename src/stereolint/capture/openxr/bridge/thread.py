"""A thread of the app that is inside a call to the runtime. bridge.c is the other end."""

import ctypes
import struct
import sys
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Protocol, TypeVar

T = TypeVar("T", bound=Any)

ENTRIES = 128
"""How many entry points the library has for functions whose arguments are all whole numbers or pointers."""
FLOAT_ENTRY = ENTRIES
"""The entry point for a function of a handle and a float."""
NEGOTIATION_ENTRY = ENTRIES + 1
C_LIBRARY = "msvcrt.dll" if sys.platform == "win32" else "libc.so.6"

_RETURN, _READ, _WRITE, _CALL = range(4)
_GREETING = struct.Struct(f"{4 + ENTRIES + 1}Q")
_ENTERED = struct.Struct("7Q")
_ORDER = struct.Struct("3Q")
_LONGEST_CALL = 4096
_CALL_ARGUMENTS = 12
_WORD_MASK = 2**64 - 1


class Channel(Protocol):
    """A socket, or a pipe that behaves like one."""

    def sendall(self, data: bytes, /) -> None: ...

    def recv_into(self, buffer: memoryview, /) -> int: ...

    def shutdown(self, how: int, /) -> None:
        """Make a thread that is waiting on the channel give up."""

    def close(self) -> None: ...


class AppThread:
    """Reads and writes the app's memory, and calls its functions. Raises `ConnectionError` once the app has gone.

    Orders are held back until an answer is needed, since each round trip costs more than all else that a call does.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._orders: list[bytes] = []
        greeting = _GREETING.unpack(self._receive(_GREETING.size))
        self.process_id, self._scratch, self._scratch_size, self._find_symbol, *self.entry_addresses = greeting
        self._scratch_used = 0
        self._symbols: dict[tuple[str, str], int] = {}
        self._sent_ahead: dict[int, Sequence[int]] = {}
        self._prefetched: dict[int, memoryview] = {}
        """What was sent ahead with the present call, by its address in the app."""
        self._inbox = memoryview(bytearray(_LONGEST_CALL))

    def ask_ahead(self, sizes: dict[int, Sequence[int]]) -> None:
        """Say, once, how many bytes at each argument of an entry point are to be sent with every call of it."""
        self._sent_ahead = {entry: (*sizes.get(entry, ()), *[0] * 6)[:6] for entry in range(NEGOTIATION_ENTRY + 1)}
        self._orders += [struct.pack("6H", *row) for row in self._sent_ahead.values()]

    def next_call(self) -> tuple[int, list[int]]:
        """Wait for the app to call. Gives the entry point's number and its six arguments."""
        received = self._receive_into(self._inbox, at_least=_ENTERED.size)
        entry, *arguments = _ENTERED.unpack_from(self._inbox)
        self._prefetched, end = {}, _ENTERED.size
        for address, size in zip(arguments, self._sent_ahead[entry], strict=True):
            if address and size:
                self._prefetched[address] = self._inbox[end : end + size]
                end += size
        self._receive_into(self._inbox[received:end])
        self._scratch_used = 0
        return entry, arguments

    def finish(self, result: int) -> None:
        self._order(_RETURN, result & _WORD_MASK)
        self._send()

    def read(self, address: int, size: int) -> bytearray:
        if len(data := self._prefetched.pop(address, b"")) == size:
            return bytearray(data)
        self._order(_READ, address, size)
        return self._receive(size)

    def read_into(self, address: int, room: memoryview) -> None:
        self._order(_READ, address, len(room))
        self._receive_into(room)

    def write(self, address: int, value: Any) -> None:
        """Write bytes or a ctypes object."""
        data = bytes(value)
        self._order(_WRITE, address, len(data), data)

    def load(self, kind: type[T], address: int) -> T:
        return kind.from_buffer(self.read(address, ctypes.sizeof(kind)))

    def load_array(self, kind: Any, address: int, count: int) -> Sequence[Any]:
        return self.load(kind * count, address) if count else ()

    def load_text(self, address: int) -> str:
        return self.read(address, self.call(self.symbol(C_LIBRARY, "strlen"), address)).decode(errors="replace")

    def place(self, value: Any) -> int:
        """Copy text, bytes or a ctypes object into the app, where it lasts until the call ends. Gives its address."""
        data = value.encode() + b"\0" if isinstance(value, str) else bytes(value)
        address = self._scratch + self._scratch_used
        self._scratch_used += (len(data) + 15) // 16 * 16
        if self._scratch_used > self._scratch_size:
            raise MemoryError("the arguments of one OpenXR call do not fit the library's scratch space")
        self.write(address, data)
        return address

    def call(self, function: int, *arguments: Any) -> int:
        """Call a function in the app. A ctypes object is passed by pointer, and then holds what the function left."""
        if not function:
            raise ValueError("a null function would crash the app")
        words = [each & _WORD_MASK if isinstance(each, int) else self.place(each) for each in arguments]
        padded = struct.pack(f"{_CALL_ARGUMENTS}Q", *words, *[0] * (_CALL_ARGUMENTS - len(words)))
        self._order(_CALL, function, 0, padded)
        outputs = [
            (each, word) for each, word in zip(arguments, words, strict=True) if not isinstance(each, int | str | bytes)
        ]
        for each, address in outputs:
            self._order(_READ, address, ctypes.sizeof(each))
        result = int.from_bytes(self._receive(8), "little")
        for each, _ in outputs:
            self._receive_into(memoryview(each).cast("B"))
        return result

    def call_method(self, com_object: int, method: IntEnum, *arguments: Any) -> int:
        table = self.load(ctypes.c_uint64, com_object).value
        return self.call(self.load(ctypes.c_uint64, table + 8 * method).value, com_object, *arguments)

    def symbol(self, library: str, name: str) -> int:
        """The address of a library's function in the app, or 0."""
        if (library, name) not in self._symbols:
            self._symbols[library, name] = self.call(self._find_symbol, library, name)
        return self._symbols[library, name]

    def _order(self, kind: int, subject: int, size: int = 0, data: bytes = b"") -> None:
        self._orders.append(_ORDER.pack(kind, subject, size) + data)

    def _send(self) -> None:
        if self._orders:
            orders, self._orders = self._orders, []
            self._channel.sendall(b"".join(orders))

    def _receive(self, size: int) -> bytearray:
        data = bytearray(size)
        self._receive_into(memoryview(data))
        return data

    def _receive_into(self, room: memoryview, at_least: int | None = None) -> int:
        """Fills the room, unless less will do. Gives how many bytes came."""
        self._send()
        total = 0
        while total < (at_least or len(room)):
            received = self._channel.recv_into(room[total:])
            if not received:
                raise ConnectionError("the app has gone")
            total += received
        return total


def signed32(word: int) -> int:
    """A 32-bit result or argument. The rest of its register holds anything."""
    return ctypes.c_int32(word).value

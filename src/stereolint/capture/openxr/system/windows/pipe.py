"""A named pipe that only this user can open, and only from this machine."""

import ctypes
import secrets
from contextlib import suppress
from ctypes import byref, wintypes
from typing import Any

from stereolint.capture.openxr.system.windows.api import attempt, call, close, kernel32
from stereolint.capture.openxr.system.windows.security import owner_only

PIPE_ACCESS_DUPLEX = 0x3
FILE_FLAG_FIRST_PIPE_INSTANCE = 0x80000
PIPE_REJECT_REMOTE_CLIENTS = 0x8
PIPE_UNLIMITED_INSTANCES = 255
GENERIC_READ, OPEN_EXISTING = 0x80000000, 3
BUFFER_BYTES = 1 << 20


class Pipe:
    """One connection, with a socket's methods."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self._is_shut = False

    def sendall(self, data: bytes) -> None:
        self._move(kernel32.WriteFile, data, len(data))

    def recv_into(self, buffer: memoryview) -> int:
        return self._move(kernel32.ReadFile, byref(ctypes.c_char.from_buffer(buffer)), len(buffer))

    def shutdown(self, how: int) -> None:
        if not self._is_shut:
            self._is_shut = True
            attempt(kernel32.CancelIoEx, self._handle, None)

    def close(self) -> None:
        self._is_shut = True
        close(self._handle)

    def _move(self, function: Any, data: Any, size: int) -> int:
        moved = wintypes.DWORD()
        if self._is_shut or not attempt(function, self._handle, data, size, byref(moved), None):
            raise ConnectionError("the pipe is closed")
        return moved.value


class Listener:
    """One instance of the pipe always exists, so that nobody else can take its name."""

    def __init__(self) -> None:
        self.address = rf"\\.\pipe\stereolint-{secrets.token_hex(16)}".encode()
        self._is_stopped = False
        self._waiting = self._new_instance(FILE_FLAG_FIRST_PIPE_INSTANCE)

    def accept(self) -> Pipe | None:
        """The next connection, or None after `stop`."""
        if not self._is_stopped:
            attempt(kernel32.ConnectNamedPipe, self._waiting, None)  # It also "fails" if the client came first.
        if self._is_stopped:
            return None
        connected, self._waiting = self._waiting, self._new_instance(0)
        return Pipe(connected)

    def stop(self) -> None:
        self._is_stopped = True
        with suppress(OSError):  # A connection of our own wakes `accept`.
            close(call(kernel32.CreateFileA, self.address, GENERIC_READ, 0, None, OPEN_EXISTING, 0, None))

    def close(self) -> None:
        close(self._waiting)

    def _new_instance(self, flags: int) -> int:
        modes = (PIPE_ACCESS_DUPLEX | flags, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES)
        return call(kernel32.CreateNamedPipeA, self.address, *modes, BUFFER_BYTES, BUFFER_BYTES, 0, byref(owner_only()))

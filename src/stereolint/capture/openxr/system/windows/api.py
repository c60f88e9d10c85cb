"""Calling Windows."""

import ctypes
from typing import Any

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)  # type: ignore[attr-defined, unused-ignore]
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)  # type: ignore[attr-defined, unused-ignore]


def attempt(function: Any, *arguments: Any) -> int:
    """Call a function, passing each number as a full word so that no handle is cut short."""
    return function(*(ctypes.c_void_p(each) if isinstance(each, int) else each for each in arguments))


def call(function: Any, *arguments: Any) -> int:
    """Call a function that gives 0 or -1 when it fails, and raise `OSError` if it does."""
    result = attempt(function, *arguments)
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())  # type: ignore[attr-defined, unused-ignore]
    return result


def close(handle: Any) -> None:
    attempt(kernel32.CloseHandle, handle)

"""Calling Windows."""

import ctypes
import sys
from typing import Any

assert sys.platform == "win32"

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)


def attempt(function: Any, *arguments: Any) -> int:
    """Call a function, passing each number as a full word so that no handle is cut short."""
    return function(*(ctypes.c_void_p(each) if isinstance(each, int) else each for each in arguments))


def call(function: Any, *arguments: Any) -> int:
    """Call a function that gives 0 or -1 when it fails, and raise `OSError` if it does."""
    result = attempt(function, *arguments)
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def close(handle: Any) -> None:
    attempt(kernel32.CloseHandle, handle)

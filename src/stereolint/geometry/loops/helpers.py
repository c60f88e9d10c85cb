"""Functions that compiled loops call. They are only noted here, since telling Numba of them would start it."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
unregistered: list[Callable[..., Any]] = []


def helper(function: Function) -> Function:
    """Let compiled loops call a function, at no cost for the call."""
    unregistered.append(function)
    return function

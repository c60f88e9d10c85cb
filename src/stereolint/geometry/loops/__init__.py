"""Loops that arrays cannot express, written in Python and compiled by Numba.

Starting Numba takes longer than judging twenty pairs. So it is imported only to compile a loop, once for each
machine, and later runs load the stored machine code without it. For that, a loop must stand alone:

- It takes arrays and numbers, and writes its results into arrays that it is given. It can allocate nothing.
- An array that it writes to overlaps no other argument.
- It checks no index, and runs without the GIL. An unsigned index needs no test for wrapping round, which would keep
  the loop off vectors.
- It reads no constant or helper of another module, since a change there would not compile it anew.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from stereolint.geometry.loops.arguments import Constant
from stereolint.geometry.loops.calling import compiled
from stereolint.geometry.loops.helpers import helper

__all__ = ["Constant", "compiled", "helper", "lanes", "pixels"]


def _imported_on_use(name: str) -> ModuleType:
    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = lambda attribute: getattr(import_module(f"{__name__}.{name}"), attribute)
    return stand_in


if TYPE_CHECKING:
    from stereolint.geometry.loops import lanes, pixels
else:  # both import Numba, and only a loop that is being compiled looks into them
    lanes, pixels = _imported_on_use("lanes"), _imported_on_use("pixels")

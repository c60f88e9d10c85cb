"""C structures, declared as annotated classes. A pointer is a plain number, since it is in another process."""

import ctypes
import inspect
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar, get_args

u16 = Annotated[int, ctypes.c_uint16]
u32 = Annotated[int, ctypes.c_uint32]
i32 = Annotated[int, ctypes.c_int32]
u64 = Annotated[int, ctypes.c_uint64]
i64 = Annotated[int, ctypes.c_int64]
f32 = Annotated[float, ctypes.c_float]
pointer = u64
text64 = Annotated[bytes, ctypes.c_char * 64]
text128 = Annotated[bytes, ctypes.c_char * 128]
text256 = Annotated[bytes, ctypes.c_char * 256]

Struct = ctypes.Structure
S = TypeVar("S", bound=Struct)

TYPE_NAMES: dict[str, int] = {}
"""The value of each `type` constant that a structure here has."""


def c_type(annotation: Any) -> Any:
    """The ctypes class that an annotation stands for."""
    return get_args(annotation)[1] if get_args(annotation) else annotation


def structure(**type_constant: int) -> Callable[[type[S]], type[S]]:
    """Lay a class's annotations out as C would. A `Typed` structure gives its constant, as in `XR_TYPE_VIEW=7`."""

    def lay_out(cls: Any) -> Any:
        cls._fields_ = [(name, c_type(annotation)) for name, annotation in inspect.get_annotations(cls).items()]
        if type_constant:
            (cls.TYPE,) = type_constant.values()
            TYPE_NAMES.update(type_constant)
        return cls

    return lay_out


class Typed(Struct):
    """A structure of OpenXR or Vulkan that starts with its type and a link to the next in its chain."""

    TYPE: ClassVar[int]
    _fields_ = (("type", ctypes.c_uint32), ("next", ctypes.c_uint64))

    def __init__(self, **fields: Any) -> None:
        super().__init__(type=self.TYPE, **fields)

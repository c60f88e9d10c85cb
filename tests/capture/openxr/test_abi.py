"""Each structure, constant and COM method is compiled against its header."""

import ctypes
import os
import re
import subprocess
import sys
from enum import IntEnum
from importlib.resources import files
from pathlib import Path
from uuid import UUID

import pytest

from stereolint.capture.openxr.abi import d3d, gl, structures, vk, xr
from stereolint.capture.openxr.runtime.calls import ENTRY_POINTS
from stereolint.capture.openxr.runtime.dispatch import entry_numbers

OPENXR_INCLUDE = Path(os.environ.get("OPENXR_INCLUDE", "/usr/include"))
NEWER_THAN_DEBIAN_12 = re.compile(
    "Negotiate|SpacesLocate|SpaceLocations|SpaceVelocities|Space(Location|Velocity)Data|ActiveActionSetPriorit"
    "|LOCAL_FLOOR|PERMISSION_INSUFFICIENT|EXTENSION_DEPENDENCY|SPACES_LOCATE|SPACE_LOCATIONS|SPACE_VELOCITIES|PRIORITIES"
)
"""These are checked only where the headers are those of OpenXR 1.1. OPENXR_INCLUDE may point at such headers."""
OPENXR_HEAD = """
#include <windows.h>
#include <d3d11.h>
#include <d3d12.h>
#include <vulkan/vulkan.h>
typedef void Display, *GLXFBConfig, *GLXContext;
typedef uint64_t GLXDrawable;
#define XR_USE_PLATFORM_WIN32
#define XR_USE_PLATFORM_XLIB
#define XR_USE_GRAPHICS_API_OPENGL
#define XR_USE_GRAPHICS_API_VULKAN
#define XR_USE_GRAPHICS_API_D3D11
#define XR_USE_GRAPHICS_API_D3D12
#include <openxr/openxr.h>
#include <openxr/openxr_platform.h>
#if __has_include(<openxr/openxr_loader_negotiation.h>)
#include <openxr/openxr_loader_negotiation.h>
#endif
#include <GL/gl.h>
#include <GL/glext.h>
"""


def claims(module, prefix):
    """C expressions that must be true."""
    for name, value in vars(module).items():
        if isinstance(value, int):
            yield f"{prefix and prefix.upper() + '_'}{name} == {value}"
        elif value is xr.Result:
            yield from (f"XR_{result.name} == {result.value}" for result in value)
        elif isinstance(value, type) and issubclass(value, IntEnum):
            yield from (f"offsetof({name}Vtbl, {method.name}) == {8 * method.value}" for method in value)
        elif isinstance(value, type) and issubclass(value, ctypes.Structure) and name not in ("Struct", "Typed"):
            yield f"sizeof({prefix}{name}) == {ctypes.sizeof(value)}"
            for field in (field for field, _ in value._fields_ if not field.startswith("_")):
                yield f"offsetof({prefix}{name}, {field}) == {getattr(value, field).offset}"
                yield f"sizeof((({prefix}{name} *)0)->{field}) == {getattr(value, field).size}"


@pytest.fixture(scope="module")
def openxr_header(needs):
    needs(str(OPENXR_INCLUDE / "openxr"), "/usr/include/vulkan")
    return (OPENXR_INCLUDE / "openxr" / "openxr.h").read_text()


def test_declarations_match_the_headers(openxr_header, tmp_path):
    all_claims = [*claims(xr, "Xr"), *claims(vk, "Vk"), *claims(gl, "Gl"), *claims(d3d, "")]
    all_claims += [f"{name} == {value}" for name, value in (structures.TYPE_NAMES | xr.UNSENT_EVENT_TYPES).items()]
    if "XR_VERSION_1_1" not in openxr_header:
        all_claims = [claim for claim in all_claims if not NEWER_THAN_DEBIAN_12.search(claim)]
    assert len(all_claims) > 1000
    for folder in (OPENXR_INCLUDE / "openxr", Path("/usr/include/vulkan"), Path("/usr/include/vk_video")):
        (tmp_path / folder.name).symlink_to(folder)
    source = tmp_path / "claims.c"
    source.write_text(OPENXR_HEAD + "".join(f'_Static_assert({claim}, "");\n' for claim in all_claims))
    # Zig brings Windows's headers. These structures are laid out alike on both systems.
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", f"-I{tmp_path}"]
    run = subprocess.run([*compiler, "-c", source, "-o", tmp_path / "claims.o"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("name", [name for name, value in vars(d3d).items() if isinstance(value, UUID)])
def test_interface_ids_match_the_headers(name):
    folder = files("ziglang") / "lib" / "libc" / "include" / "any-windows-any"
    headers = (folder / "d3d12.h").read_text() + (folder / "dxgi.h").read_text()
    digits = re.search(rf"DEFINE_GUID\({name},(.*?)\)", headers)[1]
    assert getattr(d3d, name) == UUID(re.sub(r"0x|\W", "", digits))


def test_every_core_function_is_answered(openxr_header):
    core = openxr_header[: openxr_header.index("#define XR_KHR_")]
    names = set(re.findall(r"XRAPI_CALL (xr\w+)", core))
    assert len(names) >= 55
    assert names <= ENTRY_POINTS.keys()
    assert len(set(entry_numbers().values())) == len(ENTRY_POINTS)

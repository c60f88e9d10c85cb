"""Build the two libraries of `capture openxr` from bridge.c, with the compiler of the `ziglang` package.

They are committed, so that users need no compiler. With --check nothing is written, and the exit status is 1 if they
differ from what the source gives.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

BRIDGE = Path(__file__).resolve().parent.parent / "src" / "stereolint" / "capture" / "openxr" / "bridge"
WINDOWS_HEADERS = files("ziglang") / "lib" / "libc" / "include" / "any-windows-any"
COMMON = ["-shared", "-Os", "-s", "-Wall", "-Werror", "-mcpu=x86_64", "-fvisibility=hidden", "-fno-stack-protector"]
LIBRARIES = {
    "libstereolint_openxr.so": ["-target", "x86_64-linux-gnu.2.17", "-ldl"],
    # With no C runtime, it needs nothing but Windows itself.
    "stereolint_openxr.dll": ["-target", "x86_64-windows-gnu", "-nostdlib", f"-isystem{WINDOWS_HEADERS}", "-lkernel32"],
}


def build(name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(BRIDGE / "bridge.c", folder)
        command = [sys.executable, "-m", "ziglang", "cc", "bridge.c", "-o", name, *COMMON, *LIBRARIES[name]]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, name).read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare with the committed libraries")
    check = parser.parse_args().check
    for name in LIBRARIES:
        built = build(name)
        if not check:
            (BRIDGE / name).write_bytes(built)
        elif built != (BRIDGE / name).read_bytes():
            sys.exit(f"{name} is not what bridge.c gives. Run: python scripts/build_openxr_bridge.py")


if __name__ == "__main__":
    main()

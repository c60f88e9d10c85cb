"""Set up everything that the tests need, in .venv, and run them. Arguments go to pytest.

With --base first, it tests what users get with no extras: the built wheel, in .venv-base, on the Python that runs this.
"""

import subprocess
import sys

from environment import ROOT, set_up

# Second readers for the files that `adjust` writes, and a witness that no socket is opened.
BASE_PACKAGES = ["ffmpeg", "libimage-exiftool-perl", "strace"]
# Software OpenGL for `synth`, a browser for the report and `capture webxr`, and a screen for `capture window`.
PACKAGES = ["libegl1", "libgl1", "libgl1-mesa-dri", "chromium", "xvfb"]
# hello_xr on software Vulkan under the validation layer, and the headers that our structures are checked against.
OPENXR_PACKAGES = [
    *("libopenxr-utils", "libopenxr-loader1", "openxr-layer-corevalidation", "mesa-vulkan-drivers"),
    *("libopenxr-dev", "libvulkan-dev", "libgl-dev", "gcc", "libc6-dev"),
]
BASE_TESTS = ["api", "batch", "detect", "geometry", "media", "report", "retarget", "triage", "viewing"]
NEED_EXTRAS = ["detect/test_accuracy_floor", "detect/test_local", "detect/test_view_*", "viewing/test_lenses"]

if __name__ == "__main__":
    arguments = sys.argv[1:]
    if arguments[:1] == ["--base"]:
        python = set_up(ROOT / ".venv-base", [".[test]"], BASE_PACKAGES)
        left_out = [f"--ignore-glob=tests/{name}.py" for name in NEED_EXTRAS]
        arguments = [*(f"tests/{folder}" for folder in BASE_TESTS), *left_out, *arguments[1:]]
    else:
        python = set_up(ROOT / ".venv", ["--editable", ".[dev]"], BASE_PACKAGES + PACKAGES + OPENXR_PACKAGES)
    in_parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
    sys.exit(subprocess.run([python, "-m", "pytest", *in_parallel, *arguments], cwd=ROOT).returncode)

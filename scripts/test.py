"""Set up everything that the tests need, in .venv, and run them. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Software OpenGL for `synth`, a browser for the report and `capture webxr`, and a screen for `capture window`.
DEBIAN_PACKAGES = ["libegl1", "libgl1", "libgl1-mesa-dri", "chromium", "xvfb"]


def install_system_packages():
    if not shutil.which("apt-get"):
        return
    if subprocess.run(["dpkg", "--status", *DEBIAN_PACKAGES], capture_output=True).returncode:
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *DEBIAN_PACKAGES], check=True)


if __name__ == "__main__":
    install_system_packages()
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]"], cwd=ROOT, check=True)
    sys.exit(subprocess.run([PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT).returncode)

"""Making a virtual environment with stereolint in it, and the Debian packages that it needs."""

import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def set_up(folder, pip_arguments, debian_packages=()):
    """Install into the environment at `folder`, making it if need be, and give its Python."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if shutil.which("apt-get"):  # Debian's Python cannot make an environment by itself
        install_debian_packages([*debian_packages, *([] if find_spec("ensurepip") else ["python3-venv"])])
    if not (python.exists() and shutil.which("pip", path=python.parent)):  # a failed attempt leaves one without pip
        venv.create(folder, with_pip=True)
    if status := subprocess.run([python, "-m", "pip", "install", "--quiet", *pip_arguments], cwd=ROOT).returncode:
        sys.exit(status)
    return python


def install_debian_packages(packages):
    if missing := [package for package in packages if not is_installed(package)]:
        sudo = ["sudo"] if os.geteuid() and shutil.which("sudo") else []
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-y"]
        print(f"Installing {' '.join(missing)} with apt-get", file=sys.stderr)
        subprocess.run([*apt, "update"])  # one dead source fails it, and the others may do
        if subprocess.run([*apt, "install", "--no-install-recommends", *missing]).returncode:
            sys.exit(f"Some packages are missing. As root, run: apt-get install {' '.join(missing)}")


def is_installed(package):
    """dpkg also knows packages that were removed, and on Ubuntu it does not know Chromium, which is a snap."""
    status = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status} ", package], capture_output=True, text=True)
    return "installed" in status.stdout.split() or shutil.which(package)

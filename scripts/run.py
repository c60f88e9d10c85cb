"""Install stereolint in .venv, and run it with these arguments. After that, .venv has the `stereolint` command."""

import subprocess
import sys

from environment import ROOT, set_up

if __name__ == "__main__":
    arguments = sys.argv[1:]
    drives_browser = arguments[:2] == ["capture", "webxr"]
    package = ".[capture]" if arguments[:1] == ["capture"] else "."
    python = set_up(ROOT / ".venv", ["--editable", package], ["chromium"] if drives_browser else [])
    sys.exit(subprocess.run([python, "-m", "stereolint", *arguments]).returncode)

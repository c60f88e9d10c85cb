"""What differs between Windows and Linux: private folders, the connection to the app, and its processes."""

import sys

if sys.platform == "win32":
    from stereolint.capture.openxr.system.windows.pipe import Listener
    from stereolint.capture.openxr.system.windows.process import ProcessTree
    from stereolint.capture.openxr.system.windows.security import make_private_folder

    LIBRARY_NAME = "stereolint_openxr.dll"
else:
    from stereolint.capture.openxr.system.linux import Listener, ProcessTree, make_private_folder

    LIBRARY_NAME = "libstereolint_openxr.so"

__all__ = ["LIBRARY_NAME", "Listener", "ProcessTree", "make_private_folder"]

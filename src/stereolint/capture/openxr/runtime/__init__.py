"""OpenXR 1.0 and 1.1, for one stereo headset with two controllers.

Each function of the API is a Python function of the same name, marked with `calls.entry_point`.
"""

# Importing a module registers its entry points.
from stereolint.capture.openxr.runtime import frames, instance, loader, session  # noqa: F401
from stereolint.capture.openxr.runtime.dispatch import serve
from stereolint.capture.openxr.runtime.input import states  # noqa: F401
from stereolint.capture.openxr.runtime.objects import Runtime

__all__ = ["Runtime", "serve"]

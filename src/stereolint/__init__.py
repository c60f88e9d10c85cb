"""A linter for stereo pictures: `check` finds one-eye bugs, `comfort` scores the depth, `adjust` fixes it."""

import os

import lazy_loader

__version__ = "0.5.0"

# Nothing leaves the user's machine. These libraries report their use unless told otherwise before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# The names in __init__.pyi load on first use, so that `stereolint --help` imports neither numpy nor OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

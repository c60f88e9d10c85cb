"""A linter for stereo pictures: `check` finds one-eye bugs, `comfort` scores the depth, `adjust` fixes it."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `stereolint --help` imports neither numpy nor OpenCV.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

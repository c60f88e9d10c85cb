"""Taking pairs from a running app. Each source is a generator of `Shot`s, which `recording.record` saves and judges.

`drive` plays a `WebXR` or an `OpenXR` app from Python.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""How a pair looks on a display: the limits of comfort, and a score with its reasons."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Files to pairs and back: formats, layouts, video, and finding the eyes in a screenshot."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

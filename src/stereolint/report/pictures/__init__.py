"""Drawing and saving the pictures of a report. Jobs do this themselves, so pixels never leave a worker."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

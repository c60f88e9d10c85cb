from .depth import illustrate_adjustment as illustrate_adjustment
from .depth import illustrate_comfort as illustrate_comfort
from .saving import illustrate as illustrate
from .saving import with_preview as with_preview

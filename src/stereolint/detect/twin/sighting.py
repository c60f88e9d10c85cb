"""What each of the twin's checks gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Sighting:
    """A finding, before it is put into the pair's own pixels."""

    category: str
    confidence: float
    message: str
    masks: tuple[np.ndarray, np.ndarray] | None = None
    """Where it is in each eye of the twin. None for a fault of the whole view."""
    holder: int | None = None
    """The eye of the twin in which its distance is best measured. None if it has no place in the room."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Further fields of the finding."""

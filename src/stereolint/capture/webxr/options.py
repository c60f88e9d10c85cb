"""Which page to open, and how."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    target: str | os.PathLike[str]
    """A URL, a folder or an HTML file. The last two may end in `?query`."""
    enter: tuple[str, ...] = ()
    """Selectors to click in turn, before the app's own VR button is looked for."""
    browser: str | None = None
    gpu: bool = False
    hands: bool = False
    """Track bare hands in place of controllers. The trigger is then a pinch."""
    screenshot: Path | None = None
    """Where to save a picture of a page that does not enter VR. By default, a new temporary file."""
    epoch_ms: int = field(default_factory=lambda: int(1000 * time.time()))
    """The page's date as it starts. Many apps animate by it, so a replay takes the earlier run's."""

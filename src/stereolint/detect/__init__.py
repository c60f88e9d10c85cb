"""The default detector: one file a check. Importing this package loads neither numpy nor the network."""

from typing import TYPE_CHECKING, Any

from stereolint.detect.model import model_id

if TYPE_CHECKING:
    from stereolint.detect.judging import judge

__all__ = ["judge", "model_id"]


def __getattr__(name: str) -> Any:
    if name != "judge":
        raise AttributeError(f"module 'stereolint.detect' has no attribute {name!r}")
    from stereolint.detect.judging import judge

    return judge

"""The ways to score a scene, by the name that `comfort --method` takes."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from stereolint.errors import UsageError

if TYPE_CHECKING:
    from stereolint.viewing.scene import Scene

# Each is "module:function", and the function takes a Scene and gives a score from 1 to 5.
SCORERS = {
    "default": "stereolint.viewing.methods:score_by_limits",
    "network": "stereolint.vcarl:score_by_network",
}


def score_by_limits(scene: "Scene") -> float:
    return scene.profile.score()


def require_method(table: dict[str, str], name: str) -> None:
    if name not in table:
        raise UsageError(f"unknown method {name!r}; choose from {', '.join(table)}")


def load_method(table: dict[str, str], name: str) -> Callable[..., Any]:
    """A method's function. It is imported only now, since some need PyTorch."""
    require_method(table, name)
    return resolve_name(table[name])

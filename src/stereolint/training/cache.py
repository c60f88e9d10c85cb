"""Examples on disk, so that they are prepared once and a large set need not fit in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from stereolint.core.files import atomic, write_text
from stereolint.core.stamps import product_digest
from stereolint.media.sources import OUTPUT_MARK
from stereolint.training.options import Options

Item = TypeVar("Item")


class Cache:
    """A folder of arrays, each named for all that went into it, this stereolint's code and weights included."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "cache"
        write_text(self.folder / OUTPUT_MARK, [])

    def file(self, make: Callable[[], np.ndarray], *ingredients: object) -> Path:
        """The file of what `make` gives, which runs only if these ingredients are new."""
        digest = hashlib.sha256(product_digest().encode())
        for ingredient in ingredients:
            digest.update(ingredient.tobytes() if isinstance(ingredient, np.ndarray) else repr(ingredient).encode())
        path = self.folder / f"{digest.hexdigest()[:24]}.npy"
        if not path.exists():
            array = make()
            with atomic(path) as scratch:
                np.save(scratch, array)
        return path


def fingerprint(files: Iterable[Path]) -> str:
    """Tells one set of a cache's files from another, since each is named for its contents."""
    return hashlib.sha256("".join(file.name for file in files).encode()).hexdigest()[:12]


def tracked(stage: str, items: Sequence[Item], options: Options) -> Iterator[Item]:
    """Yield the items, and report progress after each."""
    for count, item in enumerate(items, 1):
        yield item
        options.progress(stage, count / len(items), {})

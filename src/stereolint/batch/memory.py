"""Spending less time on memory: keeping what was freed for the next pair, and searching less for garbage."""

import gc
from functools import cache

LARGEST_KEPT_BYTES = 30 << 20
OBJECTS_BETWEEN_COLLECTIONS = 50_000
OBJECTS_IN_A_SHORT_RUN = 500_000


def collect_seldom(*, ends_soon: bool = False) -> None:
    """For a process of our own. Imports make many objects and no garbage, and searching them slows a short run."""
    gc.set_threshold(OBJECTS_IN_A_SHORT_RUN if ends_soon else OBJECTS_BETWEEN_COLLECTIONS)


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing each pair's arrays back to the system, only to fault them in again.

    It keeps every block that is smaller than the largest one that it has freed. This block is never touched, so it
    takes no memory, and other allocators ignore it.
    """
    bytes(LARGEST_KEPT_BYTES)

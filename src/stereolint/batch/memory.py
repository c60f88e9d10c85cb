"""Keeping freed memory for the next pair."""

from functools import cache

LARGEST_KEPT_BYTES = 30 << 20


@cache
def keep_freed_memory() -> None:
    """Stop glibc from handing each pair's arrays back to the system, which costs an eighth of `check`.

    It keeps every block that is smaller than the largest one that it has freed. This block is never touched, so it
    takes no memory, and other allocators ignore it.
    """
    bytes(LARGEST_KEPT_BYTES)

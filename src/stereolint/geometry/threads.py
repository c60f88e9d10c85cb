"""Sharing the work on depth among as many cores as OpenCV is allowed. Its calls and our loops release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import cv2

T = TypeVar("T")
U = TypeVar("U")

_MAX_THREADS = 4
"""Each holds a frame and its maps, and more would only wait for the decoder."""
_this_thread = threading.local()


class once(Generic[T]):
    """Like `functools.cached_property`, which before Python 3.12 makes all instances wait for one lock."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def for_both_eyes(work: Callable[[int], T]) -> tuple[T, T]:
    """`work(0)` and `work(1)`."""
    if _threads() == 1:
        return work(0), work(1)
    with _pool(1) as pool:
        right = pool.submit(work, 1)
        return work(0), right.result()


def map_ahead(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Like `map`, with the next few items already in hand. The items themselves are drawn in the caller's thread."""
    if (threads := _threads()) == 1:
        yield from map(work, items)
        return
    with _pool(threads) as pool:
        begun: deque[Future[U]] = deque()
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def _threads() -> int:
    return 1 if hasattr(_this_thread, "is_pooled") else max(1, min(cv2.getNumThreads(), _MAX_THREADS))


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=lambda: setattr(_this_thread, "is_pooled", True))

"""Sharing work among as many cores as OpenCV is allowed. Its calls and our loops release the GIL."""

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
_AHEAD_PER_THREAD = 2
"""Items in hand for each further thread. More keeps threads busy when items take unequal time, and costs memory."""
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
    if usable_threads() == 1:
        return work(0), work(1)
    with _pool(1) as pool:
        right = pool.submit(work, 1)
        return work(0), right.result()


def map_ahead(work: Callable[[T], U], items: Iterable[T], *, threads: int | None = None) -> Iterator[U]:
    """Like `map`, with the next few items already in hand. The items themselves are drawn in the caller's thread.

    If `items` raises, the results of the items before that are handed over first.
    """
    threads = threads or usable_threads()
    if threads == 1:
        yield from map(work, items)
        return
    with _pool(threads) as pool:
        begun: deque[Future[U]] = deque()
        for future in _submitted(pool, work, items):
            begun.append(future)
            if len(begun) > _AHEAD_PER_THREAD * (threads - 1):
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def usable_threads(most: int = _MAX_THREADS) -> int:
    """As many as OpenCV may use, which in a worker is its share of the cores. A pooled thread starts no others."""
    return 1 if hasattr(_this_thread, "is_pooled") else max(1, min(cv2.getNumThreads(), most))


def _submitted(pool: ThreadPoolExecutor, work: Callable[[T], U], items: Iterable[T]) -> Iterator[Future[U]]:
    """A future for each item. An error of `items` becomes one more future, so that it is raised in its turn."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[U] = Future()
        failed.set_exception(error)
        yield failed


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=lambda: setattr(_this_thread, "is_pooled", True))

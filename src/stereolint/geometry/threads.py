"""Sharing work among the cores that this process may use. OpenCV's calls and our loops release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import cv2

from stereolint.core import progress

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


def map_ahead(
    work: Callable[[T], U],
    items: Iterable[T],
    *,
    most: int = _MAX_THREADS,
    threads: int | None = None,
    least_ahead: int = 0,
) -> Iterator[U]:
    """Like `map`, with the next few items already in hand. The items themselves are drawn in the caller's thread.

    It takes up to `most` threads as cores become free, or exactly `threads`. If `items` raises, the results of the
    items before that are handed over first. Where only a few items take long, `least_ahead` keeps so many in hand.
    """

    def now() -> int:
        return threads or usable_threads(most)

    def ahead() -> int:
        return max(_AHEAD_PER_THREAD * (now() - 1), least_ahead) if now() > 1 else 0

    begun: deque[Future[U]] = deque()
    with _pool(threads or most) as pool:  # it starts a thread only when the others are busy
        for future in _submitted(lambda item: pool.submit(work, item) if now() > 1 else _done(work(item)), items):
            begun.append(future)
            while len(begun) > ahead():
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def usable_threads(most: int = _MAX_THREADS) -> int:
    """A worker's present share of the cores, else as many as OpenCV may use. A pooled thread starts no others."""
    if hasattr(_this_thread, "is_pooled"):
        return 1
    return max(1, min(progress.core_share or cv2.getNumThreads(), most))


def _done(result: U) -> Future[U]:
    future: Future[U] = Future()
    future.set_result(result)
    return future


def _submitted(submit: Callable[[T], Future[U]], items: Iterable[T]) -> Iterator[Future[U]]:
    """A future for each item. An error of `items` becomes one more future, so that it is raised in its turn."""
    try:
        for item in items:
            yield submit(item)
    except Exception as error:
        failed: Future[U] = Future()
        failed.set_exception(error)
        yield failed


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=lambda: setattr(_this_thread, "is_pooled", True))

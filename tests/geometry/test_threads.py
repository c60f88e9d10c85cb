"""Work that is shared among threads."""

import threading

import cv2
import pytest

from stereolint.geometry.threads import map_ahead, once


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 2)


def test_work_done_ahead_keeps_its_order_and_holds_few_items(two_threads):
    items = iter(range(20))
    results = map_ahead(lambda item: -item, items)
    assert [next(results), next(results)] == [0, -1]
    assert next(items) == 4
    assert list(results) == [-2, -3, *range(-5, -20, -1)]


def test_two_objects_compute_their_property_at_the_same_time(two_threads):
    meeting = threading.Barrier(2, timeout=20)

    class Guest:
        @once
        def place(self):
            return meeting.wait()

    guests = [Guest(), Guest()]
    assert sorted(map_ahead(lambda guest: guest.place, guests)) == sorted(guest.place for guest in guests) == [0, 1]


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_the_items_before_an_error_of_the_source_are_handed_over(threads):
    def damaged():
        yield from range(7)
        raise OSError("cut short")

    results = []
    with pytest.raises(OSError, match="cut short"):
        for result in map_ahead(lambda item: -item, damaged(), threads=threads):
            results.append(result)
    assert results == [0, -1, -2, -3, -4, -5, -6]


def test_cores_that_become_free_are_taken_up(monkeypatch):
    def items():
        for share in (1, 1, 3, 3):
            monkeypatch.setattr("stereolint.core.progress.core_share", share)
            yield share

    inline = list(map_ahead(lambda _: threading.current_thread() is threading.main_thread(), items()))
    assert inline == [True, True, False, False]


@pytest.mark.parametrize(("threads", "drawn"), [(1, 1), (2, 7)])
def test_more_items_are_kept_in_hand_if_asked_and_if_there_is_a_thread_for_them(threads, drawn):
    items = iter(range(20))
    assert next(map_ahead(str, items, threads=threads, least_ahead=6)) == "0"
    assert next(items) == drawn

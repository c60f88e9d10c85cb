import numpy as np
import pytest

from stereolint.detect.video.blinks import _Pop

GREEN, GREY = (-60, 200, -150), (90, 110, -40)


def _pop(frame, change):
    imprint = np.zeros((48, 48, 3), np.float32)
    imprint[20:28, 20:28] = change
    return _Pop(frame, 0, (30, 30, 8, 8), 40.0, imprint, finding=None)


@pytest.mark.parametrize(("returning", "is_blink"), [(GREEN, True), (GREY, False)])
def test_strong_pops_make_a_blink_only_if_the_same_thing_comes_back(returning, is_blink):
    assert bool(_pop(3, np.negative(GREEN)).fit(_pop(12, returning))) == is_blink

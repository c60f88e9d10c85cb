"""One place for the eyes in all frames of a clip."""

import cv2
import numpy as np
import pytest
import screenshots
from planted import eyes
from screenshots import pad

from stereolint.core.errors import InputError
from stereolint.media.cutting import Clues, Guard, settle_cutting
from stereolint.media.layouts import Layout

SBS = np.hstack(eyes(320, 360))
PLAIN = (0, 0, 320, 360), (320, 0, 320, 360)


def settle(*frames, named=None, tagged=None):
    return settle_cutting([[rgb] for rgb in frames], Clues(Layout(), tagged or Layout(), named or Layout()))


def boxed(rgb):
    return pad(rgb[:, 80:-80], left=80, right=80)


def on_desktop(x=None):
    screen = screenshots.desktop(np.random.default_rng(1))
    if x is not None:
        shot, _ = screenshots.in_window(SBS, np.random.default_rng(0))
        screen[100 : 100 + len(shot), x : x + shot.shape[1]] = shot
    return screen


def test_an_opening_notice_does_not_crop_the_game():
    notice, _ = screenshots.as_menu(SBS, np.random.default_rng(0))
    assert settle(notice, notice, notice, SBS).boxes == PLAIN


def test_one_frame_with_content_in_the_margins_keeps_them():
    assert settle(boxed(SBS)).boxes[0] == (80, 0, 240, 360)
    assert settle(*[boxed(SBS)] * 4, SBS).boxes == PLAIN


def test_a_fade_to_black_does_not_keep_them():
    assert settle(0 * SBS, 0 * SBS, boxed(SBS)).boxes[0] == (80, 0, 240, 360)


def test_a_letterbox_stays_in_for_its_subtitles():
    assert settle(pad(SBS[50:-50], 50, 50)).boxes == PLAIN


def test_a_window_that_opens_late():
    assert settle(on_desktop(), on_desktop(), on_desktop(200)).boxes[0][2:] == (320, 360)


STRAY = cv2.circle(boxed(SBS), (40, 100), 6, (255, 255, 255), -1)


@pytest.mark.parametrize(
    ("first", "later"), [(boxed(SBS), SBS), (boxed(SBS), STRAY), (on_desktop(200), on_desktop(500))]
)
def test_eyes_that_later_grow_or_move_are_an_error(first, later):
    guard = Guard(settle(first))
    guard.look(first)
    with pytest.raises(InputError, match="--crop"):
        guard.look(later)


def test_a_change_elsewhere_on_the_desktop_is_none():
    guard, later = Guard(settle(on_desktop(200))), on_desktop(200)
    cv2.circle(later, (1100, 600), 30, (255, 255, 255), -1)
    guard.look(later)
    with pytest.raises(InputError):
        guard.look(on_desktop(500))


@pytest.mark.parametrize("clue", [{}, {"named": Layout("sbs")}, {"tagged": Layout("sbs", False)}])
def test_a_half_width_film_is_told_from_a_mirror_window(clue):
    def frame(*scene_size):
        return cv2.resize(np.hstack(eyes(*scene_size)), (640, 360), interpolation=cv2.INTER_AREA)

    assert settle(frame(640, 360), **clue).pixel_aspect == 2
    assert settle(frame(320, 450), **clue).pixel_aspect == 1  # foreshortened, as floors are

import cv2
import numpy as np
import pytest
import screenshots
from planted import eyes, texture
from screenshots import pad

from stereolint.core.errors import NotStereoError
from stereolint.media import read_pair

WIDTH, HEIGHT = 320, 360
LEFT, RIGHT = eyes(WIDTH, HEIGHT)
SBS = np.hstack([LEFT, RIGHT])


def jpeg(rgb):
    return cv2.imdecode(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR)


def in_window(rgb):
    framed = pad(pad(rgb, top=30, colour=(240, 240, 240)), 1, 1, 1, 1, (60, 60, 60))
    return cv2.putText(framed, "VR View", (10, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))


def with_navigation_bar(rgb):
    shot = pad(rgb, right=48)
    for y in (90, 180, 270):
        cv2.circle(shot, (rgb.shape[1] + 24, y), 8, (255, 255, 255), 2)
    return shot


def through_lens(eye):
    lens = cv2.ellipse(np.zeros(eye.shape, np.uint8), (WIDTH // 2, HEIGHT // 2), (145, 172), 0, 0, 360, (1, 1, 1), -1)
    return eye * (lens | lens[:, ::-1])


def on_desktop(rgb, x, y):
    desktop = texture(1100, 700, seed=9)
    desktop[y : y + rgb.shape[0], x : x + rgb.shape[1]] = rgb
    return desktop


def moved(eye, x=0, y=0, roll_deg=0):
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), roll_deg, 1) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(eye, matrix, (WIDTH, HEIGHT))


def found(rgb, **options):
    pair = read_pair(rgb, **options)
    return pair.layout, pair.size, [place[:2] for place in pair.placements]


LENSES = np.hstack([through_lens(LEFT), through_lens(RIGHT)])
CHROME = {
    "plain": (SBS, (0, 0), (320, 0)),
    "letterbox": (pad(SBS, 50, 50), (0, 50), (320, 50)),
    "white pillarbox": (pad(SBS, left=90, right=90, colour=(255, 255, 255)), (90, 0), (410, 0)),
    "portrait letterbox": (pad(SBS, 400, 400), (0, 400), (320, 400)),
    "uneven margins": (pad(SBS, 22, 70, 20, 100, (40, 40, 44)), (20, 22), (340, 22)),
    "divider": (np.hstack([pad(LEFT, right=10, colour=(255, 255, 255)), RIGHT]), (0, 0), (330, 0)),
    "title bar": (in_window(SBS), (1, 31), (321, 31)),
    "navigation bar": (with_navigation_bar(SBS), (0, 0), (320, 0)),
    "lenses": (LENSES, (0, 0), (320, 0)),
    "lenses and navigation bar": (with_navigation_bar(LENSES), (0, 0), (320, 0)),
    "desktop": (on_desktop(in_window(SBS), 400, 60), (401, 91), (721, 91)),
}


@pytest.mark.parametrize("name", CHROME)
def test_the_eyes_are_found_exactly(name):
    shot, *corners = CHROME[name]
    assert found(shot) == ("sbs", (WIDTH, HEIGHT), corners)


@pytest.mark.parametrize("name", CHROME)
def test_compression_moves_them_by_a_pixel_at_most(name):
    shot, *corners = CHROME[name]
    layout, size, places = found(jpeg(shot))
    assert layout == "sbs"
    assert np.abs(np.subtract([size, *places], [(WIDTH, HEIGHT), *corners])).max() <= 1


FAULTY = {
    "black": np.zeros_like(RIGHT),
    "flat": np.full_like(RIGHT, 140),
    "band outside": moved(RIGHT, x=-50),
    "band inside": moved(RIGHT, x=50),
    "band on top": moved(RIGHT, y=40),
    "rolled": moved(RIGHT, roll_deg=10),
    "dark": RIGHT // 20,
    "another scene": eyes(WIDTH, HEIGHT, seed=5)[0],
}


@pytest.mark.parametrize("name", FAULTY)
@pytest.mark.parametrize("order", [1, -1])
def test_a_fault_in_one_eye_is_not_taken_for_chrome(name, order):
    both = [LEFT, FAULTY[name]][::order]
    assert found(np.hstack(both)) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])
    assert found(np.vstack(both)) == ("tb", (WIDTH, HEIGHT), [(0, 0), (0, 360)])
    layout, (width, height), (left, right) = found(pad(np.hstack(both), 30, 30, 40, 40))
    assert (layout, left[0] + width, right[0]) == ("sbs", 360, 360)
    assert width >= WIDTH and height >= HEIGHT


def test_the_part_in_which_the_eyes_agree_is_not_taken_for_a_window():
    other = eyes(WIDTH, HEIGHT, seed=5)[0]
    left, right = LEFT.copy(), np.vstack([RIGHT[:120], other[120:]])
    left[120:] //= 2
    right[120:] //= 2
    assert found(np.hstack([left, right])) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


def test_a_lone_lens_is_not_cut_across():
    assert found(np.hstack([through_lens(LEFT), 0 * RIGHT])) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


@pytest.mark.parametrize("seed", range(20))
def test_any_offset_in_any_frame(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(200, 330, 2).tolist()
    pair = eyes(width, height, int(rng.uniform(-1 / 3, 1 / 3) * width), seed)
    top, left = rng.integers(35, 200, 2).tolist()
    stacked = seed % 2
    shot = pad((np.vstack if stacked else np.hstack)(pair), top, top, left, left, [int(rng.choice([0, 255]))] * 3)
    assert np.array_equal(read_pair(shot).eyes, pair)


@pytest.mark.parametrize(("stack", "layout", "aspect"), [(np.hstack, "half-sbs", 2), (np.vstack, "half-tb", 0.5)])
def test_a_squeeze_shows_in_the_shape(stack, layout, aspect):
    size = (320, 360) if layout == "half-sbs" else (480, 270)
    pair = read_pair(cv2.resize(stack(eyes(*size)), size, interpolation=cv2.INTER_AREA))
    assert (pair.layout, pair.pixel_aspect) == (layout, aspect)
    assert "squeezed" in pair.assumed[-1]


def busy_desktop(seed):
    """A wallpaper, a task bar and two windows of text."""
    rng = np.random.default_rng(seed)
    desktop = texture(1280, 720, seed=seed + 100)
    for x, y in rng.integers(0, (700, 280), (2, 2)):
        page = np.full((380, 540, 3), 250, np.uint8)
        page[:, :120] = 225
        for line in range(20, 380, 18):
            cv2.putText(page, "".join(rng.choice(list("abcdefgh  "), 40)), (130, line), 0, 0.45, (20, 20, 20))
        desktop[y : y + 412, x : x + 542] = in_window(page)
    desktop[-40:] = 30
    return desktop


@pytest.mark.parametrize("right", ["clean", "black", "band outside", "dark"])
@pytest.mark.parametrize("seed", range(6))
def test_a_window_on_a_busy_desktop(seed, right):
    desktop = busy_desktop(seed)
    x, y = np.random.default_rng(seed).integers(20, (600, 260)).tolist()
    x = x if seed else 319  # centred, so that the whole screen has a seam too
    desktop[y : y + 392, x : x + 642] = in_window(np.hstack([LEFT, FAULTY.get(right, RIGHT)]))
    assert found(desktop) == ("sbs", (WIDTH, HEIGHT), [(x + 1, y + 31), (x + 321, y + 31)])


@pytest.mark.parametrize("seed", range(4))
def test_a_desktop_without_a_pair_asks_for_a_crop(seed):
    with pytest.raises(NotStereoError, match=r"--crop.*--left and --right"):
        read_pair(busy_desktop(seed))
    assert found(busy_desktop(seed), layout="sbs", crop=(0, 0, 1280, 720))[1] == (640, 720)


@pytest.mark.parametrize("in_both", [False, True])
def test_a_panel_before_a_plain_sky_is_no_window(in_both):
    shot = np.full_like(SBS, (90, 140, 220))
    for x in (0, 314):
        shot[290:330, x + 60 : x + 100] = LEFT[:40, :40]
    for x in (0, 314) if in_both else (0,):
        shot[60:240, x + 50 : x + 270] = LEFT[:180, :220]
    assert found(shot) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


@pytest.mark.parametrize("make", [screenshots.as_panel, screenshots.as_menu, screenshots.with_borders])
@pytest.mark.parametrize("seed", range(15))
def test_content_is_not_chrome(make, seed):
    shot, _ = make(SBS, np.random.default_rng(seed))
    assert found(jpeg(shot) if seed % 2 else shot) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


@pytest.mark.parametrize("pitch", [12, 25, 40])
def test_a_grid_holds_no_window(pitch):
    grid = np.zeros((HEIGHT, WIDTH + 7, 3), np.uint8)
    grid[::pitch] = grid[:, ::pitch] = (250, 190, 40)
    assert found(np.hstack([grid[:, :WIDTH], grid[:, 7:]])) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


def test_two_blank_eyes_lie_side_by_side():
    assert found(np.hstack([np.full_like(LEFT, (255, 0, 255)), 0 * RIGHT]))[0] == "sbs"


def test_a_band_that_shows_in_both_eyes_is_no_title_bar():
    shot = SBS.copy()
    shot[:30] = 230
    for x in (100, 414):
        cv2.putText(shot, "SCORE 1200", (x, 22), 0, 0.6, (0, 0, 0), 2)
    assert found(shot) == ("sbs", (WIDTH, HEIGHT), [(0, 0), (320, 0)])


def test_a_small_window_on_a_4k_desktop():
    shot, (x, y, _, _) = screenshots.on_desktop(SBS, np.random.default_rng(1), (3840, 2160))
    assert found(shot) == ("sbs", (WIDTH, HEIGHT), [(x, y), (x + WIDTH, y)])


def test_options_override_the_search():
    shot = CHROME["letterbox"][0]
    assert found(shot, layout="crossed") == ("crossed", (WIDTH, HEIGHT), [(320, 50), (0, 50)])
    assert found(shot, layout="full-tb", crop=(10, 20, 200, 100)) == ("tb", (200, 50), [(10, 20), (10, 70)])
    assert read_pair(shot).source_box("right", (5, 6, 7, 8)) == (325, 56, 7, 8)

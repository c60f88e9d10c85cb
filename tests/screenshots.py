"""Screenshots whose eyes lie at a known place. Each maker takes a side-by-side pair, and returns (picture, box)."""

import cv2
import numpy as np
from planted import texture


def pad(rgb, top=0, bottom=0, left=0, right=0, colour=(0, 0, 0)):
    return cv2.copyMakeBorder(rgb, top, bottom, left, right, cv2.BORDER_CONSTANT, value=colour)


def words(rng, count=12):
    return "".join(rng.choice(list("abcdefghkmnprstu   "), count))


def through_lenses(pair):
    height, width = pair.shape[0], pair.shape[1] // 2
    lens = np.zeros((height, width, 3), np.uint8)
    cv2.ellipse(lens, (width // 2, height // 2), (round(0.47 * width), round(0.48 * height)), 0, 0, 360, (1, 1, 1), -1)
    return pair * np.hstack([lens, lens[:, ::-1]])


def bare(pair, rng):
    return pair, (0, 0, pair.shape[1], pair.shape[0])


def with_borders(pair, rng):
    """A film's floating window: black at the sides of each eye, of any widths. It is part of the eyes."""
    shot, width = pair.copy(), pair.shape[1] // 2
    depths = rng.integers(0, 0.08 * width, 4) * (rng.random(4) < 0.6)
    for eye, (left, right) in zip(np.hsplit(shot, 2), depths.reshape(2, 2), strict=True):
        eye[:, :left] = eye[:, width - right :] = 0
    return bare(shot, rng)


def in_margins(pair, rng):
    """A letterbox, a pillarbox, both, or an uneven mount."""
    top, bottom, left, right = rng.integers(30, 160, 4).tolist()
    sides = [(top, top, 0, 0), (0, 0, left, left), (top, top, left, left), (top, bottom, left, right)][rng.integers(4)]
    return pad(pair, *sides, [int(rng.choice([0, 0, 40, 255]))] * 3), (sides[2], sides[0], *pair.shape[1::-1])


def in_window(pair, rng):
    title_px, frame_px, shade = (
        int(rng.integers(22, 36)),
        int(rng.choice([0, 1, 1, 4])),
        int(rng.choice([45, 200, 245])),
    )
    shot, ink = pad(pair, top=title_px, colour=[shade] * 3), [0 if shade > 128 else 230] * 3
    cv2.putText(shot, words(rng), (12, title_px - 8), 0, 0.45, ink)
    cv2.putText(shot, "_  o  x", (shot.shape[1] - 80, title_px - 8), 0, 0.5, ink)
    return pad(shot, *[frame_px] * 4, (110, 110, 120)), (frame_px, frame_px + title_px, *pair.shape[1::-1])


def on_phone(pair, rng):
    """With a black navigation bar at one end."""
    bar = np.zeros((len(pair), pair.shape[1] // 14, 3), np.uint8)
    for quarter in (1, 2, 3):
        cv2.circle(bar, (bar.shape[1] // 2, quarter * len(bar) // 4), 8, (255, 255, 255), 2)
    bar_first = rng.random() < 0.5
    return np.hstack([bar, pair] if bar_first else [pair, bar]), (bar_first * bar.shape[1], 0, *pair.shape[1::-1])


def desktop(rng, size=(1280, 720)):
    """A wallpaper, up to three windows of text, and a task bar."""
    screen = cv2.resize(texture(640, 360, int(rng.integers(1000))), size)
    if rng.random() < 0.3:
        screen[:] = rng.integers(20, 160, 3)
    for _ in range(rng.integers(4)):
        width, height = (rng.uniform(0.25, 0.6, 2) * size).astype(int)
        paper = int(rng.choice([30, 250]))
        page = np.full((height, width, 3), paper, np.uint8)
        page[:, : width // 5] = abs(paper - 22)
        for line in range(20, height, 18):
            cv2.putText(page, words(rng, rng.integers(5, width // 10)), (width // 4, line), 0, 0.45, [255 - paper] * 3)
        _put(in_window(page, rng)[0], screen, rng)
    screen[-40:] = 30
    cv2.putText(screen, "O # @ %", (10, size[1] - 12), 0, 0.8, (90, 170, 250), 2)
    cv2.putText(screen, "12:30", (size[0] - 70, size[1] - 14), 0, 0.5, (240, 240, 240))
    return screen


def on_desktop(pair, rng, size=(1280, 720)):
    screen, (shot, (x, y, width, height)) = desktop(rng, size), in_window(pair, rng)
    left, top = _put(shot, screen, rng, centred=rng.random() < 0.15)
    return screen, (left + x, top + y, width, height)


def _put(shot, screen, rng, centred=False):
    room = np.subtract(screen.shape[1::-1], shot.shape[1::-1]) - (0, 40)
    x, y = (room // 2 if centred else rng.integers(0, room)).tolist()
    screen[y : y + len(shot), x : x + shot.shape[1]] = shot
    return x, y


def as_panel(pair, rng, face=None):
    """The left eye as a flat panel before a plain background, in both eyes or in one. Nothing here is chrome."""
    height, width = pair.shape[0], pair.shape[1] // 2
    size = (rng.uniform(0.3, 0.85, 2) * (width, height)).astype(int)
    face = cv2.resize(pair[:, :width] if face is None else face, size, interpolation=cv2.INTER_AREA)
    shot = np.full_like(pair, [(0, 0, 0), (20, 20, 24), (90, 140, 220)][rng.integers(3)])
    disparity = int(rng.uniform(0, 0.06) * width)
    room = (width - disparity, height) - size
    x, y = (room // 2 if rng.random() < 0.6 else rng.integers(0, room)).tolist()
    for left in (x + disparity, x + width)[: 1 if rng.random() < 0.15 else 2]:
        shot[y : y + size[1], left : left + size[0]] = face
    return bare(shot, rng)


def as_menu(pair, rng):
    """A panel of buttons in one or two columns."""
    face, rows, columns = np.full((360, 320, 3), (40, 60, 95), np.uint8), rng.integers(2, 7), rng.integers(1, 3)
    for row, column in np.ndindex(rows, columns):
        x, y = 16 + column * 304 // columns, 16 + row * 344 // rows
        face[y : y + 344 // rows - 16, x : x + 304 // columns - 16] = (70, 115, 175)
        cv2.putText(face, words(rng, 7), (x + 20, y + 28), 0, 0.7, (255, 255, 255), 2)
    return as_panel(pair, rng, face)

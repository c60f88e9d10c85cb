"""Signs and menus with real words, and the same with their words changed."""

from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

Wording = Literal["right", "other", "scrambled", "blank"]
WIDTH_PX = 256
_WORDS = (  # noqa: SIM905 (a list would take a line for each word)
    "start resume options quit back next level score health ammo settings audio video comfort turn snap smooth "
    "teleport grab hold trigger menu load save player team round time left right volume height reset apply cancel "
    "ready waiting paused map quest gold key found new game over high low on off 10 25 47% 100 3/8 0:59 1280"
).split()


def sign(rng: Generator, wording: Wording = "right") -> np.ndarray:
    """One line of text, as RGBA from 0 to 1."""
    return _panel(rng, wording, lines=1, line_px=64)


def menu(rng: Generator, wording: Wording = "right") -> np.ndarray:
    """Several lines of text, at times on buttons."""
    lines = int(rng.integers(3, 10))
    return _panel(rng, wording, lines=lines, line_px=WIDTH_PX // lines)


def _panel(rng: Generator, wording: Wording, *, lines: int, line_px: int) -> np.ndarray:
    # The layout is drawn first, so that it is the same for every wording.
    dark, light = rng.uniform(0, 0.25) * rng.uniform(0.4, 1.4, 3), 1 - rng.choice([0.1, 0.6]) * rng.random(3)
    paper, ink = (dark, light) if rng.random() < 0.7 else (light, dark)
    opacity, buttons = rng.choice([1, 1, 1, 0.75, 0]), rng.random() < 0.4
    size_px, centred, face = int(line_px * rng.uniform(0.45, 0.7)), rng.random() < 0.5, int(rng.integers(3))
    phrases = [_phrase(rng, 1.8 * WIDTH_PX / size_px) for _ in range(lines)]
    changed = range(lines) if rng.random() < 0.5 else [int(rng.integers(lines))]
    for line in changed:
        other = _phrase(rng, 1.8 * WIDTH_PX / size_px)
        scrambled = "".join(rng.permutation(list(phrases[line])))
        phrases[line] = {"right": phrases[line], "other": other, "scrambled": scrambled, "blank": ""}[wording]

    cover = np.concatenate([_line(phrase, line_px, size_px, face, centred=centred) for phrase in phrases]) / 255
    if buttons:
        button = np.zeros((line_px, WIDTH_PX))
        button[2:-2, 4:-4] = 0.2
        cover = np.maximum(cover, np.tile(button, (lines, 1)))
    colours = paper + (ink - paper) * (cover if opacity else np.ones_like(cover))[..., None]
    return np.dstack([colours, np.maximum(cover, opacity)])


def _phrase(rng: Generator, most_letters: float) -> str:
    phrase = " ".join(rng.choice(_WORDS, 8))[: int(most_letters * rng.uniform(0.55, 1))]
    return phrase.upper()[: int(0.8 * most_letters)] if rng.random() < 0.2 else phrase.capitalize()


def _line(phrase: str, line_px: int, size_px: int, face: int, *, centred: bool) -> np.ndarray:
    """How much ink covers each pixel, from 0 to 255. The faces are Pillow's, regular and bold, and OpenCV's."""
    if face == 2:
        cover = np.zeros((line_px, WIDTH_PX), np.uint8)
        at = (10, (line_px + size_px * 2 // 3) // 2)
        return cv2.putText(cover, phrase, at, cv2.FONT_HERSHEY_SIMPLEX, size_px / 32, 255, 1, cv2.LINE_AA)
    canvas = Image.new("L", (WIDTH_PX, line_px))
    at, anchor = ((WIDTH_PX // 2, line_px // 2), "mm") if centred else ((10, line_px // 2), "lm")
    ImageDraw.Draw(canvas).text(at, phrase, 255, ImageFont.load_default(size_px), anchor, stroke_width=face * 0.6)
    return np.asarray(canvas)

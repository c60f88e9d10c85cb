"""Small charts for the report, drawn with OpenCV so that the base install needs no plotting library."""

from collections.abc import Sequence

import cv2
import numpy as np

from stereolint.core.result import Colour
from stereolint.report.pictures.drawing import INK

TEXT, GRID, COMFORTABLE = (225, 228, 232), (58, 62, 70), (24, 66, 48)
_SIZE, _LEFT, _TOP, _RIGHT, _BOTTOM = (760, 320), 52, 36, 740, 272
_ROUND_STEPS = [digit * 10.0**power for power in range(-2, 6) for digit in (1, 2, 5)]
_TICKS = 8
"""About how many the x axis gets."""


class Chart:
    """Axes to draw on, in the units of the data. Text is ASCII, which is all that OpenCV's fonts are sure to have."""

    def __init__(self, x: tuple[float, float], y: tuple[float, float], x_label: str) -> None:
        self.picture = np.full((_SIZE[1], _SIZE[0], 3), INK, np.uint8)
        self._x, self._y, self._key_px = x, y, _LEFT
        self._text(x_label, (_LEFT + _RIGHT) // 2, _SIZE[1] - 8)

    def box(self, x: Sequence[float], y: Sequence[float], colour: Colour) -> None:
        cv2.rectangle(self.picture, *self._pixels(x, y).tolist(), colour, cv2.FILLED)

    def line(self, x: Sequence[float], y: Sequence[float], colour: Colour, thickness: int = 2) -> None:
        cv2.polylines(self.picture, [self._pixels(x, y)], False, colour, thickness, cv2.LINE_AA)

    def mark(self, x: Sequence[float], y: Sequence[float], name: str) -> None:
        """A limit, with its name beside its last point."""
        self.line(x, y, TEXT, 1)
        column, row = self._pixels(x, y)[-1]
        self._text(name, min(column + 6, _SIZE[0] - 8 * len(name)), row + 15, centred=False)

    def grid(self, y_ticks: Sequence[float] = ()) -> None:
        span = self._x[1] - self._x[0]
        step = min(_ROUND_STEPS, key=lambda step: abs(span / step - _TICKS))
        for tick in np.arange(np.ceil(self._x[0] / step), self._x[1] / step + 1e-6) * step:
            self.line((tick, tick), self._y, GRID, 1)
            self._text(f"{tick + 0:.5g}", self._pixels([tick], self._y[:1])[0, 0], _BOTTOM + 18)  # + 0 turns -0 into 0
        for tick in y_ticks:
            self.line(self._x, (tick, tick), GRID, 1)
            self._text(f"{tick:g}", _LEFT - 20, self._pixels(self._x[:1], [tick])[0, 1] + 5)

    def key(self, name: str, colour: Colour) -> None:
        cv2.rectangle(self.picture, (self._key_px, 12), (self._key_px + 12, 24), colour, cv2.FILLED)
        self._key_px += 44 + self._text(name, self._key_px + 18, 23, centred=False)

    def _pixels(self, x: Sequence[float], y: Sequence[float]) -> np.ndarray:
        columns, rows = np.interp(x, self._x, (_LEFT, _RIGHT)), np.interp(y, self._y, (_BOTTOM, _TOP))
        return np.column_stack([columns, rows]).round().astype(np.int32)

    def _text(self, text: str, x: int, bottom: int, *, centred: bool = True) -> int:
        font = cv2.FONT_HERSHEY_SIMPLEX, 0.45
        width = cv2.getTextSize(text, *font, 1)[0][0]
        cv2.putText(self.picture, text, (int(x) - centred * width // 2, int(bottom)), *font, TEXT, 1, cv2.LINE_AA)
        return width

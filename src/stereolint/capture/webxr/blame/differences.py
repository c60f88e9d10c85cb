"""How a thing's draw for the left eye differs from its draw for the right."""

import re

import numpy as np

from stereolint.capture.webxr.blame.draws import Draw

OF_THE_EYE = re.compile(r"proj|view_?(index|id|port)|eye|screen|mvp|wvp", re.IGNORECASE)
"""Uniforms with such names differ between the eyes by design."""
TOLERANCE = 0.004
"""Numbers within this much, and this share, count as the same: the twin's eyes are a millimetre apart."""
MOST_QUOTED = 4
"""A uniform of more numbers than this is only named."""
MATRIX_SIZE = 16


def difference(left: Draw, right: Draw) -> str | None:
    """The end of a sentence that starts with the thing's name, or None if the two draws are alike."""
    if left.program != right.program:
        return "is drawn with another shader for each eye"
    if left.vertices != right.vertices:
        return f"is drawn with {left.vertices} vertices for the left eye and {right.vertices} for the right"
    for name, texture in left.textures.items():
        if right.textures.get(name, texture) != texture:
            return f"is drawn with another texture for each eye (`{name}`)"
    for part, values in left.settings["state"].items():
        if values != right.settings["state"][part]:
            return f"is drawn with its {part} set differently for each eye"
    uniforms = {
        name: np.array([values, right.settings["uniforms"][name]], float)
        for name, values in left.settings["uniforms"].items()
        if not OF_THE_EYE.search(name)
    }
    changed = {name: both for name, both in uniforms.items() if _is_changed(both)}
    for name, both in changed.items():
        if both.shape[1] == MATRIX_SIZE:
            return f"is drawn in another place for each eye (`{name}`)"
    for name, both in changed.items():
        if both.shape[1] <= MOST_QUOTED:
            first, second = (", ".join(f"{value:.3g}" for value in values) for values in both)
            return f"is drawn with `{name}` at {first} for the left eye and {second} for the right"
    return f"is drawn with another `{next(iter(changed))}` for each eye" if changed else None


def _is_changed(both: np.ndarray) -> bool:
    # A matrix whose last row is not 0, 0, 0, 1 holds a projection, whatever it is called.
    if both.shape[1] == MATRIX_SIZE and not np.allclose(both[:, 3::4], (0, 0, 0, 1), atol=TOLERANCE):
        return False
    return not np.allclose(both[0], both[1], TOLERANCE, TOLERANCE, equal_nan=True)

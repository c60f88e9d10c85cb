"""The codes of ITU-T H.273, by which HEIF, PNG and video name their primaries, transfer function and matrix."""

RGB_MATRIX, BT709, UNSPECIFIED, BT601_PAL, BT601, BT2020 = 0, 1, 2, 5, 6, 9
"""The two codes of BT.601 have different primaries, and the same matrix."""
SRGB = BT709, 13
"""Primaries and transfer. Viewers take a picture without tags to have these, so they need no tag."""


def matrix_for(primaries: int) -> int:
    """The matrix in which to code a still picture."""
    return BT2020 if primaries == BT2020 else BT601

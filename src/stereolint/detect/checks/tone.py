"""One whole eye differs in brightness, colour or sharpness.

A difference counts when it is large as a ratio, and also large enough to see. The second is measured in CIELAB, where
about 2.3 is just noticeable. All measures are medians, so that one large faulty object does not pass for the whole eye.
"""

from collections.abc import Iterator

import numpy as np

from stereolint.core.result import Finding
from stereolint.detect import equalising
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.analysis import BLOCKS, Geometry
from stereolint.geometry.quantiles import median

# Logarithms of ratios between the eyes. Lowering one flags more camera footage.
BRIGHTNESS_LIMIT = 0.1
"""Of pixel values. At a gamma of 2.2 it is the published limit, 25% in luminance."""
COLOUR_LIMIT = 0.1
SHARPNESS_LIMIT = 0.4
VIGNETTE_LIMIT = 0.15

VISIBLE_LIGHTNESS, VISIBLE_COLOUR = 1.5, 3.0
"""In CIELAB, over the whole eye. Raising them passes more faults in dark scenes."""
PLAIN_DIFFERENCE = 4.0
"""In CIELAB, for one block."""
EFFECT_SHARE = 0.04
"""How much of the view must plainly differ before the network is believed that an effect runs on one eye."""

_DARK_LEVEL = 16
"""Below this, compression decides the ratios."""
_LEAST_DETAIL = 1.4
_DETAILED_SHARE, _LIT_SHARE = 0.1, 0.2
"""How much of the view it takes to compare sharpness, and to compare colours."""
_DIFFERING_SHARE = 0.1
"""With fewer of the lit blocks differing, no median can."""
_NEGLIGIBLE = 0.01
_RINGS = 6
_BLOCK_COUNT = BLOCKS[0] * BLOCKS[1]
_XYZ_OVER_WHITE = np.array([[0.4340, 0.3762, 0.1898], [0.2127, 0.7151, 0.0722], [0.0178, 0.1095, 0.8727]], np.float32)
"""From linear sRGB to CIE XYZ, as shares of the white D65."""


def check_brightness(subject: Subject) -> Iterator[Finding]:
    lit = _differing_colours(subject.geometry)
    # The middle channel's gain, which a tint leaves alone.
    if lit and abs(gain := float(median(_gains(*lit)))) > BRIGHTNESS_LIMIT / 3:
        visible = beyond(abs(median(_lab_gaps(*lit)[:, 0])), VISIBLE_LIGHTNESS)
        yield _finding(subject, "brightness_change", gain, BRIGHTNESS_LIMIT, "is {:.0%} brighter", visible)


def check_colour(subject: Subject) -> Iterator[Finding]:
    lit = _differing_colours(subject.geometry)
    if lit and np.ptp(gains := _gains(*lit)) > COLOUR_LIMIT / 3:
        cast = gains - gains.mean()
        channel = int(np.abs(cast).argmax())
        visible = beyond(np.hypot(*median(_lab_gaps(*lit)[:, 1:])), VISIBLE_COLOUR)
        words = "has {:.0%} more " + ("red", "green", "blue")[channel]
        yield _finding(subject, "colour_change", np.ptp(gains) * np.sign(cast[channel]), COLOUR_LIMIT, words, visible)


def check_detail(subject: Subject) -> Iterator[Finding]:
    left, right = subject.geometry.blocks.detail
    detailed = np.maximum(left, right) > _LEAST_DETAIL
    if detailed.sum() > _DETAILED_SHARE * _BLOCK_COUNT:
        gain = median(np.log((right + 0.3) / (left + 0.3))[detailed])
        yield _finding(subject, "detail_change", gain, SHARPNESS_LIMIT, "has {:.0%} more fine detail")


def check_vignette(subject: Subject) -> Iterator[Finding]:
    gain = _rim_gain(subject.geometry) if _differing_colours(subject.geometry) else 0.0
    if abs(gain) > VIGNETTE_LIMIT:
        # Another tone curve passes for a vignette where the rim of the scene is dark, and goes away once it is undone.
        gain = min(gain, _rim_gain(equalising.even_colour(subject.geometry)) * 2, key=abs)
        yield _finding(subject, "vignette_change", gain, VIGNETTE_LIMIT, "is {:.0%} brighter toward its rim")


def undo_vignette(geometry: Geometry) -> Geometry:
    return equalising.even_vignette(geometry, *_rings(geometry))


def check_effect(subject: Subject) -> Iterator[Finding]:
    """Bloom, smears and the like, which no one number describes, and which cannot be undone."""
    blocks = subject.geometry.blocks
    if len(blocks.places) and subject.prediction.view["post_processing"] > _NEGLIGIBLE:
        share = float(np.mean(np.linalg.norm(_lab_gaps(*blocks.colours), axis=1) > PLAIN_DIFFERENCE))
        confidence = min(subject.prediction.view["post_processing"], beyond(share, EFFECT_SHARE))
        yield subject.finding(
            "post_processing",
            confidence,
            f"An effect over the whole picture differs between the eyes, plainly so in {share:.0%} of it.",
            quantity="differing_share",
            size=round(share, 4),
            unjudged="faint faults under that effect",
        )


def _finding(
    subject: Subject, quantity: str, log_ratio: float, limit: float, words: str, visible: float = 1.0
) -> Finding:
    more, less = ("right", "left") if log_ratio > 0 else ("left", "right")
    share = float(np.expm1(abs(log_ratio)))
    return subject.finding(
        "post_processing",
        min(beyond(abs(log_ratio), limit), visible),
        f"The {more} eye {words.format(share)} than the {less}.",
        quantity=quantity,
        size=round(share if log_ratio > 0 else -share, 4),
    )


def _is_lit(geometry: Geometry) -> np.ndarray:
    red, green, blue = np.maximum(*geometry.blocks.colours).T
    return np.maximum(np.maximum(red, green), blue) > _DARK_LEVEL


def _differing_colours(geometry: Geometry) -> tuple[np.ndarray, np.ndarray] | None:
    """The lit blocks of each eye, unless they are too few or, as in most pairs, nearly all alike."""
    (left, right), lit = geometry.blocks.colours, _is_lit(geometry)
    left, right = left.compress(lit, 0), right.compress(lit, 0)
    differing = np.abs(right - left) > COLOUR_LIMIT / 2 * (left + 4)
    return (left, right) if len(left) > _LIT_SHARE * _BLOCK_COUNT and differing.mean() > _DIFFERING_SHARE else None


def _gains(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each channel, the logarithm of how much brighter the right eye is."""
    return median(np.log((right + 4) / (left + 4)))


def _lab_gaps(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return _lab(right) - _lab(left)


def _lab(levels: np.ndarray) -> np.ndarray:
    """Rows of sRGB in CIELAB. OpenCV would first build its tables, which takes longer than a whole check."""
    encoded = levels / np.float32(255)
    light = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    xyz = light @ _XYZ_OVER_WHITE.T
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], 1)


def _rings(geometry: Geometry, half: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Radii, and how much brighter the right eye is there than in the middle. `half` is -1 or 1 for one side alone."""
    (left, right), places = geometry.blocks.colours, geometry.blocks.places
    ratios, radii = np.log((right.sum(1) + 12) / (left.sum(1) + 12)), np.hypot(*places.T)
    used = _is_lit(geometry) & (half * places[:, 0] >= 0)
    rings = [used & ((radii * _RINGS / 2**0.5).astype(int) == ring) for ring in range(_RINGS)]
    points = np.array([(radii[ring].mean(), median(ratios[ring])) for ring in rings if ring.sum() >= 8] or [(0, 0)])
    return points[:, 0], points[:, 1] - points[0, 1]


def _rim_gain(geometry: Geometry) -> float:
    """A vignette that both eyes have lies on other things in each, which brightens one side and darkens the other."""
    first, second = (float(_rings(geometry, half)[1][-1]) for half in (-1, 1))
    return min(first, second, key=abs) if first * second > 0 else 0.0

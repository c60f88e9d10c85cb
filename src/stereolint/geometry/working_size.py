"""The fixed working size at which every pair is analysed, so that a verdict does not depend on resolution."""

import cv2
import numpy as np

WIDTH, HEIGHT = SIZE = (512, 576)
HALF = (WIDTH // 2, HEIGHT // 2)
CELLS = (WIDTH // 4, HEIGHT // 4)
"""The grid on which masks and evidence are kept."""


def resize(picture: np.ndarray, size: tuple[int, int] = SIZE) -> np.ndarray:
    """A picture at another size, averaged so that thin things fade and do not vanish."""
    height, width = picture.shape[:2]
    if (width, height) == size:
        return np.ascontiguousarray(picture)
    # OpenCV averages several times faster when it halves exactly.
    if width >= 2 * size[0] and height >= 2 * size[1] and not width % 2 and not height % 2:
        return resize(cv2.resize(picture, (width // 2, height // 2), interpolation=cv2.INTER_AREA), size)
    gentle = width < 1.3 * size[0] and height < 1.3 * size[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR if gentle else cv2.INTER_AREA)


def remap(
    picture: np.ndarray, x: np.ndarray, y: np.ndarray, mode: int, border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    """`cv2.remap`, which is twice as fast on four channels as on three."""
    if picture.shape[2:] != (3,):
        return cv2.remap(picture, x, y, mode, borderMode=border)
    padded = cv2.remap(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), x, y, mode, borderMode=border)
    return cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB)


def grey(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def brightest(picture: np.ndarray) -> np.ndarray:
    """Each pixel's largest channel."""
    first, second, third = cv2.split(picture)
    return cv2.max(cv2.max(first, second), third)


def detail(picture: np.ndarray, side_px: int) -> np.ndarray:
    """How far each pixel is from the mean of the square around it."""
    return cv2.absdiff(picture, cv2.blur(picture, (side_px, side_px)))


def out_of_range(own: np.ndarray, other: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """How far each value lies outside the range of the other picture's pixels within the kernel `slack` of it."""
    return cv2.max(cv2.subtract(own, cv2.dilate(other, slack)), cv2.subtract(cv2.erode(other, slack), own))


def unexplained(first: np.ndarray, second: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """The same for either of two RGB pictures, in the channel in which it is most.

    Aliasing and a slight misplacement then count for nothing, as in Birchfield and Tomasi's (1998) dissimilarity.
    """
    return brightest(cv2.max(out_of_range(first, second, slack), out_of_range(second, first, slack)))


def even_contrast(picture: np.ndarray, *, detail_px: int, floor: float) -> np.ndarray:
    """A grey picture's detail over the strength of the detail around it. `floor` keeps noise from being amplified."""
    mean = cv2.blur(picture, (detail_px, detail_px))
    signed = cv2.subtract(picture, mean, dtype=cv2.CV_32F)
    strength = cv2.boxFilter(cv2.absdiff(picture, mean), cv2.CV_32F, (15, 15))
    strength += floor
    signed /= strength
    return signed

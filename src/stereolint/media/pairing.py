"""Which files, or folders, are named as the left and right eye of one another."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from stereolint.core import stamps

_LEFT = re.compile(
    r"(?<![^\W\d_])(?:[Ll]eft|LEFT|[Ll])(?=eye|Eye|EYE|[\W\d_]|$)"  # a word of its own: left_0001, x-L, lefteye
    r"|(?<![^\W\d_])[Ll]eft(?=[A-Z])"  # or one in camel case: leftShot, shotLeft, shotL
    r"|(?<=[a-z])(?:Left(?![a-z])|L(?![A-Za-z]))"
    r"|(?<=[Ee]ye)left(?![a-z])"
)
_RIGHT_WORDS = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
ONE_EYE_SHAPES = 0.6, 1.25
"""Width over height. A picture between these is taken for one eye without a look at its pixels."""


def partners(names: Sequence[str]) -> dict[str, str]:
    """For each name of a left eye, that of its right eye. The word may stand in the name, its folder's, or both."""
    by_spelling = {name.lower(): name for name in names}
    spelt, found, taken = set(names), {}, set()
    for name in names:
        if name in taken:
            continue
        for wanted in _as_right(name):
            right = wanted if wanted in spelt else by_spelling.get(wanted.lower())
            if right and right not in taken:
                found[name] = right
                taken |= {name, right}
                break
    return found


def _as_right(name: str) -> Iterator[str]:
    """The name with one `left` changed to `right`, the last first; and then with the last two, and so on."""
    words = list(_LEFT.finditer(name))[::-1]
    for chosen in [[word] for word in words] + [words[:count] for count in range(2, len(words) + 1)]:
        changed = name
        for word in chosen:
            changed = changed[: word.start()] + _RIGHT_WORDS[word[0]] + changed[word.end() :]
        yield changed


def without_eye(left: str, right: str) -> str:
    """What two files' stems have in common: `shot_small`, of `shot_left_small` and `shot_right_small`."""
    for word in list(_LEFT.finditer(left))[::-1]:
        before, after = left[: word.start()], re.sub(r"^[-_. ]?eye", "", left[word.end() :], flags=re.I)
        if not right.lower().startswith(left[: word.end()].lower()):
            return (before.rstrip("-_. ") + after).strip("-_. ")
    return left


def are_two_pairs(left: str, right: str, *, is_video: bool) -> bool:
    """Whether each file holds both eyes, as `turn_left.png` and `turn_right.png` may. Unreadable files do not."""
    try:
        return _are_two_pairs(left, right, is_video, stamps.stamp([Path(left), Path(right)]))
    except Exception:  # on damaged data, decoders raise nearly anything; reading the pair will name the cause
        return False


@lru_cache(maxsize=4096)  # a command lists its inputs more than once
def _are_two_pairs(left: str, right: str, is_video: bool, stamp: str) -> bool:
    if not is_video and _has_shape_of_one_eye(left):
        return False
    from stereolint.media.eyes import doubles  # only now are NumPy and OpenCV loaded

    frames = (doubles.a_frame_of(Path(name), is_video=is_video) for name in (left, right))
    return doubles.each_holds_both_eyes(frames, search=True)


def _has_shape_of_one_eye(name: str) -> bool:
    from PIL import Image

    with Image.open(name) as image:
        return ONE_EYE_SHAPES[0] < image.width / image.height < ONE_EYE_SHAPES[1]

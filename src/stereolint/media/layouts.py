"""The ways to pack two eyes into one picture, and the words for them in options and file names."""

import re
from dataclasses import dataclass, fields
from pathlib import PurePath
from typing import Literal

from stereolint.core.errors import UsageError

Packing = Literal["sbs", "tb", "interlaced"]


@dataclass(frozen=True)
class Layout:
    """What is known of a picture's layout. None stands for not known."""

    packing: Packing | None = None
    right_first: bool | None = None
    """Whether the right eye is on the left, on top, or in the first row."""
    half: bool | None = None
    """Whether each eye is squeezed to half its width (side by side) or height (top-bottom)."""
    span_deg: int | None = None
    """180 or 360 for a panorama, 0 for a perspective picture."""

    def __or__(self, fallback: "Layout") -> "Layout":
        """This layout, with what it leaves open taken from `fallback`."""
        known = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        return Layout(**{**vars(fallback), **known})

    @property
    def name(self) -> str:
        """The value of `--layout` that means this."""
        packing = _NAMES[self.packing, bool(self.right_first)] if self.packing else "two-files"
        return "half-" * bool(self.half) + packing + (f"-{self.span_deg}" if self.span_deg else "")


_NAMES: dict[tuple[Packing, bool], str] = {
    ("sbs", False): "sbs",
    ("sbs", True): "crossed",
    ("tb", False): "tb",
    ("tb", True): "bt",
    ("interlaced", False): "interlaced",
    ("interlaced", True): "interlaced-swapped",
}
LAYOUT_HELP = (
    "auto, sbs, crossed, tb, bt (right eye on top) or interlaced. "
    "Join on half-, full-, -swapped, -180, -360 or -flat, as in half-sbs or tb-360."
)

_NAME_WORDS = {
    word: layout
    for words, layout in {
        "sbs sidebyside 3dh": Layout("sbs"),
        "lr": Layout("sbs", False),
        "rl crosseye crossview": Layout("sbs", True),
        "hsbs halfsbs": Layout("sbs", half=True),
        "fsbs fullsbs": Layout("sbs", half=False),
        "lrf": Layout("sbs", False, half=False, span_deg=0),
        "rlf": Layout("sbs", True, half=False, span_deg=0),
        "lrh lrq": Layout("sbs", False, half=True),
        "rlh rlq": Layout("sbs", True, half=True),
        "ou overunder 3dv": Layout("tb"),
        "tb ab topbottom": Layout("tb", False),
        "bt ba bottomtop": Layout("tb", True),
        "hou halfou htab htb tbh abq": Layout("tb", half=True),
        "bth baq": Layout("tb", True, half=True),
        "tbf": Layout("tb", False, span_deg=0),
        "btf": Layout("tb", True, span_deg=0),
        "half": Layout(half=True),
        "full": Layout(half=False),
        "180 vr180 180x180": Layout(span_deg=180),
        "360 vr360 360x180 180x360": Layout(span_deg=360),
    }.items()
    for word in words.split()
}
_CROSSED = "cross", "crossed", "crosseyed"
# In a file's name these could as well describe the scene or the bug.
_OPTION_WORDS = _NAME_WORDS | {
    "auto": Layout(),
    "twofiles": Layout(),
    **dict.fromkeys(_CROSSED, Layout("sbs", True)),
    "jps": Layout("sbs", True),
    "interlaced": Layout("interlaced"),
    "rowinterlaced": Layout("interlaced"),
    "swapped": Layout(right_first=True),
    "flat": Layout(span_deg=0),
}
_PHRASES = re.compile(r"side.by.side|top.bottom|bottom.top|over.under|cross.(?:eyed?|view)|two.files|row.interlaced")


def _words(text: str) -> list[str]:
    joined = _PHRASES.sub(lambda phrase: re.sub(r"[\W_]", "", phrase[0]), text.lower())
    return re.findall(r"[^\W_]+", joined)


def parse_layout(text: str) -> Layout:
    """The layout that a value of `--layout` names."""
    layout, words = Layout(), _words(text)
    if not words or not set(words) <= _OPTION_WORDS.keys():
        raise UsageError(f"unknown layout {text!r}; choose from {LAYOUT_HELP}")
    for word in words:
        layout = _OPTION_WORDS[word] | layout
    # Whoever names a packing has also said which eye comes first.
    return layout | Layout(right_first=False) if layout.packing else layout


def layout_of(name: str) -> Layout:
    """The layout behind a pair's `layout`, which may also name a container that keeps the eyes apart."""
    return parse_layout(name) if name and set(_words(name)) <= _OPTION_WORDS.keys() else Layout()


def _is_tag(words: list[str], position: int) -> bool:
    """Whether a word of a file's name speaks of the layout, and not of the scene or the bug."""
    word, neighbours = words[position], words[max(position - 1, 0) : position] + words[position + 1 : position + 2]
    if word in ("half", "full", *_CROSSED):  # `half_life` and `swords_crossed`, but `half-sbs` and `3d_crossed`
        return any(other in ("3d", "stereo") or _NAME_WORDS.get(other, Layout()).packing for other in neighbours)
    if word in _NAME_WORDS and (len(word) == 2 or word == "crosseye"):  # `rl_agent_07`, `cross_eye_bug`
        return position > 0 and all(rest in _OPTION_WORDS or rest == "3d" for rest in words[position + 1 :])
    return word in _NAME_WORDS


def layout_in_name(path: PurePath) -> Layout:
    """What a file's name says of its layout, by the conventions of stereo players."""
    layout, words = Layout(), _words(path.stem)
    for position, word in enumerate(words):
        if _is_tag(words, position):
            layout = _OPTION_WORDS[word] | layout
    if not layout.packing:  # `frame_180` and `half_life` name none either
        layout = Layout(span_deg=180) if "vr180" in words else Layout()
    if any(re.fullmatch(r"fisheye\d*|f180", word) for word in words):  # its `180` is the lens's angle
        layout = Layout(span_deg=0) | layout
    return Layout("sbs", True) | layout if path.suffix.lower() in (".jps", ".pns") else layout

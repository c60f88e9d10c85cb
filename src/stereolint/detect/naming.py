"""The category and the message of a place that the network found."""

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.categories import FAMILY
from stereolint.detect.features import CHANNELS
from stereolint.detect.subject import HEAT_STRIDE_PX, Subject
from stereolint.detect.thresholds import FORM_THRESHOLDS, FORMS, LOCAL_CATEGORIES, Form

# What is seen. {more} is the eye that has the thing, or the brighter or sharper one.
MESSAGES = {
    "object_omission": "The {more} eye shows an object that the {less} eye lacks.",
    "unilateral_object": "The {more} eye shows an object that the {less} eye lacks.",
    "partial_object": "The {less} eye lacks part of an object that the {more} eye shows.",
    "particle_effect": "The {more} eye shows something fine, glowing or see-through that the {less} eye lacks.",
    "object_position": "An object's place or angle differs between the eyes by more than depth explains.",
    "object_warping": "An object's shape or size differs between the eyes.",
    "lighting_shadow": "A surface is brighter in the {more} eye than in the {less}, by light, shadow or glow.",
    "shader_absence": "A surface has detail in the {more} eye and is one flat colour in the {less}.",
    "material_texture": "A surface's colour or texture differs between the eyes.",
    "level_of_detail": "A surface is sharper in the {more} eye than in the {less}.",
}
OTHER_WORDS = "material_texture", "A text reads differently in the two eyes."
BY_FORM: dict[tuple[Form, str], tuple[str, str]] = {
    ("text", "presence"): ("object_omission", "The {more} eye shows text that the {less} eye lacks."),
    ("text", "appearance"): OTHER_WORDS,
    ("line", "presence"): ("object_omission", "The {more} eye shows a ray or thin line that the {less} eye lacks."),
    ("particles", "presence"): ("particle_effect", "The {more} eye shows particles that the {less} eye lacks."),
    ("glow", "appearance"): ("lighting_shadow", "A glow is brighter in the {more} eye than in the {less}."),
    ("shadow", "appearance"): ("lighting_shadow", "The {less} eye shows a shadow or dark patch that the {more} lacks."),
}
"""A closer category and message, for a form and a family that the network is sure of."""

_IN_FAMILY = np.array([[FAMILY[a] == FAMILY[b] for a in LOCAL_CATEGORIES] for b in LOCAL_CATEGORIES])
_TELLTALE = {"lighting_shadow": "green_gap", "level_of_detail": "fine_gap"}
"""The feature whose sign says which eye is the brighter or the sharper."""


def name(subject: Subject, side: int, region: np.ndarray, boxes: np.ndarray) -> tuple[str, str]:
    """For a region of one eye's heat, and its corners in both eyes of `Geometry.straight`."""
    prediction = subject.prediction
    left, right = _pooled(prediction.names, prediction.heat, boxes)
    odds = _softmax((left + right)[:-1])
    # The likeliest family first: its categories are often impossible to tell apart, and split its odds.
    category = LOCAL_CATEGORIES[int((_IN_FAMILY @ odds + 1e-3 * odds).argmax())]
    category, message = BY_FORM.get((_form(subject, boxes), FAMILY[category]), (category, MESSAGES[category]))
    more = int(right[-1] > left[-1])
    if category == "shader_absence":
        # A flat shape's outline is detail too, so what counts is how plain its plainest part is.
        fine = subject.features[0][:, CHANNELS.index("fine")]
        more = int(np.argmax([_plainest_quarter(fine[eye][cells_of(boxes[eye], 4)]) for eye in (0, 1)]))
    elif category in _TELLTALE:
        gap = subject.features[0][side, CHANNELS.index(_TELLTALE[category]), ::2, ::2][region].mean()
        more = side if gap > 128 else 1 - side
    return category, worded(message, more)


def worded(message: str, more: int) -> str:
    return message.format(more=EYES[more], less=EYES[1 - more])


def cells_of(box: np.ndarray, stride_px: int) -> tuple[slice, slice]:
    """The rows and columns that a box covers, in a map at that stride."""
    left, top, right, bottom = (box // stride_px).astype(int).clip(0)
    return np.s_[top:bottom, left:right]


def _form(subject: Subject, boxes: np.ndarray) -> Form:
    prediction = subject.prediction
    if prediction.forms is None:
        return "thing"
    odds = _softmax(_pooled(prediction.forms, prediction.heat, boxes).sum(0))
    likeliest = FORMS[int(odds.argmax())]
    return likeliest if odds.max() >= FORM_THRESHOLDS.get(likeliest, 0) else "thing"


def _pooled(logits: np.ndarray, heat: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each eye, the mean of each map of logits over the hot part of its box."""
    means = []
    for eye in (0, 1):
        weights, inside = np.zeros_like(heat[eye]), cells_of(boxes[eye], HEAT_STRIDE_PX)
        weights[inside] = heat[eye][inside]
        weights = cv2.resize(weights, logits.shape[:1:-1]) ** 2
        means.append((logits[eye] * weights).sum((1, 2)) / (weights.sum() + 1e-6))
    return np.array(means)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def _plainest_quarter(detail: np.ndarray) -> float:
    """How much detail the plainest quarter of a box holds, for the box's size. An empty box gives 0."""
    ordered = np.sort(detail, None)
    quarter = ordered[: len(ordered) // 4 + 1]
    return quarter.sum() / (len(ordered) + 1)

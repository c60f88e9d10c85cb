"""What the networks say, in the order in which they say it, and the logits at which that counts as a fault."""

from typing import Literal, get_args

from stereolint.core.categories import FAMILIES

LOCAL_CATEGORIES = (*FAMILIES["presence"], *FAMILIES["shape"], *FAMILIES["appearance"][:-1])
"""Named for each place. One more channel after them says whether this eye holds the thing that the other lacks."""
Form = Literal["thing", "text", "line", "glow", "shadow", "particles"]
FORMS: tuple[Form, ...] = get_args(Form)
"""What a person would say that a difference is. The categories cannot tell: a laser and smoke are both effects."""

EVIDENCE_THRESHOLD = 3.5
"""Raising a threshold gives fewer false alarms and more misses. docs/accuracy.md says how these were set."""
DOUBT_LOGITS = (5.0, 2.0, 1.5)
"""Evidence this near to its threshold earns a second, a third and a fourth look. More is slower, and steadier."""
FORM_THRESHOLDS: dict[Form, float] = {"text": 0.97, "line": 0.7, "glow": 0.7, "shadow": 0.85, "particles": 0.85}
"""The probability at which a message names a form. Raising it gives vaguer messages, and fewer wrong ones."""
NEARNESS_THRESHOLD = 4.0
"""Above this, a view looks near enough to need parallax. Raising it lets more flat pairs pass."""
VIEW_THRESHOLDS = {
    "swapped_eyes": 5.0,
    "warped_view": 1.5,
    "temporal_lag": 2.0,
    "post_processing": 1.5,
}
VIEW_CATEGORIES = tuple(VIEW_THRESHOLDS)
"""Judged for the pair as a whole."""

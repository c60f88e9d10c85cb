"""What the agent does with its hands."""

import numpy as np

from stereolint.capture.steps import BUTTONS, Hand
from stereolint.geometry.cameras import Pose

HANGING_M, HANGING_PITCH_DEG = (0.25, -0.75, 0.2), -80
"""Where the right hand hangs, from the head. The left is its mirror image."""
HELD_M = (0.1, -0.35, -0.6), (0.3, -0.15, -0.4)
"""The corners of the box in which it is held up."""
AIM_SPREAD_DEG = (20, 15)
"""How far it typically points aside from the gaze, and above or below it."""
HANGING_CHANCE = 0.5
PRESS_CHANCE, PUSH_CHANCE = 0.4, 0.2
"""How often a hand that is held up presses a button, and how often it pushes its stick."""
BUTTON_CHANCES = (0.4, 0.24, 0.12, 0.12, 0.12)
"""Which of the `BUTTONS` it presses."""
PUSHES = [(0.0, -1.0), (0.0, -1.0), (0.0, 1.0), (1.0, 0.0), (-1.0, 0.0)]
"""Forward is twice as likely as each other way."""


def hanging_hand(head: Pose, side: int) -> Hand:
    """Out of sight. `side` is -1 for the left hand and 1 for the right."""
    hanging_m = Pose(head.position_m, head.yaw_deg).to_room(np.multiply(HANGING_M, (side, 1, 1)))
    return Hand(Pose.rounded(hanging_m, head.yaw_deg, HANGING_PITCH_DEG))


def random_hand(rng: np.random.Generator, head: Pose, side: int, *, buttons: bool) -> Hand:
    """A hand that hangs down, or that points at something in view and, with `buttons`, may press or push."""
    if rng.random() < HANGING_CHANCE:
        return hanging_hand(head, side)
    held_m = head.to_room(rng.uniform(*HELD_M) * (side, 1, 1))
    pose = Pose.rounded(held_m, *rng.normal((head.yaw_deg, head.pitch_deg), AIM_SPREAD_DEG))
    action = rng.random() if buttons else 1.0
    if action < PRESS_CHANCE:
        return Hand(pose, buttons=(str(rng.choice(BUTTONS, p=BUTTON_CHANCES)),))
    if action < PRESS_CHANCE + PUSH_CHANCE:
        return Hand(pose, stick=tuple(rng.choice(PUSHES).tolist()))
    return Hand(pose)

"""What each input of a controller reads, given what the agent's hand is doing."""

from stereolint.capture.openxr.lockstep import Moment
from stereolint.capture.openxr.rigid import Rigid
from stereolint.capture.openxr.runtime.input.profiles import Source

_BUTTONS = {
    "trigger": "trigger",
    "trigger_curl": "trigger",
    "select": "trigger",
    "squeeze": "squeeze",
    "thumbstick": "stick",
    "trackpad": "stick",
    "a": "lower",
    "x": "lower",
    "b": "upper",
    "y": "upper",
}
"""The agent's name for each identifier that it presses. It leaves the menu and system buttons alone."""
GRIP_FROM_AIM = Rigid.at(0, -0.02, 0.09, pitch_deg=60)
"""The grip is in the fist, behind where the aim starts, and points up through the curled fingers."""
PALM_SIDEWAYS_M = 0.02
"""From the middle of the grip to the palm that holds it."""


def pose_of(source: Source, moment: Moment) -> Rigid:
    aim = moment.aims[source.side]
    if source.identifier == "aim":
        return aim
    if source.identifier == "grip":
        return aim @ GRIP_FROM_AIM
    _, y, z = GRIP_FROM_AIM.position_m
    return aim @ Rigid.at(PALM_SIDEWAYS_M if source.side == "right" else -PALM_SIDEWAYS_M, y, z)


def value_of(source: Source, moment: Moment) -> tuple[float, float]:
    """A whole stick's two axes. Any other input has only the first."""
    hand, button = moment.hand(source.side), _BUTTONS.get(source.identifier)
    x, backward = hand.stick if button == "stick" else (0.0, 0.0)
    is_pressed = button in hand.buttons
    match source.component:
        case "":
            return x, -backward
        case "x":
            return x, 0.0
        case "y":
            return -backward, 0.0
        case "touch" | "proximity":
            return float(is_pressed or bool(x or backward)), 0.0
    return float(is_pressed), 0.0

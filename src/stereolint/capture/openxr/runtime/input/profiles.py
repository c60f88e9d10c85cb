"""The interaction profiles of OpenXR 1.0 and 1.1, and which input a suggested path stands for."""

from typing import NamedTuple

from stereolint.capture.openxr.abi import xr

HANDS = ("/user/hand/left", "/user/hand/right")
USER_PATHS = (*HANDS, "/user/head", "/user/gamepad")
PREFIX = "/interaction_profiles/"

# Each word is an identifier and its components, as in "trigger:click,value". "left/" or "right/" limits it to one hand.
_STICK = "thumbstick:x,y,click,touch"
_PAD = "trackpad:x,y,click,touch"
_CLICKS = "left/x:click left/y:click right/a:click right/b:click"
_TOUCHES = "left/x:click,touch left/y:click,touch right/a:click,touch right/b:click,touch"
_SIDES = "left/menu:click right/system:click"
_SENSORS = "trigger:value,touch,proximity thumb_resting_surfaces:proximity"
_TOUCH = f"{_TOUCHES} {_SIDES} {_STICK} {_SENSORS} squeeze:value haptic"
_TOUCH_2 = f"{_TOUCH} thumbrest:touch"
_TOUCH_3 = f"{_TOUCH_2} trigger_curl:value trigger_slide:value"
_PICO = f"{_TOUCHES} {_STICK} system:click squeeze:click,value trigger:click,touch,value haptic"
_MOTION = f"{_PAD} thumbstick:x,y,click menu:click squeeze:click trigger:value haptic"
_XBOX_BUTTONS = "menu view a b x y dpad_down dpad_right dpad_up dpad_left shoulder_left shoulder_right"

_CONTROLLERS = (
    ("oculus/touch_controller", "1.0", _TOUCH_2),
    ("meta/touch_plus_controller", "1.1", f"{_TOUCH_3} trigger:force"),
    ("meta/touch_pro_controller", "1.1", f"{_TOUCH_3} thumbrest:force stylus:force haptic_trigger haptic_thumb"),
    ("meta/touch_controller_quest_2", "1.1", _TOUCH_2),
    ("meta/touch_controller_quest_1_rift_s", "1.1", _TOUCH),
    ("meta/touch_controller_rift_cv1", "1.1", _TOUCH_2),
    (
        "valve/index_controller",
        "1.0",
        f"{_STICK} system:click,touch a:click,touch b:click,touch squeeze:value,force trigger:click,value,touch "
        "trackpad:x,y,force,touch haptic",
    ),
    ("bytedance/pico4_controller", "1.1", f"{_PICO} left/menu:click"),
    ("bytedance/pico_neo3_controller", "1.1", f"{_PICO} menu:click"),
    (
        "htc/vive_focus3_controller",
        "1.1",
        f"{_CLICKS} {_SIDES} {_STICK} squeeze:click,touch,value trigger:click,touch,value thumbrest:touch haptic",
    ),
    (
        "htc/vive_cosmos_controller",
        "1.1",
        f"{_CLICKS} {_SIDES} {_STICK} shoulder:click squeeze:click trigger:click,value haptic",
    ),
    (
        "hp/mixed_reality_controller",
        "1.1",
        f"{_CLICKS} thumbstick:x,y,click menu:click squeeze:value trigger:value haptic",
    ),
    ("microsoft/motion_controller", "1.0", _MOTION),
    ("samsung/odyssey_controller", "1.1", _MOTION),
    ("htc/vive_controller", "1.0", f"{_PAD} system:click squeeze:click menu:click trigger:click,value haptic"),
    ("ml/ml2_controller", "1.1", f"{_PAD},force menu:click home:click trigger:click,value shoulder:click haptic"),
    ("bytedance/pico_g3_controller", "1.1", "thumbstick:x,y,click trigger:click,value menu:click"),
    ("oculus/go_controller", "1.0", f"{_PAD} system:click trigger:click back:click"),
    ("google/daydream_controller", "1.0", f"{_PAD} select:click"),
    ("khr/simple_controller", "1.0", "select:click menu:click haptic"),
)
"""The agent holds the first of these that the app has bindings for, so those with the most buttons come first."""
_POSES = "grip:pose aim:pose grip_surface:pose palm_ext:pose"
_OTHER_DEVICES = (
    ("htc/vive_pro", "/user/head", "system:click volume_up:click volume_down:click mute_mic:click"),
    (
        "microsoft/xbox_controller",
        "/user/gamepad",
        " ".join(f"{button}:click" for button in _XBOX_BUTTONS.split())
        + " thumbstick_left:x,y,click thumbstick_right:x,y,click trigger_left:value trigger_right:value"
        + " haptic_left haptic_right haptic_left_trigger haptic_right_trigger",
    ),
)
"""An app may suggest bindings for these, but they are never connected."""

_IMPLIED_COMPONENTS = {
    xr.ACTION_TYPE_BOOLEAN_INPUT: ("click", "value"),
    xr.ACTION_TYPE_FLOAT_INPUT: ("value", "click"),
    xr.ACTION_TYPE_POSE_INPUT: ("pose",),
}
"""What a path that names no component stands for, by the type of its action."""


class Source(NamedTuple):
    """An input or an output of a device: /user/hand/left, "trigger" and "value". A whole stick has no component."""

    user: str
    identifier: str
    component: str = ""

    @property
    def side(self) -> str:
        return self.user.rpartition("/")[2]

    @property
    def path(self) -> str:
        direction = "output" if self.identifier.startswith("haptic") else "input"
        return f"{self.user}/{direction}/{self.identifier}/{self.component}".rstrip("/")


class Profile:
    def __init__(self, users: tuple[str, ...], words: str, *, needs_1_1: bool = False) -> None:
        self.is_in_hands, self.needs_1_1 = users == HANDS, needs_1_1
        self.sources: dict[str, Source] = {}
        """By path. Each identifier is also there with no component."""
        for word in words.split():
            hand, _, rest = word.rpartition("/")
            identifier, _, components = rest.partition(":")
            for user in (user for user in users if user.endswith(hand)):
                sources = [Source(user, identifier, component) for component in ("", *components.split(","))]
                self.sources |= {source.path: source for source in sources}

    def resolve(self, path: str, action_type: int) -> Source:
        implied = (f"{path}/{component}" for component in _IMPLIED_COMPONENTS.get(action_type, ()))
        return self.sources[next((full for full in implied if full in self.sources), path)]


PROFILES = {
    PREFIX + name: Profile(HANDS, f"{words} {_POSES}", needs_1_1=version == "1.1")
    for name, version, words in _CONTROLLERS
} | {PREFIX + name: Profile((user,), words) for name, user, words in _OTHER_DEVICES}

"""The rules of the OpenXR specification, for paths and actions."""

import ctypes
from ctypes import c_uint32, c_uint64
from dataclasses import replace

import pytest
from cards import HAND, STEP, pressing
from xr_client import ORIGIN, TOUCH, array

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.runtime.input.profiles import PROFILES

LEFT, RIGHT = "/user/hand/left", "/user/hand/right"
BOOLEAN, FLOAT, VECTOR, POSE, VIBRATION = 1, 2, 3, 4, 100
STATES = {BOOLEAN: "Boolean", FLOAT: "Float", VECTOR: "Vector2f", POSE: "Pose"}


class Controls:
    def __init__(self, client):
        self.client, self.sets, self.types, self.bindings = client, [], {}, []
        self.new_set()

    def new_set(self, priority=0):
        name = b"set%d" % len(self.sets)
        info = xr.ActionSetCreateInfo(actionSetName=name, localizedActionSetName=name, priority=priority)
        self.sets.append(self.client.make("xrCreateActionSet", self.client.instance, info))

    def info(self, name, kind=BOOLEAN, users=(LEFT, RIGHT), localized=None):
        paths = self.client.address(array(*map(self.client.path, users)))
        names = {"actionName": name, "localizedActionName": name if localized is None else localized}
        return xr.ActionCreateInfo(actionType=kind, countSubactionPaths=len(users), subactionPaths=paths, **names)

    def action(self, kind, *paths):
        action = self.client.make("xrCreateAction", self.sets[-1], self.info(b"a%d" % len(self.types), kind))
        self.types[action] = kind
        self.bindings += [xr.ActionSuggestedBinding(action, self.client.path(path)) for path in paths]
        return action

    def suggest(self, profile=TOUCH):
        info = xr.InteractionProfileSuggestedBinding(
            interactionProfile=self.client.path(profile),
            countSuggestedBindings=len(self.bindings),
            suggestedBindings=self.client.address(array(*self.bindings)),
        )
        return self.client.xrSuggestInteractionProfileBindings(self.client.instance, info)

    def attach(self):
        sets = self.client.address(array(*self.sets))
        info = xr.SessionActionSetsAttachInfo(countActionSets=len(self.sets), actionSets=sets)
        return self.client.xrAttachSessionActionSets(self.client.session, info)

    def ready(self, profile=TOUCH):
        assert (self.suggest(profile), self.attach()) == ("SUCCESS", "SUCCESS")
        self.client.focus()

    def sync(self, step=None, user="", chained=0):
        if step:
            self.client.frame(step)
        active = self.client.address(array(*(xr.ActiveActionSet(each, self.client.path(user)) for each in self.sets)))
        info = xr.ActionsSyncInfo(next=chained, countActiveActionSets=len(self.sets), activeActionSets=active)
        return self.client.xrSyncActions(self.client.session, info)

    def state(self, action, user=""):
        name, info = (
            STATES[self.types[action]],
            xr.ActionStateGetInfo(action=action, subactionPath=self.client.path(user)),
        )
        return self.client.get(
            f"xrGetActionState{name}", self.client.session, info, getattr(xr, f"ActionState{name}")()
        )


@pytest.fixture
def controls(client):
    return Controls(client.start("XR_EXT_active_action_set_priority"))


def test_paths(client):
    instance, text = client.start().instance, ctypes.create_string_buffer(64)
    for wrong in ("", "/", "user", "/user/", "//user", "/User", "/a/../b", "/é", "/" + "a" * 256):
        assert client.xrStringToPath(instance, wrong, c_uint64()) == "ERROR_PATH_FORMAT_INVALID"
    assert client.get("xrPathToString", instance, client.path("/a.b/c-1_"), 64, c_uint32(), text).value == b"/a.b/c-1_"
    assert client.xrPathToString(instance, 99, 64, c_uint32(), text) == "ERROR_PATH_INVALID"


def test_an_action_is_refused_for_the_right_reason(client, controls):
    def create(*arguments, **options):
        return client.xrCreateAction(controls.sets[0], controls.info(*arguments, **options), c_uint64())

    assert [create(b"fire"), create(b"fire")] == ["SUCCESS", "ERROR_NAME_DUPLICATED"]
    assert create(b"other", localized=b"fire") == "ERROR_LOCALIZED_NAME_DUPLICATED"
    assert create(b"other", localized=b"") == "ERROR_LOCALIZED_NAME_INVALID"
    assert [create(b""), create(b"Fire now")] == ["ERROR_NAME_INVALID", "ERROR_PATH_FORMAT_INVALID"]
    assert create(b"x", users=(LEFT, LEFT)) == create(b"x", users=("/user/foot",)) == "ERROR_PATH_UNSUPPORTED"
    assert controls.sync() == "ERROR_ACTIONSET_NOT_ATTACHED"
    assert controls.attach() == "SUCCESS"
    assert controls.attach() == create(b"late") == "ERROR_ACTIONSETS_ALREADY_ATTACHED"


def test_a_binding_must_be_in_its_profile(client, controls):
    controls.action(BOOLEAN, f"{LEFT}/input/a/click")
    assert controls.suggest("/interaction_profiles/acme/wand") == controls.suggest() == "ERROR_PATH_UNSUPPORTED"
    assert controls.suggest("/interaction_profiles/valve/index_controller") == "SUCCESS"
    (complaint,) = client.runtime.complaints
    assert f"has no {LEFT}/input/a/click" in complaint


@pytest.mark.parametrize("profile", [name for name, profile in PROFILES.items() if profile.is_in_hands][::3])
def test_the_trigger_works_on_whatever_the_app_supports(client, controls, profile):
    trigger = "select" if "simple" in profile or "daydream" in profile else "trigger"
    fire = controls.action(BOOLEAN, f"{RIGHT}/input/{trigger}")
    controls.ready(profile)
    controls.sync(pressing("right", "trigger"))
    assert controls.state(fire).currentState
    assert xr.EventDataInteractionProfileChanged.TYPE in [event.type for event in client.events()]
    current = client.get(
        "xrGetCurrentInteractionProfile", client.session, client.path(RIGHT), xr.InteractionProfileState()
    )
    assert current.interactionProfile == client.path(profile)


def test_a_state_changes_only_at_a_sync_and_says_when(client, controls):
    grab = controls.action(FLOAT, f"{LEFT}/input/squeeze/value", f"{RIGHT}/input/squeeze/value")
    controls.ready()
    assert not controls.state(grab).isActive
    controls.sync(STEP)
    client.frame(pressing("left", "squeeze"))
    assert controls.state(grab).currentState == 0
    controls.sync()
    assert [controls.state(grab, user).currentState for user in ("", LEFT, RIGHT)] == [1, 1, 0]
    assert (controls.state(grab).changedSinceLastSync, controls.state(grab).lastChangeTime) == (
        True,
        pressed := client.time,
    )
    controls.sync(pressing("left", "squeeze"))
    assert (controls.state(grab).changedSinceLastSync, controls.state(grab).lastChangeTime) == (False, pressed)
    controls.sync(user=RIGHT)
    assert (controls.state(grab).currentState, controls.state(grab, LEFT).isActive) == (0, False)
    wrong = client.xrGetActionStateBoolean(client.session, xr.ActionStateGetInfo(action=grab), xr.ActionStateBoolean())
    assert wrong == "ERROR_ACTION_TYPE_MISMATCH"
    client.xrRequestExitSession(client.session)
    assert (controls.sync(), controls.state(grab).isActive) == ("SESSION_NOT_FOCUSED", False)


def test_a_stick_pushed_forward_reads_as_up(controls):
    move, up = controls.action(VECTOR, f"{LEFT}/input/thumbstick"), controls.action(FLOAT, f"{LEFT}/input/thumbstick/y")
    controls.ready()
    controls.sync(replace(STEP, left=replace(HAND, stick=(0.5, -1.0))))
    axes = controls.state(move).currentState
    assert (axes.x, axes.y, controls.state(up).currentState) == (0.5, 1, 1)


def test_an_input_goes_to_the_set_with_the_highest_priority(client, controls):
    low = controls.action(BOOLEAN, f"{RIGHT}/input/trigger/touch")
    controls.new_set(priority=1)
    high = controls.action(BOOLEAN, f"{RIGHT}/input/trigger/value")
    controls.ready()
    controls.sync(pressing("right", "trigger"))
    assert (controls.state(low).isActive, controls.state(high).currentState) == (False, True)
    override = client.address(xr.ActiveActionSetPriorityEXT(controls.sets[0], 2))
    chained = xr.ActiveActionSetPrioritiesEXT(actionSetPriorityCount=1, actionSetPriorities=override)
    controls.sync(chained=client.address(chained))
    assert (controls.state(low).currentState, controls.state(high).isActive) == (True, False)


def test_the_aim_is_the_hand_and_the_grip_is_behind_it(client, controls):
    actions = [controls.action(POSE, f"{RIGHT}/input/{name}/pose") for name in ("aim", "grip")]
    infos = [xr.ActionSpaceCreateInfo(action=action, poseInActionSpace=ORIGIN) for action in actions]
    spaces, stage = [client.make("xrCreateActionSpace", client.session, info) for info in infos], client.space(3)
    controls.ready()

    def locate():
        return [client.get("xrLocateSpace", space, stage, client.time, xr.SpaceLocation()) for space in spaces]

    assert [each.locationFlags for each in locate()] == [0, 0]
    controls.sync(STEP)
    aim, grip = (each.pose for each in locate())
    assert (aim.position.x, aim.position.y, aim.position.z) == pytest.approx(HAND.pose.position_m)
    assert grip.position.z > aim.position.z
    assert grip.orientation.x > aim.orientation.x


def test_haptics_are_accepted(client, controls):
    info = xr.HapticActionInfo(action=controls.action(VIBRATION, f"{LEFT}/output/haptic"))
    controls.ready()
    assert client.xrApplyHapticFeedback(client.session, info, xr.HapticVibration(amplitude=1)) == "SUCCESS"
    assert client.xrStopHapticFeedback(client.session, info) == "SUCCESS"

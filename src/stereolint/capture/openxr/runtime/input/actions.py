"""Making actions, and binding them to the controllers."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import u64
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.lockstep import Moment
from stereolint.capture.openxr.rigid import Rigid
from stereolint.capture.openxr.runtime.calls import Answer, Listing, Output, entry_point, load_array
from stereolint.capture.openxr.runtime.input.controllers import pose_of
from stereolint.capture.openxr.runtime.input.paths import is_path_part
from stereolint.capture.openxr.runtime.input.profiles import HANDS, PREFIX, PROFILES, USER_PATHS, Source
from stereolint.capture.openxr.runtime.objects import Handle, Instance, Runtime, Session, XrError, require
from stereolint.capture.openxr.runtime.spaces import Space, checked_pose

_ACTION_TYPES = (
    xr.ACTION_TYPE_BOOLEAN_INPUT,
    xr.ACTION_TYPE_FLOAT_INPUT,
    xr.ACTION_TYPE_VECTOR2F_INPUT,
    xr.ACTION_TYPE_POSE_INPUT,
    xr.ACTION_TYPE_VIBRATION_OUTPUT,
)
ANY_USER = ""
"""The subaction path of a call that names none."""


class _Named(Handle):
    def __init__(self, parent: Handle, name: bytes, localized_name: bytes) -> None:
        siblings, text = parent.children_of(type(self)), name.decode(errors="replace")
        require(name, xr.Result.ERROR_NAME_INVALID, "an empty name")
        require(localized_name, xr.Result.ERROR_LOCALIZED_NAME_INVALID, f"{text} has no localized name")
        require(is_path_part(text), xr.Result.ERROR_PATH_FORMAT_INVALID, f"{text} may not be a name")
        require(all(each.name != text for each in siblings), xr.Result.ERROR_NAME_DUPLICATED, text)
        is_new = all(each.localized_name != localized_name for each in siblings)
        require(is_new, xr.Result.ERROR_LOCALIZED_NAME_DUPLICATED, text)
        super().__init__(parent.runtime, parent)
        self.name: str = text
        self.localized_name: bytes = localized_name


class ActionSet(_Named):
    def __init__(self, instance: Instance, info: xr.ActionSetCreateInfo) -> None:
        super().__init__(instance, info.actionSetName, info.localizedActionSetName)
        self.instance, self.priority = instance, info.priority
        self.was_attached = False


class Action(_Named):
    def __init__(self, action_set: ActionSet, info: xr.ActionCreateInfo, users: Sequence[str]) -> None:
        super().__init__(action_set, info.actionName, info.localizedActionName)
        self.action_set, self.type, self.users = action_set, info.actionType, users

    def require_type(self, action_type: int) -> None:
        require(self.type == action_type, xr.Result.ERROR_ACTION_TYPE_MISMATCH, f"{self.name} has another type")

    def user(self, subaction_path: int) -> str:
        if subaction_path == xr.NULL_PATH:
            return ANY_USER
        user = self.action_set.instance.text_of(subaction_path)
        require(user in self.users, xr.Result.ERROR_PATH_UNSUPPORTED)
        return user


@dataclass(frozen=True)
class State:
    """An action, for one subaction path, as of the last xrSyncActions."""

    sources: tuple[Source, ...] = ()
    """Those that reach it. With none, it is not active."""
    value: tuple[float, float] = (0.0, 0.0)
    has_changed: bool = False
    changed_ns: int = 0


class Attachment(Handle):
    """A session's action sets. They go on working even if the app destroys their handles."""

    def __init__(self, session: Session, sets: Sequence[ActionSet]) -> None:
        super().__init__(session.runtime, session)
        self.sets = sets
        self.bindings: dict[Action, list[Source]] = {action: [] for each in sets for action in each.children_of(Action)}
        self.states: dict[tuple[Action, str], State] = {}
        self.is_announced = False
        """Whether the app has been told of the controllers, which happens at its first sync."""
        suggestions, by_value = session.instance.suggestions, {action.value: action for action in self.bindings}
        self.profile = next((name for name, each in PROFILES.items() if name in suggestions and each.is_in_hands), "")
        for value, path in suggestions.get(self.profile, ()):
            if action := by_value.get(value):
                self.bindings[action].append(PROFILES[self.profile].resolve(path, action.type))

    @staticmethod
    def of(session: Session, action: Action | None = None) -> "Attachment":
        for attachment in session.children_of(Attachment):
            if action is None or action in attachment.bindings:
                return attachment
        raise XrError(xr.Result.ERROR_ACTIONSET_NOT_ATTACHED)


@entry_point()
def xrCreateActionSet(instance: Instance, info: xr.ActionSetCreateInfo, made: Output) -> None:
    made.set_handle(ActionSet(instance, info))


@entry_point()
def xrDestroyActionSet(app: AppThread, action_set: ActionSet) -> None:
    action_set.destroy(app)


@entry_point()
def xrCreateAction(app: AppThread, action_set: ActionSet, info: xr.ActionCreateInfo, made: Output) -> None:
    require(not action_set.was_attached, xr.Result.ERROR_ACTIONSETS_ALREADY_ATTACHED, "its set is already attached")
    require(info.actionType in _ACTION_TYPES, reason=f"an action of type {info.actionType}")
    paths = load_array(app, ctypes.c_uint64, info.subactionPaths, info.countSubactionPaths)
    users = [action_set.instance.text_of(path) for path in paths]
    are_known = len(set(users)) == len(users) and set(users) <= set(USER_PATHS)
    require(are_known, xr.Result.ERROR_PATH_UNSUPPORTED, f"the subaction paths {', '.join(users)}")
    made.set_handle(Action(action_set, info, users))


@entry_point()
def xrDestroyAction(app: AppThread, action: Action) -> None:
    action.destroy(app)


@entry_point()
def xrSuggestInteractionProfileBindings(
    runtime: Runtime, app: AppThread, instance: Instance, info: xr.InteractionProfileSuggestedBinding
) -> None:
    name, unsupported = instance.text_of(info.interactionProfile), xr.Result.ERROR_PATH_UNSUPPORTED
    require(info.countSuggestedBindings)
    # Engines offer every profile that they know, so one that we lack is not worth a complaint.
    require(name in PROFILES and (not PROFILES[name].needs_1_1 or "XR_VERSION_1_1" in instance.extensions), unsupported)
    attachments = [each for session in instance.children_of(Session) for each in session.children_of(Attachment)]
    suggestions = []
    for each in load_array(app, xr.ActionSuggestedBinding, info.suggestedBindings, info.countSuggestedBindings):
        action, path = runtime.find(Action, each.action), instance.text_of(each.binding)
        is_bound = any(action in attachment.bindings for attachment in attachments)
        require(not is_bound, xr.Result.ERROR_ACTIONSETS_ALREADY_ATTACHED)
        require(path in PROFILES[name].sources, unsupported, f"{name} has no {path}")
        suggestions.append((action.value, path))
    instance.suggestions[name] = suggestions


@entry_point()
def xrAttachSessionActionSets(
    runtime: Runtime, app: AppThread, session: Session, info: xr.SessionActionSetsAttachInfo
) -> None:
    require(info.countActionSets)
    values = load_array(app, ctypes.c_uint64, info.actionSets, info.countActionSets)
    sets = [runtime.find(ActionSet, value) for value in values]
    require(not session.children_of(Attachment), xr.Result.ERROR_ACTIONSETS_ALREADY_ATTACHED)
    for action_set in sets:
        action_set.was_attached = True
    Attachment(session, sets)


@entry_point()
def xrGetCurrentInteractionProfile(session: Session, user_path: u64, state: Answer) -> None:
    attachment, user = Attachment.of(session), session.instance.text_of(user_path)
    require(user in USER_PATHS, xr.Result.ERROR_PATH_UNSUPPORTED)
    name = attachment.profile if attachment.is_announced and user in HANDS else ""
    state.fill(xr.InteractionProfileState(interactionProfile=session.instance.path(name)))


@entry_point()
def xrCreateActionSpace(runtime: Runtime, session: Session, info: xr.ActionSpaceCreateInfo, made: Output) -> None:
    action = runtime.find(Action, info.action)
    action.require_type(xr.ACTION_TYPE_POSE_INPUT)
    user = action.user(info.subactionPath)

    def origin(moment: Moment) -> Rigid | None:
        states = (each.states.get((action, user), State()) for each in session.children_of(Attachment))
        return next((pose_of(source, moment) for state in states for source in state.sources), None)

    made.set_handle(Space(session, origin, checked_pose(info.poseInActionSpace)))


@entry_point()
def xrEnumerateBoundSourcesForAction(
    runtime: Runtime, session: Session, info: xr.BoundSourcesForActionEnumerateInfo, paths: Listing
) -> None:
    action = runtime.find(Action, info.action)
    sources = Attachment.of(session, action).bindings[action]
    paths.fill([ctypes.c_uint64(session.instance.path(source.path)) for source in sources])


@entry_point()
def xrGetInputSourceLocalizedName(session: Session, info: xr.InputSourceLocalizedNameGetInfo, text: Listing) -> None:
    profile, path = Attachment.of(session).profile, session.instance.text_of(info.sourcePath)
    require(info.whichComponents)
    require(profile and path in PROFILES[profile].sources, xr.Result.ERROR_PATH_UNSUPPORTED)
    source = PROFILES[profile].sources[path]
    parts = {
        xr.INPUT_SOURCE_LOCALIZED_NAME_USER_PATH_BIT: f"{source.side} hand",
        xr.INPUT_SOURCE_LOCALIZED_NAME_INTERACTION_PROFILE_BIT: profile.removeprefix(PREFIX).replace("/", " "),
        xr.INPUT_SOURCE_LOCALIZED_NAME_COMPONENT_BIT: source.identifier,
    }
    name = " ".join(part for bit, part in parts.items() if info.whichComponents & bit)
    text.fill_text(name.replace("_", " ").title())

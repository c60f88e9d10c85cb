"""Reading actions. Their states change only in xrSyncActions."""

import math
from collections import defaultdict

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.runtime.calls import Answer, entry_point, load_array, load_chained
from stereolint.capture.openxr.runtime.input.actions import ANY_USER, Action, ActionSet, Attachment, State
from stereolint.capture.openxr.runtime.input.controllers import value_of
from stereolint.capture.openxr.runtime.input.profiles import Source
from stereolint.capture.openxr.runtime.objects import Runtime, Session, Timeline, require

PRESSED = 0.5
"""An axis beyond this makes a boolean action true."""


@entry_point()
def xrSyncActions(runtime: Runtime, app: AppThread, session: Session, info: xr.ActionsSyncInfo) -> xr.Result:
    active: dict[ActionSet, set[str]] = defaultdict(set)
    for each in load_array(app, xr.ActiveActionSet, info.activeActionSets, info.countActiveActionSets):
        action_set = runtime.find(ActionSet, each.actionSet)
        require(action_set in Attachment.of(session).sets, xr.Result.ERROR_ACTIONSET_NOT_ATTACHED)
        user = session.instance.text_of(each.subactionPath) if each.subactionPath else ANY_USER
        is_declared = any(user in action.users for action in action_set.children_of(Action))
        require(user == ANY_USER or is_declared, xr.Result.ERROR_PATH_UNSUPPORTED)
        active[action_set].add(user)
    is_focused = session.state == xr.SESSION_STATE_FOCUSED
    for attachment in session.children_of(Attachment):
        reached = _reached(attachment, active, _priorities(runtime, app, info)) if is_focused else {}
        attachment.states = {
            (action, user): _state(action, sources, attachment.states.get((action, user), State()), runtime.timeline)
            for action, all_sources in reached.items()
            for user in (ANY_USER, *action.users)
            if (sources := tuple(source for source in all_sources if user in (ANY_USER, source.user)))
        }
        if is_focused and attachment.profile and not attachment.is_announced:
            attachment.is_announced = True
            session.instance.events.append(xr.EventDataInteractionProfileChanged(session=session.value))
    return xr.Result.SUCCESS if is_focused else xr.Result.SESSION_NOT_FOCUSED


def _priorities(runtime: Runtime, app: AppThread, info: xr.ActionsSyncInfo) -> dict[ActionSet, int]:
    """Those that this sync gives in place of the sets' own."""
    given = load_chained(app, info, xr.ActiveActionSetPrioritiesEXT) or xr.ActiveActionSetPrioritiesEXT()
    overrides = load_array(app, xr.ActiveActionSetPriorityEXT, given.actionSetPriorities, given.actionSetPriorityCount)
    return {runtime.find(ActionSet, each.actionSet): each.priorityOverride for each in overrides}


def _reached(
    attachment: Attachment, active: dict[ActionSet, set[str]], priorities: dict[ActionSet, int]
) -> dict[Action, list[Source]]:
    """The inputs that reach each action. One that active sets share goes only to those of the highest priority."""
    claims = [
        (action, source, priorities.get(action.action_set, action.action_set.priority))
        for action, sources in attachment.bindings.items()
        for source in sources
        if active.get(action.action_set, set()) & {ANY_USER, source.user}
    ]
    highest: dict[tuple[str, str], int] = defaultdict(int)
    for _, source, priority in claims:
        highest[source.user, source.identifier] = max(priority, highest[source.user, source.identifier])
    reached = defaultdict(list)
    for action, source, priority in claims:
        if priority == highest[source.user, source.identifier]:
            reached[action].append(source)
    return reached


def _state(action: Action, sources: tuple[Source, ...], before: State, timeline: Timeline) -> State:
    """Of several inputs, the one that is pushed furthest counts."""
    value = max((value_of(source, timeline.now) for source in sources), key=lambda axes: math.hypot(*axes))
    if action.type == xr.ACTION_TYPE_BOOLEAN_INPUT:
        value = (float(abs(value[0]) > PRESSED), 0.0)
    if not before.sources:  # OpenXR does not count it as a change when an action becomes active.
        return State(sources, value, has_changed=False, changed_ns=timeline.now_ns)
    has_changed = value != before.value
    return State(sources, value, has_changed, timeline.now_ns if has_changed else before.changed_ns)


def _find_state(session: Session, info: xr.ActionStateGetInfo | xr.HapticActionInfo, action_type: int) -> State:
    action = session.runtime.find(Action, info.action)
    attachment = Attachment.of(session, action)
    action.require_type(action_type)
    return attachment.states.get((action, action.user(info.subactionPath)), State())


def _history(state: State) -> dict[str, int]:
    return {
        "changedSinceLastSync": state.has_changed,
        "lastChangeTime": state.changed_ns,
        "isActive": bool(state.sources),
    }


@entry_point()
def xrGetActionStateBoolean(session: Session, info: xr.ActionStateGetInfo, answer: Answer) -> None:
    state = _find_state(session, info, xr.ACTION_TYPE_BOOLEAN_INPUT)
    answer.fill(xr.ActionStateBoolean(currentState=bool(state.value[0]), **_history(state)))


@entry_point()
def xrGetActionStateFloat(session: Session, info: xr.ActionStateGetInfo, answer: Answer) -> None:
    state = _find_state(session, info, xr.ACTION_TYPE_FLOAT_INPUT)
    answer.fill(xr.ActionStateFloat(currentState=state.value[0], **_history(state)))


@entry_point()
def xrGetActionStateVector2f(session: Session, info: xr.ActionStateGetInfo, answer: Answer) -> None:
    state = _find_state(session, info, xr.ACTION_TYPE_VECTOR2F_INPUT)
    answer.fill(xr.ActionStateVector2f(currentState=state.value, **_history(state)))


@entry_point()
def xrGetActionStatePose(session: Session, info: xr.ActionStateGetInfo, answer: Answer) -> None:
    answer.fill(xr.ActionStatePose(isActive=bool(_find_state(session, info, xr.ACTION_TYPE_POSE_INPUT).sources)))


@entry_point()
def xrApplyHapticFeedback(session: Session, info: xr.HapticActionInfo, vibration: xr.HapticVibration) -> xr.Result:
    return xrStopHapticFeedback(session, info)


@entry_point()
def xrStopHapticFeedback(session: Session, info: xr.HapticActionInfo) -> xr.Result:
    """The agent feels nothing, so the call is only checked."""
    _find_state(session, info, xr.ACTION_TYPE_VIBRATION_OUTPUT)
    return xr.Result.SUCCESS if session.state == xr.SESSION_STATE_FOCUSED else xr.Result.SESSION_NOT_FOCUSED

"""The structures of actions."""

from stereolint.capture.openxr.abi.structures import (
    Struct,
    Typed,
    f32,
    i64,
    pointer,
    structure,
    text64,
    text128,
    u32,
    u64,
)
from stereolint.capture.openxr.abi.xr.spaces import Vector2f


@structure(XR_TYPE_ACTION_SET_CREATE_INFO=28)
class ActionSetCreateInfo(Typed):
    actionSetName: text64
    localizedActionSetName: text128
    priority: u32


@structure(XR_TYPE_ACTION_CREATE_INFO=29)
class ActionCreateInfo(Typed):
    actionName: text64
    actionType: u32
    countSubactionPaths: u32
    subactionPaths: pointer
    localizedActionName: text128


@structure()
class ActionSuggestedBinding(Struct):
    action: u64
    binding: u64


@structure(XR_TYPE_INTERACTION_PROFILE_SUGGESTED_BINDING=51)
class InteractionProfileSuggestedBinding(Typed):
    interactionProfile: u64
    countSuggestedBindings: u32
    suggestedBindings: pointer


@structure(XR_TYPE_SESSION_ACTION_SETS_ATTACH_INFO=60)
class SessionActionSetsAttachInfo(Typed):
    countActionSets: u32
    actionSets: pointer


@structure(XR_TYPE_INTERACTION_PROFILE_STATE=53)
class InteractionProfileState(Typed):
    interactionProfile: u64


@structure()
class ActiveActionSet(Struct):
    actionSet: u64
    subactionPath: u64


@structure(XR_TYPE_ACTIONS_SYNC_INFO=61)
class ActionsSyncInfo(Typed):
    countActiveActionSets: u32
    activeActionSets: pointer


@structure()
class ActiveActionSetPriorityEXT(Struct):
    actionSet: u64
    priorityOverride: u32


@structure(XR_TYPE_ACTIVE_ACTION_SET_PRIORITIES_EXT=1000373000)
class ActiveActionSetPrioritiesEXT(Typed):
    actionSetPriorityCount: u32
    actionSetPriorities: pointer


@structure(XR_TYPE_ACTION_STATE_GET_INFO=58)
class ActionStateGetInfo(Typed):
    action: u64
    subactionPath: u64


@structure(XR_TYPE_ACTION_STATE_BOOLEAN=23)
class ActionStateBoolean(Typed):
    currentState: u32
    changedSinceLastSync: u32
    lastChangeTime: i64
    isActive: u32


@structure(XR_TYPE_ACTION_STATE_FLOAT=24)
class ActionStateFloat(Typed):
    currentState: f32
    changedSinceLastSync: u32
    lastChangeTime: i64
    isActive: u32


@structure(XR_TYPE_ACTION_STATE_VECTOR2F=25)
class ActionStateVector2f(Typed):
    currentState: Vector2f
    changedSinceLastSync: u32
    lastChangeTime: i64
    isActive: u32


@structure(XR_TYPE_ACTION_STATE_POSE=27)
class ActionStatePose(Typed):
    isActive: u32


@structure(XR_TYPE_BOUND_SOURCES_FOR_ACTION_ENUMERATE_INFO=62)
class BoundSourcesForActionEnumerateInfo(Typed):
    action: u64


@structure(XR_TYPE_INPUT_SOURCE_LOCALIZED_NAME_GET_INFO=63)
class InputSourceLocalizedNameGetInfo(Typed):
    sourcePath: u64
    whichComponents: u64


@structure(XR_TYPE_HAPTIC_ACTION_INFO=59)
class HapticActionInfo(Typed):
    action: u64
    subactionPath: u64


@structure(XR_TYPE_HAPTIC_VIBRATION=13)
class HapticVibration(Typed):
    duration: i64
    frequency: f32
    amplitude: f32

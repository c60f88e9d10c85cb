"""Spaces, and where the head, the eyes and the hands are in them."""

import ctypes
import math
from collections.abc import Callable

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import i64, u32
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.lockstep import HELD_NS, Moment
from stereolint.capture.openxr.rigid import IDENTITY, Rigid
from stereolint.capture.openxr.runtime.calls import (
    Answer,
    Listing,
    Output,
    entry_point,
    find_in_chain,
    load_array,
    load_chained,
    write_body,
)
from stereolint.capture.openxr.runtime.headset import require_stereo
from stereolint.capture.openxr.runtime.objects import Handle, Runtime, Session, require

Origin = Callable[[Moment], Rigid | None]
"""Where something is in the room, or None while it is not tracked."""

SEATED_ORIGIN = Rigid.at(0, 1.6, 0)
STAGE_SIZE_M = (8.0, 8.0)
"""Wide enough that the agent, at its usual --roam, does not make an app show its boundary."""
UNIT_TOLERANCE = 0.01
"""How far from 1 a quaternion's length may be. This is OpenXR's own figure."""
TRACKED = (
    xr.SPACE_LOCATION_ORIENTATION_VALID_BIT
    | xr.SPACE_LOCATION_POSITION_VALID_BIT
    | xr.SPACE_LOCATION_ORIENTATION_TRACKED_BIT
    | xr.SPACE_LOCATION_POSITION_TRACKED_BIT
)
_ORIGINS: dict[int, Origin] = {
    xr.REFERENCE_SPACE_TYPE_VIEW: lambda moment: moment.head,
    xr.REFERENCE_SPACE_TYPE_LOCAL: lambda moment: SEATED_ORIGIN,
    xr.REFERENCE_SPACE_TYPE_STAGE: lambda moment: IDENTITY,
    xr.REFERENCE_SPACE_TYPE_LOCAL_FLOOR: lambda moment: IDENTITY,
}


class Space(Handle):
    def __init__(self, session: Session, origin: Origin, offset: Rigid) -> None:
        super().__init__(session.runtime, session)
        self._origin, self._offset = origin, offset

    def in_room(self, moment: Moment) -> Rigid | None:
        origin = self._origin(moment)
        return origin @ self._offset if origin and self._offset != IDENTITY else origin

    def in_space(self, base: "Space", moment: Moment) -> Rigid | None:
        own, base_pose = self.in_room(moment), base.in_room(moment)
        if not own or not base_pose:
            return None
        return own if base_pose == IDENTITY else base_pose.inverse() @ own


def checked_pose(pose: xr.Posef) -> Rigid:
    q, p = pose.orientation, pose.position
    length = math.hypot(q.x, q.y, q.z, q.w)
    is_valid = abs(length - 1) <= UNIT_TOLERANCE and math.isfinite(p.x + p.y + p.z)
    require(is_valid, xr.Result.ERROR_POSE_INVALID, "a pose is not finite, or its orientation is not of length 1")
    return Rigid((q.x / length, q.y / length, q.z / length, q.w / length), (p.x, p.y, p.z))


def _reference_types(session: Session) -> list[int]:
    has_local_floor = session.instance.extensions & {"XR_VERSION_1_1", "XR_EXT_local_floor"}
    return [kind for kind in _ORIGINS if has_local_floor or kind != xr.REFERENCE_SPACE_TYPE_LOCAL_FLOOR]


def _require_reference_type(session: Session, kind: int) -> None:
    require(kind in _reference_types(session), xr.Result.ERROR_REFERENCE_SPACE_UNSUPPORTED)


@entry_point()
def xrEnumerateReferenceSpaces(session: Session, kinds: Listing) -> None:
    kinds.fill([ctypes.c_uint32(kind) for kind in _reference_types(session)])


@entry_point()
def xrCreateReferenceSpace(session: Session, info: xr.ReferenceSpaceCreateInfo, made: Output) -> None:
    _require_reference_type(session, info.referenceSpaceType)
    made.set_handle(Space(session, _ORIGINS[info.referenceSpaceType], checked_pose(info.poseInReferenceSpace)))


@entry_point()
def xrGetReferenceSpaceBoundsRect(session: Session, kind: u32, bounds: Output) -> xr.Result:
    _require_reference_type(session, kind)
    is_stage = kind == xr.REFERENCE_SPACE_TYPE_STAGE
    bounds.set(xr.Extent2Df(*STAGE_SIZE_M) if is_stage else xr.Extent2Df())
    return xr.Result.SUCCESS if is_stage else xr.Result.SPACE_BOUNDS_UNAVAILABLE


@entry_point()
def xrDestroySpace(app: AppThread, space: Space) -> None:
    space.destroy(app)


@entry_point()
def xrLocateSpace(app: AppThread, space: Space, base: Space, time_ns: i64, location: Answer) -> None:
    found = _location(space, base, time_ns)
    location.fill(xr.SpaceLocation(locationFlags=found.locationFlags, pose=found.pose))
    if address := find_in_chain(app, location.header, xr.SpaceVelocity):
        moving = _velocity(space, base, time_ns)
        linear, angular = moving.linearVelocity, moving.angularVelocity
        velocity = xr.SpaceVelocity(velocityFlags=moving.velocityFlags, linearVelocity=linear, angularVelocity=angular)
        write_body(app, address, velocity)


@entry_point("XR_VERSION_1_1")
@entry_point("XR_KHR_locate_spaces", name="xrLocateSpacesKHR")
def xrLocateSpaces(app: AppThread, session: Session, info: xr.SpacesLocateInfo, answer: xr.SpaceLocations) -> None:
    runtime, velocities = session.runtime, load_chained(app, answer, xr.SpaceVelocities)
    require(0 < info.spaceCount == answer.locationCount and answer.locations)
    require(velocities is None or (velocities.velocityCount == info.spaceCount and velocities.velocities))
    base = runtime.find(Space, info.baseSpace)
    spaces = [runtime.find(Space, value) for value in load_array(app, ctypes.c_uint64, info.spaces, info.spaceCount)]
    app.write(answer.locations, b"".join(bytes(_location(space, base, info.time)) for space in spaces))
    if velocities is not None:
        app.write(velocities.velocities, b"".join(bytes(_velocity(space, base, info.time)) for space in spaces))


@entry_point()
def xrLocateViews(runtime: Runtime, session: Session, info: xr.ViewLocateInfo, state: Answer, views: Listing) -> None:
    require_stereo(info.viewConfigurationType)
    moment = runtime.timeline.at(info.displayTime)
    base = runtime.find(Space, info.space).in_room(moment)
    state.fill(xr.ViewState(viewStateFlags=TRACKED if base else 0))
    from_room = (base or IDENTITY).inverse()
    poses = [(from_room @ eye).to_xr() for eye in moment.eyes]
    fovs = [xr.Fovf(*map(math.atan, (each.left, each.right, each.top, each.bottom))) for each in moment.cameras]
    views.fill([xr.View(pose=pose, fov=fov) for pose, fov in zip(poses, fovs, strict=True)])


def _location(space: Space, base: Space, time_ns: int) -> xr.SpaceLocationData:
    pose = space.in_space(base, space.runtime.timeline.at(time_ns))
    return xr.SpaceLocationData(TRACKED if pose else 0, (pose or IDENTITY).to_xr())


def _velocity(space: Space, base: Space, time_ns: int) -> xr.SpaceVelocityData:
    now, before = space.runtime.timeline.around(time_ns)
    pose, earlier = space.in_space(base, now), space.in_space(base, before)
    if not pose or not earlier:
        return xr.SpaceVelocityData()
    if now.elapsed_ns == HELD_NS:  # Nothing moves while time is held, even if the head is put elsewhere.
        earlier = pose
    valid = xr.SPACE_VELOCITY_LINEAR_VALID_BIT | xr.SPACE_VELOCITY_ANGULAR_VALID_BIT
    return xr.SpaceVelocityData(valid, *pose.velocity_since(earlier, now.elapsed_ns / 1e9))

"""The structures of poses, spaces and views."""

from stereolint.capture.openxr.abi.structures import Struct, Typed, f32, i64, pointer, structure, u32, u64


@structure()
class Vector2f(Struct):
    x: f32
    y: f32


@structure()
class Vector3f(Struct):
    x: f32
    y: f32
    z: f32


@structure()
class Quaternionf(Struct):
    x: f32
    y: f32
    z: f32
    w: f32


@structure()
class Posef(Struct):
    orientation: Quaternionf
    position: Vector3f


@structure()
class Extent2Df(Struct):
    width: f32
    height: f32


@structure()
class Fovf(Struct):
    angleLeft: f32
    angleRight: f32
    angleUp: f32
    angleDown: f32


@structure(XR_TYPE_REFERENCE_SPACE_CREATE_INFO=37)
class ReferenceSpaceCreateInfo(Typed):
    referenceSpaceType: u32
    poseInReferenceSpace: Posef


@structure(XR_TYPE_ACTION_SPACE_CREATE_INFO=38)
class ActionSpaceCreateInfo(Typed):
    action: u64
    subactionPath: u64
    poseInActionSpace: Posef


@structure(XR_TYPE_SPACE_LOCATION=42)
class SpaceLocation(Typed):
    locationFlags: u64
    pose: Posef


@structure(XR_TYPE_SPACE_VELOCITY=43)
class SpaceVelocity(Typed):
    velocityFlags: u64
    linearVelocity: Vector3f
    angularVelocity: Vector3f


@structure(XR_TYPE_SPACES_LOCATE_INFO=1000471000)
class SpacesLocateInfo(Typed):
    baseSpace: u64
    time: i64
    spaceCount: u32
    spaces: pointer


@structure()
class SpaceLocationData(Struct):
    locationFlags: u64
    pose: Posef


@structure(XR_TYPE_SPACE_LOCATIONS=1000471001)
class SpaceLocations(Typed):
    locationCount: u32
    locations: pointer


@structure()
class SpaceVelocityData(Struct):
    velocityFlags: u64
    linearVelocity: Vector3f
    angularVelocity: Vector3f


@structure(XR_TYPE_SPACE_VELOCITIES=1000471002)
class SpaceVelocities(Typed):
    velocityCount: u32
    velocities: pointer


@structure(XR_TYPE_VIEW_LOCATE_INFO=6)
class ViewLocateInfo(Typed):
    viewConfigurationType: u32
    displayTime: i64
    space: u64


@structure(XR_TYPE_VIEW_STATE=11)
class ViewState(Typed):
    viewStateFlags: u64


@structure(XR_TYPE_VIEW=7)
class View(Typed):
    pose: Posef
    fov: Fovf

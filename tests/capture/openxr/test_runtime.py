"""The rules of the OpenXR specification, for instances, sessions, frames, swapchains and spaces."""

import ctypes
import math
import threading
from ctypes import c_uint32, c_uint64
from dataclasses import replace

import numpy as np
import pytest
from cards import STEP
from xr_client import CAMERAS, ORIGIN, array

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.lockstep import HELD_NS
from stereolint.geometry.cameras import Pose

VIEW, LOCAL, STAGE, LOCAL_FLOOR = 1, 2, 3, xr.REFERENCE_SPACE_TYPE_LOCAL_FLOOR
IDLE, READY, SYNCHRONIZED, VISIBLE, FOCUSED, STOPPING, EXITING = 1, 2, 3, 4, 5, 6, 8


def xyz(vector):
    return vector.x, vector.y, vector.z


def test_an_instance_is_refused_for_the_right_reason(client):
    def create(*extensions, **options):
        return client.xrCreateInstance(client.instance_info(*extensions, **options), c_uint64())

    assert create("XR_FB_passthrough") == "ERROR_EXTENSION_NOT_PRESENT"
    assert "does not offer XR_FB_passthrough" in client.runtime.complaints[0]
    assert create(version=(1, 2)) == create(version=(0, 90)) == "ERROR_API_VERSION_UNSUPPORTED"
    assert client.xrCreateInstance(xr.InstanceCreateInfo(), c_uint64()) == "ERROR_NAME_INVALID"
    assert client.xrCreateInstance(0, c_uint64()) == "ERROR_VALIDATION_FAILURE"
    assert client.xrCreateInstance(client.instance_info(), 0) == "ERROR_VALIDATION_FAILURE"
    assert client.xrGetSystem() == "ERROR_HANDLE_INVALID"


def test_functions_and_spaces_follow_the_version_and_the_extensions(client):
    client.start(version=(1, 0))
    assert (
        client.xrLocateSpaces() == client.xrGetDisplayRefreshRateFB() == client.xrNone() == "ERROR_FUNCTION_UNSUPPORTED"
    )
    info = xr.ReferenceSpaceCreateInfo(referenceSpaceType=LOCAL_FLOOR, poseInReferenceSpace=ORIGIN)
    assert client.xrCreateReferenceSpace(client.session, info, c_uint64()) == "ERROR_REFERENCE_SPACE_UNSUPPORTED"


def test_a_float_argument_arrives(client):
    client.start("XR_FB_display_refresh_rate")
    assert client.xrRequestDisplayRefreshRateFB(client.session, 72.0) == "SUCCESS"
    assert client.xrRequestDisplayRefreshRateFB(client.session, 90.0) == "ERROR_DISPLAY_REFRESH_RATE_UNSUPPORTED_FB"


def test_the_clock_converts_both_ways(client):
    client.start("XR_KHR_convert_timespec_time").focus()
    timespec = client.get("xrConvertTimeToTimespecTimeKHR", client.instance, client.time, (ctypes.c_int64 * 2)())
    assert client.make("xrConvertTimespecTimeToTimeKHR", client.instance, timespec) == client.time


def test_lists_follow_the_two_call_idiom(client):
    session, count, room = client.start().session, c_uint32(), (c_uint32 * 5)(*[99] * 5)
    assert (client.xrEnumerateReferenceSpaces(session, 0, count, 0), count.value) == ("SUCCESS", 4)
    assert client.xrEnumerateReferenceSpaces(session, 3, count, room) == "ERROR_SIZE_INSUFFICIENT"
    assert client.xrEnumerateReferenceSpaces(session, 5, count, 0) == "ERROR_VALIDATION_FAILURE"
    assert list(client.get("xrEnumerateReferenceSpaces", session, 5, count, room)) == [
        VIEW,
        LOCAL,
        STAGE,
        LOCAL_FLOOR,
        99,
    ]


def test_an_answer_keeps_its_chain_and_needs_its_type(client):
    client.start()
    assert client.get("xrGetSystemProperties", client.instance, 1, xr.SystemProperties(next=77)).next == 77
    assert client.xrGetSystemProperties(client.instance, 1, xr.InstanceProperties()) == "ERROR_VALIDATION_FAILURE"
    assert client.xrGetSystemProperties(client.instance, 2, xr.SystemProperties()) == "ERROR_SYSTEM_INVALID"


@pytest.mark.parametrize(
    ("function", "value", "name"),
    [
        ("xrResultToString", -12, b"XR_ERROR_HANDLE_INVALID"),
        ("xrResultToString", -999, b"XR_UNKNOWN_FAILURE_-999"),
        ("xrStructureTypeToString", 12, b"XR_TYPE_FRAME_END_INFO"),
        ("xrStructureTypeToString", 14, b"XR_UNKNOWN_STRUCTURE_TYPE_14"),
    ],
)
def test_names(client, function, value, name):
    assert client.get(function, client.start().instance, value, ctypes.create_string_buffer(64)).value == name


def test_a_session_goes_through_every_state_in_order(client):
    session = client.start().session
    assert client.states() == [IDLE, READY]
    assert (
        client.xrWaitFrame(session, 0, xr.FrameState()) == client.xrEndSession(session) == "ERROR_SESSION_NOT_RUNNING"
    )
    assert (
        client.xrCreateSession(client.instance, xr.SessionCreateInfo(systemId=1), c_uint64()) == "ERROR_LIMIT_REACHED"
    )
    assert client.focus().states() == [SYNCHRONIZED, VISIBLE, FOCUSED]
    assert (client.begin(), client.xrEndSession(session)) == ("ERROR_SESSION_RUNNING", "ERROR_SESSION_NOT_STOPPING")
    assert (client.xrRequestExitSession(session), client.states()) == ("SUCCESS", [VISIBLE, SYNCHRONIZED, STOPPING])
    assert not client.get("xrWaitFrame", session, 0, xr.FrameState()).shouldRender
    assert (client.xrEndSession(session), client.states()) == ("SUCCESS", [IDLE, EXITING])
    assert client.begin() == "ERROR_SESSION_NOT_READY"


def test_destroying_frees_the_children_and_their_handles(client):
    swapchain, space, device = client.start().swapchain(), client.space(STAGE), client.runtime.session.device
    assert device.alive == 3
    assert client.xrDestroySpace(swapchain) == "ERROR_HANDLE_INVALID"
    assert client.xrDestroySession(client.session) == "SUCCESS"
    assert device.alive == 0
    assert client.xrDestroySwapchain(swapchain) == client.xrDestroySpace(space) == "ERROR_HANDLE_INVALID"
    assert client.states() == []
    assert client.xrDestroyInstance(client.instance) == "SUCCESS"
    assert not client.runtime.handles


def test_frames_keep_their_order_and_a_discarded_one_is_drawn_again(client):
    session = client.start().focus().session
    assert client.xrBeginFrame(session, 0) == client.end() == "ERROR_CALL_ORDER_INVALID"
    client.wait()
    client.get("xrBeginFrame", session, 0)
    spare = client.get("xrWaitFrame", session, 0, xr.FrameState())  # An engine that runs a frame ahead is not stuck.
    assert spare.predictedDisplayTime == client.time + HELD_NS
    assert (client.xrBeginFrame(session, 0), client.end()) == ("FRAME_DISCARDED", "SUCCESS")
    assert client.request.layers is None
    client.get("xrWaitFrame", session, 0, xr.FrameState())
    assert (client.xrBeginFrame(session, 0), client.end()) == ("SUCCESS", "SUCCESS")
    assert client.request.layers == [[], []]


def test_one_thread_may_wait_for_the_agent_while_another_draws(client):
    session = client.start().focus().session
    client.wait()
    ahead = threading.Thread(target=client.xrWaitFrame, args=(session, 0, state := xr.FrameState()), daemon=True)
    ahead.start()
    assert (client.xrBeginFrame(session, 0), client.end()) == ("SUCCESS", "SUCCESS")
    client.runtime.lockstep.end()
    ahead.join()
    assert state.predictedDisplayTime > client.time


def test_swapchain_images_take_turns(client):
    swapchain, index, wait = client.start().swapchain(), c_uint32(), xr.SwapchainImageWaitInfo()
    assert client.xrWaitSwapchainImage(swapchain, wait) == "ERROR_CALL_ORDER_INVALID"
    assert [client.get("xrAcquireSwapchainImage", swapchain, 0, index).value for _ in range(3)] == [0, 1, 2]
    assert client.xrAcquireSwapchainImage(swapchain, 0, index) == "ERROR_CALL_ORDER_INVALID"
    assert client.xrReleaseSwapchainImage(swapchain, 0) == "ERROR_CALL_ORDER_INVALID"
    client.draw(static := client.swapchain(createFlags=xr.SWAPCHAIN_CREATE_STATIC_IMAGE_BIT))
    assert client.xrAcquireSwapchainImage(static, 0, index) == "ERROR_CALL_ORDER_INVALID"


@pytest.mark.parametrize(
    ("changes", "result"),
    [
        ({"format": 9}, "ERROR_SWAPCHAIN_FORMAT_UNSUPPORTED"),
        ({"width": 0}, "ERROR_VALIDATION_FAILURE"),
        ({"mipCount": 5}, "ERROR_VALIDATION_FAILURE"),
        ({"sampleCount": 8}, "ERROR_FEATURE_UNSUPPORTED"),
        ({"faceCount": 6}, "ERROR_FEATURE_UNSUPPORTED"),
    ],
)
def test_a_swapchain_is_refused(client, changes, result):
    assert client.start().xrCreateSwapchain(client.session, client.swapchain_info(**changes), c_uint64()) == result


def test_a_frame_is_refused_until_its_layers_are_sound(client):
    swapchain, stage = client.start().focus().swapchain(), client.space(STAGE)

    def quad(rect=((0, 0), (8, 8)), layer=0, **changes):
        fields = {
            "space": stage,
            "subImage": (swapchain, rect, layer),
            "pose": ((0, 0, 0, 1), (0, 1, -2)),
            "size": (1, 1),
        }
        return xr.CompositionLayerQuad(**fields | changes)

    client.wait(read_eyes=(0, 1))
    client.get("xrBeginFrame", client.session, 0)
    assert client.end(quad()) == "ERROR_LAYER_INVALID"
    client.draw(swapchain)
    client.draw(swapchain)
    assert client.end(quad(((1, 0), (8, 8)))) == client.end(quad(((0, -1), (8, 8)))) == "ERROR_SWAPCHAIN_RECT_INVALID"
    assert (
        client.end(quad(layer=1))
        == client.end(quad(size=(1, math.nan)))
        == client.end(quad(eyeVisibility=3))
        == "ERROR_VALIDATION_FAILURE"
    )
    assert client.end(quad(pose=xr.Posef())) == "ERROR_POSE_INVALID"
    assert client.end(quad(space=5)) == "ERROR_HANDLE_INVALID"
    assert client.end(*[quad()] * 17) == "ERROR_LAYER_LIMIT_EXCEEDED"
    assert client.end(xr.View()) == "ERROR_LAYER_INVALID"
    assert client.end(displayTime=0) == "ERROR_TIME_INVALID"
    assert client.end(environmentBlendMode=3) == "ERROR_ENVIRONMENT_BLEND_MODE_UNSUPPORTED"
    assert client.end(quad(eyeVisibility=xr.EYE_VISIBILITY_RIGHT)) == "SUCCESS"
    (), (layer,) = client.request.layers
    assert np.all(layer.rgba == 2)  # The image that was released last.


def test_views_are_the_cameras_on_the_head(client):
    client.start().focus().frame(STEP)
    info = xr.ViewLocateInfo(viewConfigurationType=2, displayTime=client.time, space=client.space(LOCAL))
    views = client.get(
        "xrLocateViews", client.session, info, xr.ViewState(), 2, c_uint32(), array(xr.View(), xr.View())
    )
    for view, camera in zip(views, CAMERAS, strict=True):
        assert xyz(view.pose.position) == pytest.approx(
            STEP.head.to_room((camera.offset_m, 0, 0)) - (0, 1.6, 0), abs=1e-6
        )
        assert (math.tan(view.fov.angleLeft), math.tan(view.fov.angleUp)) == pytest.approx((camera.left, camera.top))


def test_spaces_are_located_at_the_time_asked_with_their_velocities(client):
    stage, ahead = client.start().focus().space(STAGE), client.space(VIEW, xr.Posef((0, 0, 0, 1), (0, 0, -1)))
    client.frame(replace(STEP, head=Pose((0, 1.5, 0))))
    earlier = client.time
    client.frame(replace(STEP, head=Pose((2, 1.5, 0), 90)), 500_000_000)

    def locate(time):
        location = xr.SpaceLocation(next=client.address(velocity := xr.SpaceVelocity()))
        return xyz(client.get("xrLocateSpace", ahead, stage, time, location).pose.position), velocity

    assert locate(earlier)[0] == pytest.approx((0, 1.5, -1))
    place, velocity = locate(client.time)
    assert place == pytest.approx((1, 1.5, 0), abs=1e-6)
    assert xyz(velocity.linearVelocity) == pytest.approx((2, 0, 2))
    assert xyz(velocity.angularVelocity) == pytest.approx((0, math.pi, 0))
    assert client.xrLocateSpace(ahead, stage, 0, xr.SpaceLocation()) == "ERROR_TIME_INVALID"

    places, speeds = (xr.SpaceLocationData * 2)(), (xr.SpaceVelocityData * 2)()
    chained = xr.SpaceVelocities(velocityCount=2, velocities=client.address(speeds))
    answer = xr.SpaceLocations(next=client.address(chained), locationCount=2, locations=client.address(places))
    info = xr.SpacesLocateInfo(
        baseSpace=stage, time=client.time, spaceCount=2, spaces=client.address(array(stage, ahead))
    )
    client.get("xrLocateSpaces", client.session, info, answer)
    assert [xyz(each.pose.position) for each in places] == [(0, 0, 0), place]
    assert [xyz(each.linearVelocity) for each in speeds] == [(0, 0, 0), xyz(velocity.linearVelocity)]

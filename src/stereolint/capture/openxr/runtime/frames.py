"""The frame loop. xrWaitFrame waits for the agent, where a headset would wait for its display."""

from dataclasses import replace

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.lockstep import FRAME_NS, HELD_NS
from stereolint.capture.openxr.runtime.calls import Answer, entry_point
from stereolint.capture.openxr.runtime.layers import Submission
from stereolint.capture.openxr.runtime.objects import Frame, Runtime, Session, XrError, require


@entry_point()
def xrWaitFrame(runtime: Runtime, session: Session, info: xr.FrameWaitInfo | None, state: Answer) -> None:
    runtime.lock.wait_for(lambda: session.waited is None)  # The frame before must begin first.
    session.require_running()
    request = None
    if session.state == xr.SESSION_STATE_FOCUSED:
        with runtime.unlocked():
            request = runtime.lockstep.take()
    frame = Frame(request.moment if request else replace(runtime.timeline.now, elapsed_ns=HELD_NS), request)
    if not session.is_running:  # Another thread ended it meanwhile.
        session.drop(frame)
    session.require_running()
    runtime.timeline.advance(frame.moment)
    session.waited = frame
    should_render = session.state != xr.SESSION_STATE_STOPPING
    state.fill(
        xr.FrameState(
            predictedDisplayTime=runtime.timeline.now_ns, predictedDisplayPeriod=FRAME_NS, shouldRender=should_render
        )
    )


@entry_point()
def xrBeginFrame(runtime: Runtime, session: Session, info: xr.FrameBeginInfo | None) -> xr.Result:
    session.require_running()
    require(session.waited, xr.Result.ERROR_CALL_ORDER_INVALID, "xrWaitFrame was not called first")
    discarded, session.begun, session.waited = session.begun, session.waited, None
    session.drop(discarded)
    runtime.lock.notify_all()
    return xr.Result.FRAME_DISCARDED if discarded else xr.Result.SUCCESS


@entry_point()
def xrEndFrame(runtime: Runtime, app: AppThread, session: Session, info: xr.FrameEndInfo) -> None:
    session.require_running()
    if (frame := session.begun) is None:
        raise XrError(xr.Result.ERROR_CALL_ORDER_INVALID, "xrBeginFrame was not called first")
    require(info.displayTime > 0, xr.Result.ERROR_TIME_INVALID, "the frame has no display time")
    is_opaque = info.environmentBlendMode == xr.ENVIRONMENT_BLEND_MODE_OPAQUE
    require(is_opaque, xr.Result.ERROR_ENVIRONMENT_BLEND_MODE_UNSUPPORTED, "the headset has no passthrough")
    layers = Submission(runtime, app, frame).layers(info)
    session.begun = None
    if session.state == xr.SESSION_STATE_READY:
        session.enter(xr.SESSION_STATE_SYNCHRONIZED, xr.SESSION_STATE_VISIBLE, xr.SESSION_STATE_FOCUSED)
    if frame.request:
        frame.request.has_layers = info.layerCount > 0
        if frame.request.has_layers and session.state == xr.SESSION_STATE_FOCUSED:
            runtime.progress = "stopped drawing"
        runtime.lockstep.finish(frame.request, layers)

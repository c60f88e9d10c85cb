"""A session's life. It is ready at once, gains focus with its first frame, and keeps it until it is asked to stop."""

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.runtime.calls import Output, entry_point
from stereolint.capture.openxr.runtime.graphics_apis import bind_device
from stereolint.capture.openxr.runtime.headset import require_stereo, require_system
from stereolint.capture.openxr.runtime.objects import Instance, Runtime, Session, require


@entry_point()
def xrCreateSession(
    runtime: Runtime, app: AppThread, instance: Instance, info: xr.SessionCreateInfo, made: Output
) -> None:
    require_system(info.systemId)
    require(runtime.session is None, xr.Result.ERROR_LIMIT_REACHED, "there is a session already")
    session = Session(instance, bind_device(app, instance, info))
    session.enter(xr.SESSION_STATE_IDLE, xr.SESSION_STATE_READY)
    runtime.progress = "started a session but never drew a frame"
    made.set_handle(session)


@entry_point()
def xrDestroySession(app: AppThread, session: Session) -> None:
    session.destroy(app)


@entry_point()
def xrBeginSession(session: Session, info: xr.SessionBeginInfo) -> None:
    require(not session.is_running, xr.Result.ERROR_SESSION_RUNNING)
    require(session.state == xr.SESSION_STATE_READY, xr.Result.ERROR_SESSION_NOT_READY)
    require_stereo(info.primaryViewConfigurationType)
    session.is_running = True


@entry_point()
def xrRequestExitSession(session: Session) -> None:
    session.require_running()
    session.stop()
    session.runtime.progress = "left VR (if the agent pressed its exit button, use --no-buttons)"


@entry_point()
def xrEndSession(session: Session) -> None:
    session.require_running()
    require(session.state == xr.SESSION_STATE_STOPPING, xr.Result.ERROR_SESSION_NOT_STOPPING)
    session.stop_running()
    session.enter(xr.SESSION_STATE_IDLE, xr.SESSION_STATE_EXITING)

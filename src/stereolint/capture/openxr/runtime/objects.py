"""The runtime's state, and the objects that most of its functions share."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import Typed
from stereolint.capture.openxr.bridge.thread import AppThread
from stereolint.capture.openxr.graphics.device import Device
from stereolint.capture.openxr.lockstep import Lockstep, Moment, Request

H = TypeVar("H", bound="Handle")

SYSTEM_ID = 1
START_TIME_NS = 10**15
"""Late enough that any reading of the system's clock, however long the app then took, is a valid display time."""
REMEMBERED_FRAMES = 16
"""An engine asks about frames that it is still drawing. None has this many under way."""
MOST_COMPLAINTS = 20


class XrError(Exception):
    """A call fails with this result. If there is a reason, the user is told it."""

    def __init__(self, result: xr.Result, reason: str = "") -> None:
        super().__init__(reason)
        self.result, self.reason = result, reason


def require(condition: object, result: xr.Result = xr.Result.ERROR_VALIDATION_FAILURE, reason: str = "") -> None:
    if not condition:
        raise XrError(result, reason)


class Runtime:
    """One headset. `lock` is held through each call of the app's, and the agent's thread never takes it."""

    def __init__(self, eye_size: tuple[int, int], first: Moment) -> None:
        self.eye_size = eye_size
        self.lockstep = Lockstep()
        self.timeline = Timeline(first)
        self.lock = threading.Condition(threading.Lock())
        self.handles: dict[int, Handle] = {}
        self.connections: list[AppThread] = []
        self.session: Session | None = None
        self.progress = "never loaded the OpenXR runtime"
        """What to say of the app if it gets no further."""
        self.complaints: list[str] = []
        """Why calls were refused, each once."""
        self.failure: Exception | None = None
        """A fault of the runtime's own, for the agent's thread to raise."""
        self._values = itertools.count(0x1000)

    def register(self, handle: "Handle") -> int:
        """A value is never used again, so a destroyed handle is always known as such."""
        value = next(self._values)
        self.handles[value] = handle
        return value

    def find(self, kind: type[H], value: int) -> H:
        handle = self.handles.get(value)
        if not isinstance(handle, kind):
            raise XrError(xr.Result.ERROR_HANDLE_INVALID)
        return handle

    def complain(self, message: str) -> None:
        if message not in self.complaints and len(self.complaints) < MOST_COMPLAINTS:
            self.complaints.append(message)

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()


class Timeline:
    """What the app was told of its latest frames. Display time moves only as frames are handed out."""

    def __init__(self, first: Moment) -> None:
        self._frames = deque([(START_TIME_NS, first)], maxlen=REMEMBERED_FRAMES)
        self.clock_ns = time.perf_counter_ns()
        """The system's clock when the latest frame was handed out."""

    @property
    def now_ns(self) -> int:
        return self._frames[-1][0]

    @property
    def now(self) -> Moment:
        return self._frames[-1][1]

    def advance(self, moment: Moment) -> None:
        self._frames.append((self.now_ns + moment.elapsed_ns, moment))
        self.clock_ns = time.perf_counter_ns()

    def around(self, time_ns: int) -> tuple[Moment, Moment]:
        """The frame that is on display at a time, and the one before it."""
        require(time_ns > 0, xr.Result.ERROR_TIME_INVALID)
        shown = [moment for start_ns, moment in self._frames if start_ns <= time_ns] or [self._frames[0][1]]
        return shown[-1], shown[max(0, len(shown) - 2)]

    def at(self, time_ns: int) -> Moment:
        return self.around(time_ns)[0]


class Handle:
    """An object that the app holds. Destroying it destroys its children."""

    def __init__(self, runtime: Runtime, parent: "Handle | None") -> None:
        self.runtime, self._parent = runtime, parent
        self.children: list[Handle] = []
        self.value = runtime.register(self)
        if parent:
            parent.children.append(self)

    def children_of(self, kind: type[H]) -> list[H]:
        return [child for child in self.children if isinstance(child, kind)]

    def destroy(self, app: AppThread | None) -> None:
        """Without a thread, the app has gone, and there is nothing of its own to free."""
        while self.children:
            self.children[-1].destroy(app)
        if self._parent:
            self._parent.children.remove(self)
        del self.runtime.handles[self.value]
        self.free(app)

    def free(self, app: AppThread | None) -> None:
        """Let go of what this object itself holds."""


class Instance(Handle):
    def __init__(self, runtime: Runtime, process_id: int, extensions: frozenset[str]) -> None:
        super().__init__(runtime, None)
        self.process_id = process_id
        self.extensions = extensions
        """Those that the app enabled and, as the registry has it, "XR_VERSION_1_1" if it asked for that."""
        self.events: deque[Typed] = deque()
        self.paths = [""]
        self.suggestions: dict[str, list[tuple[int, str]]] = {}
        """For each interaction profile, the actions' handles and the paths that they are to be bound to."""
        self.known_requirements: set[str] = set()
        """The graphics APIs whose requirements the app has asked for, as it must before it uses one."""
        self.vulkan_instance = self.vulkan_get_proc_address = 0

    def path(self, text: str) -> int:
        if text not in self.paths:
            self.paths.append(text)
        return self.paths.index(text)

    def text_of(self, path: int) -> str:
        require(0 < path < len(self.paths), xr.Result.ERROR_PATH_INVALID)
        return self.paths[path]


@dataclass
class Frame:
    """A frame that the app has been given and has not yet ended."""

    moment: Moment
    request: Request | None
    """None for a spare frame, which the agent did not ask for."""


class Session(Handle):
    def __init__(self, instance: Instance, device: Device) -> None:
        super().__init__(instance.runtime, instance)
        self.instance, self.device = instance, device
        self.state = xr.SESSION_STATE_IDLE
        self.is_running = False
        self.waited: Frame | None = None
        self.begun: Frame | None = None
        self.runtime.session = self

    def enter(self, *states: int) -> None:
        for state in states:
            self.state = state
            event = xr.EventDataSessionStateChanged(session=self.value, state=state, time=self.runtime.timeline.now_ns)
            self.instance.events.append(event)

    def require_running(self) -> None:
        require(self.is_running, xr.Result.ERROR_SESSION_NOT_RUNNING)

    def stop(self) -> None:
        """Lead a running session to STOPPING, through each state on the way."""
        if self.state == xr.SESSION_STATE_FOCUSED:
            self.enter(xr.SESSION_STATE_VISIBLE)
        if self.state != xr.SESSION_STATE_STOPPING:
            self.enter(xr.SESSION_STATE_SYNCHRONIZED, xr.SESSION_STATE_STOPPING)

    def drop(self, frame: Frame | None) -> None:
        if frame and frame.request:
            self.runtime.lockstep.give_back(frame.request)

    def stop_running(self) -> None:
        self.drop(self.waited)
        self.drop(self.begun)
        self.is_running, self.waited, self.begun = False, None, None
        self.runtime.lock.notify_all()

    def free(self, app: AppThread | None) -> None:
        self.stop_running()
        self.instance.events.clear()  # Each was about this session.
        self.runtime.session = None
        if app:
            self.device.close(app)

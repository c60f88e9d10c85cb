"""Answering the calls that arrive on a connection."""

from functools import cache

from stereolint.capture.openxr.abi import xr
from stereolint.capture.openxr.abi.structures import f32
from stereolint.capture.openxr.bridge.thread import ENTRIES, FLOAT_ENTRY, NEGOTIATION_ENTRY, AppThread
from stereolint.capture.openxr.graphics.device import GraphicsError
from stereolint.capture.openxr.runtime.calls import ENTRY_POINTS
from stereolint.capture.openxr.runtime.objects import Instance, Runtime, XrError


@cache
def entry_numbers() -> dict[str, int]:
    """Which of the library's entry points stands for each function."""
    numbers = {"xrNegotiateLoaderRuntimeInterface": NEGOTIATION_ENTRY}
    numbers |= {name: FLOAT_ENTRY for name, entry in ENTRY_POINTS.items() if f32 in entry.annotations}
    plain = [name for name in ENTRY_POINTS if name not in numbers]
    return numbers | dict(zip(plain, range(ENTRIES), strict=False))


def serve(runtime: Runtime, app: AppThread) -> None:
    """Runs until the connection ends."""
    names = {number: name for name, number in entry_numbers().items()}
    app.ask_ahead({number: ENTRY_POINTS[name].pointed_sizes for number, name in names.items()})
    runtime.connections.append(app)
    try:
        while True:
            number, words = app.next_call()
            with runtime.lock:
                result = _answer(runtime, app, names[number], words)
            app.finish(result)
    finally:
        with runtime.lock:
            _forget(runtime, app)


def _answer(runtime: Runtime, app: AppThread, name: str, words: list[int]) -> xr.Result:
    try:
        return ENTRY_POINTS[name](runtime, app, words)
    except XrError as error:
        if error.reason:
            runtime.complain(f"{name} failed with XR_{error.result.name}: {error.reason}")
        return error.result
    except ConnectionError:
        raise
    except GraphicsError as error:
        runtime.complain(f"{name} failed: {error}")
    except Exception as error:
        runtime.failure = runtime.failure or error
    return xr.Result.ERROR_RUNTIME_FAILURE


def _forget(runtime: Runtime, app: AppThread) -> None:
    """Once a process's last connection has ended, so has all that it made."""
    runtime.connections.remove(app)
    if all(other.process_id != app.process_id for other in runtime.connections):
        for handle in list(runtime.handles.values()):
            if isinstance(handle, Instance) and handle.process_id == app.process_id:
                handle.destroy(None)

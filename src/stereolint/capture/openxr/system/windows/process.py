"""Starting the app without elevation, in a job that ends with us."""

import ctypes
import msvcrt
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_void_p, wintypes
from pathlib import Path
from typing import BinaryIO

from stereolint.capture.openxr.system.windows import security
from stereolint.capture.openxr.system.windows.api import advapi32, attempt, call, close, kernel32
from stereolint.core.errors import UsageError

assert sys.platform == "win32"

CREATE_SUSPENDED, CREATE_UNICODE_ENVIRONMENT = 0x4, 0x400
JOB_ACCOUNTING, JOB_EXTENDED_LIMITS = 1, 9
JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
STILL_ACTIVE = 259
FIRST_EXCEPTION_STATUS = 0xC0000000
TERMINATION_WAIT_MS = 5000
ELEVATED = (
    "stereolint is running as an administrator and could not start the app without elevation. An elevated app ignores "
    "XR_RUNTIME_JSON and would start on the real headset, so it was not run. Use a terminal that is not elevated"
)


class _StartupInfo(ctypes.Structure):
    _fields_ = (
        ("cb", wintypes.DWORD),
        ("names", c_void_p * 3),
        ("window", wintypes.DWORD * 7),
        ("dwFlags", wintypes.DWORD),
        ("reserved", c_void_p * 2),
        ("standard_handles", c_void_p * 3),
    )


class _ProcessInformation(ctypes.Structure):
    _fields_ = (("hProcess", c_void_p), ("hThread", c_void_p), ("ids", wintypes.DWORD * 2))


class _JobLimits(ctypes.Structure):
    _fields_ = (("times", ctypes.c_int64 * 2), ("LimitFlags", wintypes.DWORD), ("rest", c_void_p * 15))


class _JobAccounting(ctypes.Structure):
    _fields_ = (("totals", wintypes.DWORD * 10), ("ActiveProcesses", wintypes.DWORD), ("ended", wintypes.DWORD))


class ProcessTree:
    """A command and all that it starts. Windows ends them when the job's handle closes, even if we crash."""

    def __init__(self, command: Sequence[str], manifest: Path, log: BinaryIO) -> None:
        with ExitStack() as stack:
            self._job = call(kernel32.CreateJobObjectW, None, None)
            stack.callback(close, self._job)
            limits = _JobLimits(LimitFlags=JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
            call(kernel32.SetInformationJobObject, self._job, JOB_EXTENDED_LIMITS, byref(limits), ctypes.sizeof(limits))
            open_input = os.pipe()  # Some apps quit when their input ends.
            for end in open_input:
                stack.callback(os.close, end)
            started = _start_suspended(command, manifest, open_input[0], log.fileno())
            self._root = started.hProcess
            stack.callback(close, started.hThread)
            stack.callback(close, self._root)
            stack.callback(attempt, kernel32.WaitForSingleObject, self._root, TERMINATION_WAIT_MS)
            stack.callback(attempt, kernel32.TerminateJobObject, self._job, 1)
            stack.callback(attempt, kernel32.TerminateProcess, self._root, 1)
            if security.is_elevated(self._root):
                raise UsageError(ELEVATED)
            call(kernel32.AssignProcessToJobObject, self._job, self._root)
            call(kernel32.ResumeThread, started.hThread)
            self._cleanup = stack.pop_all()

    def ending(self) -> str | None:
        """How the app ended, or None while it runs. A launcher may exit with status 0 and leave the app running."""
        status, job = wintypes.DWORD(), _JobAccounting()
        call(kernel32.GetExitCodeProcess, self._root, byref(status))
        call(kernel32.QueryInformationJobObject, self._job, JOB_ACCOUNTING, byref(job), ctypes.sizeof(job), None)
        if status.value == STILL_ACTIVE or (status.value == 0 and job.ActiveProcesses):
            return None
        if status.value >= FIRST_EXCEPTION_STATUS:
            return f"crashed (exception {status.value:#010x})"
        return f"exited with status {status.value}"

    def end(self) -> None:
        self._cleanup.close()


def _start_suspended(command: Sequence[str], manifest: Path, input_file: int, log_file: int) -> _ProcessInformation:
    handles = [msvcrt.get_osfhandle(file) for file in (input_file, log_file, log_file)]
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    startup = _StartupInfo(
        cb=ctypes.sizeof(_StartupInfo), dwFlags=subprocess.STARTF_USESTDHANDLES, standard_handles=tuple(handles)
    )
    variables = os.environ | {"XR_RUNTIME_JSON": str(manifest)}
    environment = ctypes.create_unicode_buffer("".join(f"{name}={variables[name]}\0" for name in sorted(variables)))
    program = os.path.normpath(shutil.which(command[0]) or command[0])
    line = ctypes.create_unicode_buffer(subprocess.list2cmdline([program, *command[1:]]))
    flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | subprocess.CREATE_NEW_PROCESS_GROUP
    started = _ProcessInformation()
    arguments = (None, line, None, None, True, flags, environment, None, byref(startup), byref(started))
    if not security.is_elevated():
        call(kernel32.CreateProcessW, *arguments)
        return started
    try:
        token = security.unelevated_token()
    except OSError as error:
        raise UsageError(f"{ELEVATED} ({error.strerror})") from error
    try:
        call(advapi32.CreateProcessAsUserW, token, *arguments)
    finally:
        close(token)
    return started

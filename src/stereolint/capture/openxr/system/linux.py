"""Linux: a Unix socket in a private folder, and a tree of processes that is found through /proc."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

assert sys.platform != "win32"

TERMINATION_WAIT_S = 2.0
"""How long a process has to end by itself after each signal."""
POLL_S = 0.02
LONGEST_SOCKET_PATH = 107


def make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


class Listener:
    """A socket that only this user can reach."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="stereolint-")
        self._handle = os.open(self._folder.name, os.O_RDONLY)
        self.address = os.fsencode(Path(self._folder.name, "socket"))
        if len(self.address) > LONGEST_SOCKET_PATH:  # CI servers often have a long TMPDIR.
            self.address = os.fsencode(f"/proc/{os.getpid()}/fd/{self._handle}/socket")
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(self.address)
        self._socket.listen()

    def accept(self) -> socket.socket | None:
        """The next connection, or None after `stop`."""
        try:
            return self._socket.accept()[0]
        except OSError:
            return None

    def stop(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
        os.close(self._handle)
        self._folder.cleanup()


class ProcessTree:
    """A command and all that it starts."""

    def __init__(self, command: Sequence[str], manifest: Path, log: BinaryIO) -> None:
        self._mark = b"XR_RUNTIME_JSON=" + os.fsencode(manifest)
        self._root = subprocess.Popen(
            command,
            env=os.environ | {"XR_RUNTIME_JSON": str(manifest)},
            stdin=subprocess.PIPE,  # Some apps quit when their input ends.
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def ending(self) -> str | None:
        """How the app ended, or None while it runs. A launcher may exit with status 0 and leave the app running."""
        status = self._root.poll()
        if status is None or (status == 0 and self._members()):
            return None
        return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

    def end(self) -> None:
        try:
            self._signal_all(signal.SIGTERM)
        finally:  # A second Ctrl-C only cuts the wait short.
            self._signal_all(signal.SIGKILL)
            with self._root:
                pass

    def _signal_all(self, number: signal.Signals) -> None:
        signalled, deadline_s = set[int](), time.monotonic() + TERMINATION_WAIT_S
        while (members := self._members()) and time.monotonic() < deadline_s:
            for process_id in members - signalled:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(process_id, number)
            signalled |= members
            time.sleep(POLL_S)

    def _members(self) -> set[int]:
        """A process that has left the command's session is still known by the environment that it inherited."""
        members = set()
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, _, _, session = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:4]
                in_session = int(session) == self._root.pid
                if state != b"Z" and (in_session or self._mark in (folder / "environ").read_bytes().split(b"\0")):
                    members.add(int(folder.name))
        return members

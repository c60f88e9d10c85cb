"""Which native app to drive, and starting it."""

import itertools
import os
import platform
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, ClassVar, Self

from stereolint.capture.driving import DrivenApp, Setup
from stereolint.core.errors import InputError, UsageError
from stereolint.core.files import writing

MANIFEST_NAME = "runtime.json"
PLATFORMS = {("win32", "AMD64"), ("linux", "x86_64")}
_WRAPPERS = {"xvfb-run", "vglrun", "prime-run", "env", "nice", "nohup", "setsid", "timeout", "sh", "bash", "cmd"}
"""Programs that only start another, and so do not name the app."""


def editor_manifest() -> Path:
    """The manifest for an app that the user starts. It is always in one place, so that an editor is set up once."""
    return Path.home() / ".stereolint" / "openxr" / MANIFEST_NAME


@dataclass(frozen=True)
class OpenXR:
    """A native OpenXR app."""

    kind: ClassVar[str] = "openxr"

    command: Sequence[str | Path] = ()
    """The program and its arguments. With none, we wait for the user to start an app on `editor_manifest`."""
    log: str | Path | None = None
    """Where the app's output is kept. Without it, that lasts only as long as the run."""
    settle_frames: int = 1
    """How many frames the app draws of each step before the one that is read."""

    def __post_init__(self) -> None:
        if isinstance(self.command, str | Path):
            object.__setattr__(self, "command", (self.command,))
        if self.settle_frames < 1:
            raise UsageError("an app needs at least one frame to settle")

    @property
    def name(self) -> str:
        """The project that an engine is given, or else the program."""
        words = self._words
        for option, value in itertools.pairwise(words):
            if option == "--path" or value.endswith(".uproject"):
                return Path(value).resolve().stem
        programs = [PurePath(word).stem for word in words if shutil.which(word)]
        names = [name for name in programs if name not in _WRAPPERS] or [PurePath(word).stem for word in words]
        return names[0] if names else "editor"

    def arguments(self) -> list[str]:
        return ["--", *self._words] if self.command else ["--wait"]

    def notes(self) -> dict[str, Any]:
        return {"settle_frames": self.settle_frames}

    def replaying(self, notes: dict[str, Any]) -> Self:
        return replace(self, settle_frames=int(notes.get("settle_frames", self.settle_frames)))

    @contextmanager
    def start(self, setup: Setup) -> Iterator[DrivenApp]:
        if (sys.platform, platform.machine()) not in PLATFORMS:
            raise UsageError(
                "native apps can be captured only on Windows and Linux, with 64-bit Intel or AMD processors"
            )
        from stereolint.capture.openxr import runtime, system
        from stereolint.capture.openxr.app import NativeApp
        from stereolint.capture.openxr.bridge.server import serving
        from stereolint.capture.openxr.log import AppLog

        app = NativeApp(setup, self.settle_frames)
        with ExitStack() as stack:
            if self.command:
                folder = Path(tempfile.gettempdir(), f"stereolint-{secrets.token_hex(8)}")
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
            else:
                folder = editor_manifest().parent
            manifest = folder / MANIFEST_NAME
            with writing(folder):
                system.make_private_folder(folder)
                stack.enter_context(serving(manifest, partial(runtime.serve, app.runtime)))
            if self.command:
                app.log = stack.enter_context(closing(AppLog(Path(self.log or folder / "app.log"))))
                try:
                    app.processes = system.ProcessTree(self._words, manifest, app.log.file)
                except OSError as error:
                    raise InputError(f"cannot start {self.command[0]}: {error.strerror}") from error
                stack.callback(app.processes.end)
            stack.callback(app.leave_vr)
            app.enter_vr()
            yield app

    @property
    def _words(self) -> list[str]:
        return [os.fspath(word) for word in self.command]

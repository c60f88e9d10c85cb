"""A WebXR app, as a source for the agent."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self
from urllib.parse import urlsplit

from stereolint.capture.driving import DrivenApp, Setup
from stereolint.capture.webxr.options import Options
from stereolint.capture.webxr.server import is_address, page_on_disk
from stereolint.core.errors import needs_extra


@dataclass(frozen=True)
class WebXR(Options):
    """A web page that enters VR. Its fields are those of `Options`."""

    kind: ClassVar[str] = "webxr"

    @property
    def name(self) -> str:
        target = os.fspath(self.target)
        if is_address(target):
            address = urlsplit(target)
            return f"{address.hostname}{address.path}".removesuffix("index.html").rstrip("/")
        page = page_on_disk(target)[0].resolve()
        return page.parent.name if page.name == "index.html" else page.name

    def arguments(self) -> list[str]:
        target = os.fspath(self.target)
        if not is_address(target):
            return [target]
        address = urlsplit(target)
        return [address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()]  # Without its password.

    def notes(self) -> dict[str, Any]:
        return {"enter": self.enter, "epoch_ms": self.epoch_ms, "hands": self.hands}

    def replaying(self, notes: dict[str, Any]) -> Self:
        return replace(
            self,
            enter=self.enter or tuple(map(str, notes["enter"])),
            epoch_ms=int(notes.get("epoch_ms", self.epoch_ms)),
            hands=self.hands or bool(notes.get("hands")),
        )

    def start(self, setup: Setup) -> AbstractContextManager[DrivenApp]:
        with needs_extra("capture"):
            from stereolint.capture.webxr.app import in_vr

        return in_vr(self, setup)

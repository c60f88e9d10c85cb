"""What the app prints."""

import os
import re
from pathlib import Path

from stereolint.capture.driving import Trouble
from stereolint.core.errors import UsageError
from stereolint.core.files import writing

HEADING = b"The app's output, kept by stereolint:\n"
QUOTED_LINES = 6
LONGEST_LINE = 200
TAIL_BYTES = 4096
MOST_ERRORS = 10

_ERROR = re.compile(r"(?<![\w-])(error|fatal)\s*[:\]!]|\wException:", re.IGNORECASE)
"""How Godot, Unreal, Unity and the OpenXR loader begin an error. A line that merely holds the word does not match."""
_FAILED_LOAD = re.compile(r"Failed loading resource: res://|Failed to load script \"res://")
"""Godot's words for a part of the project that is missing from what it shows."""
_COLOURS_AND_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")


class AppLog:
    """The file that takes the app's output, read as it grows. It replaces an earlier such log, but no other file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as earlier:
                earlier.seek(0)
                if earlier.read(len(HEADING)) not in (b"", HEADING):
                    raise UsageError(
                        f"{path} was not written by `capture`, so it is not replaced; choose another folder"
                    )
            self.file = path.open("wb", buffering=0)
            """For the app to write to."""
            self.file.write(HEADING)
        self._reader = path.open("rb")
        self._read_bytes = len(HEADING)
        self._errors: dict[str, Trouble] = {}

    def errors(self) -> list[Trouble]:
        """Lines that differ only in their numbers count as one."""
        self._reader.seek(self._read_bytes)
        for raw in self._reader:
            if not raw.endswith(b"\n"):
                break
            self._read_bytes += len(raw)
            self._note(_readable(raw))
        return list(self._errors.values())

    def quotation(self) -> str:
        """The last lines, on one line. The first error leads if it is not among them, since it is often the cause."""
        self._reader.seek(max(len(HEADING), self._reader.seek(0, os.SEEK_END) - TAIL_BYTES))
        lines = list(filter(None, map(_readable, self._reader)))[-QUOTED_LINES:]
        if (errors := self.errors()) and errors[0].message not in lines:
            lines = [errors[0].message, "...", *lines]
        return " | ".join(lines)

    def close(self) -> None:
        self.file.close()
        self._reader.close()

    def _note(self, line: str) -> None:
        spoils_run = bool(_FAILED_LOAD.search(line))
        is_first_to_spoil = spoils_run and not any(each.spoils_run for each in self._errors.values())
        if is_first_to_spoil or (len(self._errors) < MOST_ERRORS and _ERROR.search(line)):
            self._errors.setdefault(_NUMBER.sub("", line), Trouble(line, spoils_run))


def _readable(raw: bytes) -> str:
    return _COLOURS_AND_CONTROLS.sub("", raw.decode(errors="replace")).strip()[:LONGEST_LINE]

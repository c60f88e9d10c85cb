"""What lies where in a report's folder. The last report stays whole until the new page replaces it."""

import hashlib
import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from stereolint.core.errors import UsageError
from stereolint.core.files import atomic, ensure_writable, writing
from stereolint.core.result import Result
from stereolint.media.sources import OUTPUT_MARK

PAGE = "index.html"
RESULTS = "stereolint-results.json"
PICTURES = "stereolint-pictures"
"""The folder of all that the page loads."""
SIGNATURE = '<meta name="generator" content="stereolint">'
OUR_FILE = re.compile(r"(\w+-\w*-[0-9a-f]{12}|\.[0-9a-f]{12}\.part)\.(jpg|css|js)")
"""What `store` names a file, or its scratch copy."""


def prepare(folder: Path) -> None:
    """Make sure that a report can be written, and would replace nothing but another."""
    page = folder / PAGE
    ensure_writable(page)
    with writing(folder):
        if page.exists():
            with page.open("rb") as file:
                if SIGNATURE.encode() not in file.read(1024):
                    raise UsageError(f"{page} is not a stereolint report; choose another folder for --report")


def store(folder: Path, stem: str, kind: str, suffix: str, contents: bytes) -> str:
    """Save a file for the page, and give its path from there.

    The name is safe in any file system and URL. It holds a hash of the contents, so no file of the last report changes.
    """
    inner = folder / PICTURES
    digest = hashlib.sha1(contents, usedforsecurity=False).hexdigest()[:12]
    name = f"{_slug(stem) or 'pair'}-{_slug(kind).lower()}-{digest}{suffix}"
    with writing(inner):
        if not (inner / OUTPUT_MARK).exists():
            inner.mkdir(parents=True, exist_ok=True)
            (inner / OUTPUT_MARK).touch()
        if not (inner / name).exists():  # else it is this very file, which Windows cannot replace while it is open
            with atomic(inner / name) as scratch:
                scratch.write_bytes(contents)
    return f"{PICTURES}/{name}"


def clear_all_but(folder: Path, keep: Container[str]) -> None:
    """Remove the files of earlier reports. One that a viewer holds open stays, and so does a user's own."""
    with suppress(OSError), os.scandir(folder / PICTURES) as listing:
        for entry in listing:
            if OUR_FILE.fullmatch(entry.name) and f"{PICTURES}/{entry.name}" not in keep:
                with suppress(OSError):
                    Path(entry).unlink()


def pictures_of(result: Result) -> Iterator[str]:
    """The files that show a result, relative to the report's folder."""
    for picture in result.pictures:
        yield picture.file
    for finding in result.findings + result.ignored:
        if finding.pictures:
            yield from filter(None, astuple(finding.pictures))
        if finding.film:
            yield finding.film.file


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]

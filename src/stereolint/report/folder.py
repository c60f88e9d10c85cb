"""What lies where in a report's folder."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from stereolint.core.errors import UsageError
from stereolint.core.files import ensure_writable, writing
from stereolint.core.result import Result
from stereolint.media.sources import OUTPUT_MARK

PAGE = "index.html"
PICTURES = "stereolint-pictures"
SIGNATURE = '<meta name="generator" content="stereolint">'
OUR_PICTURE = re.compile(r"(\w+-\w*-[0-9a-f]{12}|\.[0-9a-f]{12}\.part)\.jpg")


def prepare(folder: Path, *, keep_pictures: bool = False) -> None:
    """Make sure that a report can be written, and clear away the last one."""
    page = folder / PAGE
    ensure_writable(page)
    with writing(folder):
        if page.exists():
            with page.open("rb") as file:
                if SIGNATURE.encode() not in file.read(1024):
                    raise UsageError(f"{page} is not a stereolint report; choose another folder for --report")
            page.unlink()
    if not keep_pictures:
        clear_pictures(folder)


def picture_folder(folder: Path) -> Path:
    """The folder for pictures, made and marked as ours if need be."""
    pictures = folder / PICTURES
    with writing(pictures):
        if not (pictures / OUTPUT_MARK).exists():
            pictures.mkdir(parents=True, exist_ok=True)
            (pictures / OUTPUT_MARK).touch()
    return pictures


def clear_pictures(folder: Path, keep: Container[str] = ()) -> None:
    """Remove the pictures of earlier runs. One that a viewer holds open stays, and so does a user's own file."""
    with suppress(OSError), os.scandir(folder / PICTURES) as listing:
        for entry in listing:
            if OUR_PICTURE.fullmatch(entry.name) and f"{PICTURES}/{entry.name}" not in keep:
                with suppress(OSError):
                    Path(entry).unlink()


def pictures_of(result: Result) -> Iterator[str]:
    """The files that show a result, relative to the report's folder."""
    for picture in result.pictures:
        yield picture.file
    for finding in result.findings + result.ignored:
        yield from astuple(finding.pictures) if finding.pictures else ()

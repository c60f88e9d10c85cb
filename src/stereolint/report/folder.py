"""What lies where in a report's folder."""

import shutil
from pathlib import Path

from stereolint.errors import UsageError
from stereolint.files import ensure_writable, writing
from stereolint.media.sources import OUTPUT_MARK

PAGE = "index.html"
PICTURES = "stereolint-pictures"
SIGNATURE = '<meta name="generator" content="stereolint">'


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
        if not keep_pictures and (folder / PICTURES / OUTPUT_MARK).exists():
            shutil.rmtree(folder / PICTURES)


def picture_folder(folder: Path) -> Path:
    """The folder for pictures, made and marked as ours if need be."""
    pictures = folder / PICTURES
    with writing(pictures):
        pictures.mkdir(parents=True, exist_ok=True)
        (pictures / OUTPUT_MARK).touch()
    return pictures

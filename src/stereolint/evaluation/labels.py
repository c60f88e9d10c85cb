"""A labelled folder: pictures in `frames/`, a row for each in `labels.csv`, and optional `masks/`."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from stereolint.core.errors import InputError
from stereolint.core.files import PathLike
from stereolint.evaluation.tables import Row, read_table
from stereolint.media.sources import Source, discover


@dataclass(frozen=True)
class Label:
    """The truth about one input."""

    folder: Path
    source: Source
    fault: bool
    category: str = ""
    eye: str = ""
    """The faulty eye: left, right or both. Empty if not known."""
    area: float | None = None
    """The share of one eye that the fault changed."""

    @property
    def mask_path(self) -> Path:
        return self.folder / "masks" / f"{self.source.paths[0].stem}.png"


def spelling(name: PathLike) -> str:
    """A file's name without what differs between systems: case, the kind of slash, and how accents are composed."""
    return PurePosixPath(unicodedata.normalize("NFC", str(name)).casefold().replace("\\", "/")).as_posix()


def read_labels(folders: Iterable[PathLike]) -> list[Label]:
    """Every row of the folders' `labels.csv`. A row names a pair of two files by the left one."""
    labels: dict[Path, Label] = {}
    for folder in dict.fromkeys(map(Path, folders)):
        rows = read_table(folder / "labels.csv", ("file", "label"))
        sources = {source.paths[0]: source for source in discover([folder / "frames"])}
        respelt = {spelling(path): path for path in sources}
        for row in rows:
            if not row["file"]:
                raise InputError(f"{row.where}: the file is missing")
            path = folder / "frames" / row["file"].replace("\\", "/")
            path = path if path in sources else respelt.get(spelling(path), path)
            if path in labels:
                raise InputError(f"{row.where}: {row['file']} is labelled twice")
            labels[path] = _label(folder, sources.get(path) or Source.of(path), row)
    return list(labels.values())


def _label(folder: Path, source: Source, row: Row) -> Label:
    label, eye = row["label"].lower(), row["eye"].lower()
    if label not in ("clean", "fault"):
        raise InputError(f"{row.where}: label must be clean or fault, not {row['label']!r}")
    if eye not in ("left", "right", "both", ""):
        raise InputError(f"{row.where}: eye must be left, right, both or empty, not {row['eye']!r}")
    area = row.number("area") if row["area"] else None
    if area is not None and not 0 <= area <= 1:
        raise InputError(f"{row.where}: area must be a share from 0 to 1, not {row['area']}")
    return Label(folder, source, label == "fault", re.sub(r"[\s-]+", "_", row["category"].lower()), eye, area)

"""A project's settings, from `stereolint.toml` or the `[tool.stereolint]` table of `pyproject.toml`."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from stereolint.core.boxes import share_inside
from stereolint.core.categories import CATEGORIES, FAMILIES, FAMILY, UNCLASSIFIED
from stereolint.core.displays import find_display
from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike, read_text
from stereolint.core.result import Finding
from stereolint.core.text import printable
from stereolint.media.layouts import parse_layout

DEFAULT_SENSITIVITY = 0.5
ACCEPTED_NAME = "stereolint-accepted.json"
IGNORED_SHARE = 0.5
"""A region hides a finding when it holds this much of its box in either eye. Lower hides more."""

KEYS: dict[str, Any] = {
    "display": str,
    "layout": str,
    "sensitivity": (int, float),
    "ignore_categories": list,
    "ignore_regions": list,
    "accepted": str,
    "browser": str,
}
REGION_KEYS: dict[str, Any] = {"box": list, "files": str, "reason": str}
PATH_KEYS = ("accepted", "browser", "files")
BACKSLASH_ADVICE = "write a path with / or in 'single quotes'"
TYPE_NAMES: dict[Any, str] = {str: "text", list: "a list", (int, float): "a number"}


@dataclass(frozen=True)
class Region:
    """A part of some files where the eyes may differ, in the same pixels as a finding's boxes."""

    box: tuple[int, ...]
    files: str = "*"
    reason: str = "in an ignored region"

    def hides(self, source: str, finding: Finding) -> bool:
        if finding.is_of_whole_view:
            return False
        pattern = self.files.replace("\\", "/").replace("**/", "*").removeprefix("./")
        named = fnmatchcase(f"/{Path(source).absolute().as_posix()}".lower(), f"*/{pattern}".lower())
        return named and any(share_inside(box, self.box) >= IGNORED_SHARE for box in finding.boxes.values())


@dataclass(frozen=True)
class Settings:
    display: str | None = None
    layout: str = "auto"
    sensitivity: float = DEFAULT_SENSITIVITY
    ignore_categories: tuple[str, ...] = ()
    """Categories, or whole families."""
    ignore_regions: tuple[Region, ...] = ()
    accepted: Path | None = None
    """The file that `stereolint accept` keeps."""
    browser: str | None = None
    """The Chromium that `capture webxr` starts."""
    file: Path | None = field(default=None, repr=False, compare=False)
    """Where these were read from."""

    def reason_to_ignore(self, source: str, finding: Finding) -> str | None:
        if {finding.category, FAMILY.get(finding.category)} & set(self.ignore_categories):
            return "in an ignored category"
        return next((region.reason for region in self.ignore_regions if region.hides(source, finding)), None)


def load_settings(path: PathLike | None = None) -> Settings:
    """The settings in `path`, or else the nearest ones at or above the working directory."""
    if path is not None:
        return _parse(Path(path), _read_table(Path(path)) or {})
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in (folder / "stereolint.toml", folder / "pyproject.toml"):
            if file.is_file() and (table := _read_table(file)) is not None:
                return _parse(file, table)
        if (folder / ACCEPTED_NAME).is_file():
            return Settings(accepted=folder / ACCEPTED_NAME)
    return Settings(accepted=Path.cwd() / ACCEPTED_NAME)


def _read_table(file: Path) -> Any:
    """Our table, or None for a pyproject.toml that has none."""
    import tomllib

    text = read_text(file)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = f"; {BACKSLASH_ADVICE}" if re.search(r'"[^"\n]*\\[^"\n]*"', text) else ""
        raise UsageError(f"{file} is not valid TOML: {error}{advice}") from error
    tool = document.get("tool")
    if isinstance(tool, dict) and "stereolint" in tool:
        return tool["stereolint"]
    return None if file.name == "pyproject.toml" else document


def _parse(file: Path, table: Any) -> Settings:
    try:
        values = _checked(table, KEYS, "the settings")
        if "display" in values:
            find_display(values["display"])
        parse_layout(values.get("layout", "auto"))
        check_sensitivity(values.get("sensitivity", DEFAULT_SENSITIVITY))
        values["ignore_categories"] = tuple(map(_category, values.get("ignore_categories", [])))
        values["ignore_regions"] = tuple(map(_region, values.get("ignore_regions", [])))
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from error
    values["accepted"] = file.absolute().parent / values.get("accepted", ACCEPTED_NAME)
    return Settings(**values, file=file)


def check_sensitivity(sensitivity: float) -> None:
    if not 0 <= sensitivity <= 1:
        raise UsageError(f"sensitivity must be from 0 to 1, not {sensitivity}")


def _checked(table: Any, keys: dict[str, Any], where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{where} must be a table, not {table!r}")
    for key, value in table.items():
        if key not in keys:
            raise UsageError(f"unknown key {key!r} in {where}; the keys are {', '.join(keys)}")
        if not isinstance(value, keys[key]) or isinstance(value, bool):
            raise UsageError(f"{key} must be {TYPE_NAMES[keys[key]]}, not {value!r}")
        if key in PATH_KEYS and printable(value) != value:  # as in "shots\new", where TOML reads \n as a line break
            raise UsageError(f"{key} holds a control character, in {value!r}; {BACKSLASH_ADVICE}")
    return dict(table)


def _category(name: Any) -> str:
    known = (*CATEGORIES, UNCLASSIFIED, *FAMILIES)
    if name not in known:
        raise UsageError(f"unknown category {name!r} in ignore_categories; choose from {', '.join(known)}")
    return name


def _region(table: Any) -> Region:
    values = _checked(table, REGION_KEYS, "an entry of ignore_regions")
    box = values.pop("box", [])
    if len(box) != 4 or any(type(number) is not int for number in box) or min(box[:2]) < 0 or min(box[2:]) < 1:
        raise UsageError(f"a region needs box = [x, y, width, height] in whole pixels, not {box}")
    return Region(tuple(box), values.get("files", Region.files), values.get("reason") or Region.reason)

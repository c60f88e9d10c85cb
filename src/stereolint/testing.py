"""For test suites: fail a test when the eyes disagree."""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stereolint.api import check
from stereolint.core.result import Result
from stereolint.report.describe import details
from stereolint.triage.settings import load_settings

if TYPE_CHECKING:
    from stereolint.core.files import PathLike
    from stereolint.media.reading import PairLike, PictureLike


def assert_stereo_ok(
    pair: "PairLike | tuple[PictureLike, PictureLike]",
    right: "PictureLike | None" = None,
    *,
    report: "PathLike | None" = None,
    **options: Any,
) -> Result:
    """Raise `AssertionError`, naming each finding and its picture, unless `stereolint.check` finds the pair ok.

    It takes `check`'s arguments, or the two eyes as a tuple, and follows the project's settings as the command does.
    Pictures go under `report`, or else a new temporary folder.
    """
    __tracebackhide__ = True  # pytest then points at the test's own line
    if isinstance(pair, tuple):
        pair, right = pair
    if "settings" not in options:
        options["settings"] = load_settings()
    folder = Path(tempfile.mkdtemp(prefix="stereolint-") if report is None else report).absolute()
    shown = False
    try:
        result = check(pair, right, report=folder, **options)
        shown = bool(result.findings)
    finally:
        if report is None and not shown:
            shutil.rmtree(folder, ignore_errors=True)
    if result.ok:
        return result
    drawn = (finding.pictures.eyes for finding in result.findings if finding.pictures)
    pictures = [f"picture: {folder / file}" for file in dict.fromkeys(drawn)]
    raise AssertionError("\n  ".join([f"{result.source or 'the pair'} is not ok", *details(result), *pictures]))

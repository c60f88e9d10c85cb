"""The HTML report: one page that holds its data, style and script, and opens from disk."""

import os
import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from stereolint import __version__
from stereolint.core.files import PathLike, write_text
from stereolint.core.result import Result
from stereolint.core.text import printable
from stereolint.report.describe import describe_place, notes
from stereolint.report.folder import PAGE, SIGNATURE
from stereolint.report.repeats import Repeats


def write_page(folder: PathLike, results: Iterable[Result]) -> Path:
    """Write the page for results whose pictures already lie in `folder`, and give its path."""
    template = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True).get_template("page.html")
    page = Path(folder) / PAGE
    causes = {category: list(by_engine.items()) for category, by_engine in usual_causes().items()}  # keeps their order
    values = {"signature": Markup(SIGNATURE), "version": __version__, "causes": causes}
    write_text(page, template.generate(results=_for_page(results), **values))
    return page


def usual_causes() -> dict[str, dict[str, str]]:
    """For each category, its usual causes under "Any engine" and under the engines' names."""
    return tomllib.loads((files(__package__) / "assets" / "causes.toml").read_text(encoding="utf-8"))


def _for_page(results: Iterable[Result]) -> Iterator[dict[str, Any]]:
    repeats = Repeats()
    for result in results:
        findings = [
            finding.to_json() | {"group": repeats.group_of(finding), "where": describe_place(finding)}
            for finding in result.findings + result.ignored
        ]
        name = os.path.basename(result.source)  # noqa: PTH119 (keeps the path as typed)
        comfort = result.final_comfort
        yield {
            "folder": printable(result.source.removesuffix(name)),
            "name": printable(name),
            "verdict": result.verdict,
            "error": result.error and printable(result.error),
            "findings": findings,
            "notes": list(notes(result)),
            "comfort": comfort and comfort.score,
        } | {
            key: value for key, value in result.extra.items() if key in ("assumed", "pictures", "frame_count") and value
        }

"""The HTML report. It opens from disk, and lists the bugs with their pictures even where scripts are forbidden."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from stereolint import __version__
from stereolint.core.comfort import EDGE_OF_COMFORT
from stereolint.core.files import PathLike, write_text
from stereolint.core.records import plain
from stereolint.core.result import Culprit, Result
from stereolint.core.text import printable
from stereolint.report import describe
from stereolint.report.folder import PAGE, RESULTS, SIGNATURE, clear_all_but, pictures_of, store
from stereolint.triage.bugs import Bug
from stereolint.triage.harm import harm
from stereolint.triage.sightings import Sighting, sightings_of

ASSETS = files("stereolint.report") / "assets"
SCRIPTS = ("dom.js", "entries.js", "evidence.js", "detail.js", "page.js")
"""Joined in this order."""
MOST_WITHOUT_SCRIPT = 200
"""How many bugs, and how many other inputs that need a look, the page lists by itself."""
BROWSER_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".gif", ".mp4", ".webm")


def write_page(
    folder: PathLike, results: Iterable[Result], bugs: Sequence[Bug] = (), command: Sequence[str] = ()
) -> Path:
    """Write the page for results whose pictures already lie in `folder`, remove the last one's, and give its path."""
    folder = Path(folder)
    style = store(folder, "page", "style", ".css", (ASSETS / "page.css").read_bytes())
    script = store(folder, "page", "script", ".js", b"\n".join((ASSETS / name).read_bytes() for name in SCRIPTS))
    used = {style, script}
    others: list[dict[str, Any]] = []

    def shown_results() -> Iterator[dict[str, Any]]:
        for result in results:
            used.update(pictures_of(result))
            shown = _shown_result(result, folder)
            if shown["state"] not in (None, "ok") and len(others) < MOST_WITHOUT_SCRIPT:
                others.append(shown)
            yield shown

    environment = Environment(loader=PackageLoader("stereolint.report", "assets"), autoescape=True)
    pieces = environment.get_template("page.html").generate(
        signature=Markup(SIGNATURE),
        version=__version__,
        style=style,
        script=script,
        command=printable(describe.command_line(command)),
        made_at=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %z"),
        edge_of_comfort=EDGE_OF_COMFORT,
        causes={category: list(by_engine.items()) for category, by_engine in usual_causes().items()},  # keeps the order
        bugs=[_shown_bug(bug, folder) for bug in bugs],
        results=shown_results(),
        others=others,  # filled by the time that the template comes to them, after the results
        most=MOST_WITHOUT_SCRIPT,
    )
    write_text(folder / PAGE, pieces)
    clear_all_but(folder, used)
    return folder / PAGE


def usual_causes() -> dict[str, dict[str, str]]:
    """For each category, its usual causes under "Any engine" and under the engines' names."""
    return tomllib.loads((ASSETS / "causes.toml").read_text(encoding="utf-8"))


def _shown_bug(bug: Bug, folder: Path) -> dict[str, Any]:
    # A path that began with a hyphen would be taken for an option.
    results = os.path.join(os.curdir if str(folder).startswith("-") else "", folder, RESULTS)  # noqa: PTH118 (keeps ./)
    words = ["--bug", bug.id, "--reason", "WHY"] if bug.fails else ["--drop", bug.id]
    return {
        "id": bug.id,
        "state": bug.state,
        "words": describe.STATE_WORDS[bug.state],
        "category": bug.worst.finding.category,
        "message": bug.worst.finding.message,
        "reason": bug.reason and printable(bug.reason),
        "lines": [_spans(line, bug.worst.finding.culprit) for line in describe.describe_bug(bug)],
        "pictures": plain(bug.worst.finding.pictures),
        "accept": None if bug.state == "ignored" else _command(["stereolint", "accept", results, *words]),
        "replay": bug.worst.replay and _command(bug.worst.replay),
    }


def _shown_result(result: Result, folder: Path) -> dict[str, Any]:
    name = os.path.basename(result.source)  # noqa: PTH119 (keeps the path as typed)
    captured, comfort = result.captured, result.final_comfort
    shown = {
        "folder": printable(result.source.removesuffix(name)),
        "name": printable(name),
        "verdict": result.verdict,
        "findings": [_shown_finding(sighting) for sighting in sightings_of(result)],
        "notes": [printable(line) for line in (*describe.notes(result), *describe.origins(result))],
    }
    optional = {
        "error": result.error and printable(result.error),
        "comfort": comfort and comfort.score,
        "assumed": result.assumed,
        "pictures": plain(result.pictures),
        "frame_count": result.frame_count,
        "fps": result.fps,
        "original": _link(result.source, folder),
        "app": captured and captured.app,
        "head": captured and captured.pose and captured.pose.get("head"),
        "replay": captured and captured.replay and _command(captured.replay),
    }
    return shown | {"state": _state(result)} | {key: value for key, value in optional.items() if value}


def _shown_finding(sighting: Sighting) -> dict[str, Any]:
    finding, culprit = sighting.finding, sighting.finding.culprit
    return finding.to_json() | {
        "harm": round(harm(sighting), 3),
        "whole": finding.is_of_whole_view,
        "where": describe.describe_place(finding),
        "clues": [_spans(line, culprit) for line in describe.clues(finding)],
        "how": culprit and culprit.how and _spans(culprit.how, culprit),
    }


def _spans(line: str, culprit: Culprit | None) -> list[str]:
    """A line as prose and code in turn. Only a culprit's sentence marks code; any other backtick is a user's text."""
    has_code = culprit and culprit.how and line.endswith(culprit.how) and "`" not in culprit.name
    return printable(line).split("`") if has_code else [printable(line)]


def _state(result: Result) -> str | None:
    """Under which heading an input is listed. None if its bugs say all that there is to say."""
    if result.verdict == "error":
        return "error"
    if result.findings:
        return None
    return "uncomfortable" if result.ok and result.is_uncomfortable else result.verdict


def _link(source: str, folder: Path) -> str | None:
    """The way from the page to an input, which works for as long as both stay where they are."""
    if source.lower().endswith(BROWSER_SUFFIXES):
        with suppress(ValueError):  # on another Windows drive, or a name that no URL can hold
            return "./" + quote(os.path.relpath(source, folder).replace(os.sep, "/"))
    return None


def _command(words: Sequence[str]) -> str:
    return printable(describe.command_line(words))

"""The results file, schema 1."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from stereolint.core.files import PathLike, read_versioned, write_text
from stereolint.core.result import Result
from stereolint.triage.bugs import Bug

SCHEMA = 1


def render(results: Iterable[Result], bugs: Iterable[Bug] = ()) -> Iterator[str]:
    """The document in pieces, a bug or a result a line. It is ASCII, so it survives any console and any file name."""
    yield f'{{"schema": {SCHEMA}, "bugs": ['
    yield from _lines(bug.to_json() for bug in bugs)
    yield '], "results": ['
    yield from _lines(result.to_json() for result in results)
    yield "]}\n"


def write_results(path: PathLike, results: Iterable[Result], bugs: Iterable[Bug] = ()) -> None:
    write_text(path, render(results, bugs))


def read_results(path: PathLike) -> list[Result]:
    """The results in a file that `--json` wrote."""
    with read_versioned(path, SCHEMA, "a results file of stereolint") as document:
        return [Result.from_json(result) for result in document["results"]]


def _lines(entries: Iterable[dict[str, Any]]) -> Iterator[str]:
    separator = ""
    for entry in entries:
        yield f"{separator}\n  {json.dumps(entry)}"
        separator = ","
    yield "\n" if separator else ""

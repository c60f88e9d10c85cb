"""The results file, schema 1."""

import json
from collections.abc import Iterable, Iterator

from stereolint.core.files import PathLike, read_versioned, write_text
from stereolint.core.result import Result

SCHEMA = 1


def render(results: Iterable[Result]) -> Iterator[str]:
    """The document in pieces, a result a line. It is ASCII, so it survives any console and any file name."""
    return frame(json.dumps(result.to_json()) for result in results)


def frame(lines: Iterable[str]) -> Iterator[str]:
    """The document around results that are JSON already."""
    yield f'{{"schema": {SCHEMA}, "results": ['
    for index, line in enumerate(lines):
        yield f"{',' if index else ''}\n  {line}"
    yield "\n]}\n"


def write_results(path: PathLike, results: Iterable[Result]) -> None:
    write_text(path, render(results))


def read_results(path: PathLike) -> list[Result]:
    """The results in a file that `--json` wrote."""
    with read_versioned(path, SCHEMA, "a results file of stereolint") as document:
        return [Result.from_json(result) for result in document["results"]]

"""The results file, schema 1."""

import json
from collections.abc import Iterable, Iterator

from stereolint.files import PathLike, read_versioned, write_text
from stereolint.result import Result

SCHEMA = 1


def render(results: Iterable[Result]) -> Iterator[str]:
    """The document in pieces, a result a line. It is ASCII, so it survives any console and any file name."""
    yield f'{{"schema": {SCHEMA}, "results": ['
    for index, result in enumerate(results):
        yield f"{',' if index else ''}\n  {json.dumps(result.to_json())}"
    yield "\n]}\n"


def write_results(path: PathLike, results: Iterable[Result]) -> None:
    write_text(path, render(results))


def read_results(path: PathLike) -> list[Result]:
    """The results in a file that `--json` wrote."""
    with read_versioned(path, SCHEMA, "a results file of stereolint") as document:
        return [Result.from_json(result) for result in document["results"]]

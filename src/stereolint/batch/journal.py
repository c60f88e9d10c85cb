"""The record of finished work that lets a killed run resume."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stereolint import __version__
from stereolint.errors import OutputError
from stereolint.files import writing
from stereolint.result import Result

if TYPE_CHECKING:
    from stereolint.media import Source

SETUP = """
pragma locking_mode = exclusive;  -- lets the write-ahead log work on a network share
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists results_v1 (source blob primary key, stamp text, result text);
"""


class Journal:
    """Results by source, each with a stamp of the files and the recipe that it came from."""

    def __init__(self, database: sqlite3.Connection, recipe: str) -> None:
        self._database = database
        self._recipe = hashlib.sha256(ascii((__version__, recipe)).encode()).hexdigest()[:16]
        self.recalled = 0

    def stamp(self, source: "Source") -> str:
        """Changes when a file, a setting or the model does. Take it before judging, in case a file changes then."""
        states = []
        for path in source.paths:
            with suppress(OSError, ValueError):
                state = path.stat()
                states.append((state.st_size, state.st_mtime_ns, state.st_ctime_ns))
        return f"{self._recipe} {states}"

    def recall(self, name: str, stamp: str) -> Result | None:
        query = "select result from results_v1 where source = ? and stamp = ?"
        if row := self._database.execute(query, (os.fsencode(name), stamp)).fetchone():
            self.recalled += 1
            return Result.from_json(json.loads(row[0]))
        return None

    def record(self, stamp: str, result: Result) -> None:
        if result.verdict != "error":  # an error's cause may pass, so it is tried again
            row = os.fsencode(result.source), stamp, json.dumps(result.to_json())
            self._database.execute("replace into results_v1 values (?, ?, ?)", row)


@contextmanager
def open_journal(path: Path, recipe: str, *, resume: bool) -> Iterator[Journal]:
    """The journal at `path`, emptied unless `resume`. `recipe` is all that decides a result besides its files."""
    if not resume:
        with writing(path):
            for file in (path, path.with_name(f"{path.name}-wal")):
                file.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path, isolation_level=None, timeout=1)) as database:
            database.executescript(SETUP)
            yield Journal(database, recipe)
    except sqlite3.Error as error:
        raise OutputError(f"cannot write {path}, the record for --resume: {error}") from error

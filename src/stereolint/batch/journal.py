"""The record of finished work that lets a killed run resume."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from stereolint.core import stamps
from stereolint.core.errors import OutputError
from stereolint.core.files import PathLike, writing
from stereolint.core.result import Result
from stereolint.media.sources import Source

SETUP = """
pragma locking_mode = exclusive;  -- lets the write-ahead log work on a network share
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists results_v1 (source blob primary key, stamp text, result text);
"""
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT")
ADVICE = {
    "SQLITE_BUSY": "another run is writing the same outputs",
    **dict.fromkeys(_DAMAGE, "it is damaged, so run without --resume"),
}
Products = Callable[[Result], Iterable[PathLike]]
"""Gives the files that were written for a result."""


class Journal:
    """Results by source, each with a stamp of the recipe, the files that it came from and the files that it made."""

    def __init__(self, database: sqlite3.Connection, recipe: str, products: Products, *, resume: bool) -> None:
        self._database, self._products, self._resume = database, products, resume
        self._recipe = hashlib.sha256(ascii((stamps.product_digest(), recipe)).encode()).hexdigest()[:16]
        self.recalled = 0
        query = "select count(*) from results_v1 where stamp like ?"
        self.unused = 0 if resume else database.execute(query, (f"{self._recipe}%",)).fetchone()[0]
        """How many results of this recipe there are that only --resume would use."""

    def stamp(self, source: Source) -> str:
        """Changes when a file, a setting or the model does. Take it before judging, in case a file changes then."""
        return f"{self._recipe} {stamps.stamp(source.paths)}"

    def recall(self, name: str, stamp: str) -> Result | None:
        """The earlier result, if neither what it came from nor what it made has changed."""
        query = "select stamp, result from results_v1 where source = ?"
        row = self._resume and self._database.execute(query, (os.fsencode(name),)).fetchone()
        if row and row[0].startswith(stamp):  # else it may be another version's, which this one cannot read
            result = Result.from_json(json.loads(row[1]))
            if row[0] == self._with_products(stamp, result):
                self.recalled += 1
                return result
        return None

    def record(self, stamp: str, result: Result) -> None:
        if result.verdict != "error":  # an error's cause may pass, so it is tried again
            row = os.fsencode(result.source), self._with_products(stamp, result), json.dumps(result.to_json())
            self._database.execute("replace into results_v1 values (?, ?, ?)", row)

    def _with_products(self, stamp: str, result: Result) -> str:
        return stamp + stamps.stamp(self._products(result))


@contextmanager
def open_journal(path: Path, recipe: str, products: Products, *, resume: bool) -> Iterator[Journal]:
    """The journal at `path`. `recipe` is all that decides a result besides its files.

    Without `resume` it recalls nothing, but keeps what it holds: the option may just have been forgotten.
    """
    if not resume and _is_damaged(path):
        with writing(path):
            for file in (path, path.with_name(f"{path.name}-wal")):
                file.unlink(missing_ok=True)
    try:
        with closing(_connect(path)) as database:
            database.executescript(SETUP)
            yield Journal(database, recipe, products, resume=resume)
    except sqlite3.Error as error:
        cause = ADVICE.get(getattr(error, "sqlite_errorname", ""), error)
        raise OutputError(f"cannot write {path}, the record for --resume: {cause}") from error


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, timeout=1)


def _is_damaged(path: Path) -> bool:
    try:
        with closing(_connect(path)) as database:
            database.executescript(SETUP)
            return database.execute("pragma quick_check").fetchone() != ("ok",)
    except sqlite3.Error as error:
        return getattr(error, "sqlite_errorname", "") in _DAMAGE

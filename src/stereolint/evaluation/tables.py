"""CSV tables as people save them: with a byte-order mark, a title, semicolons, stray spaces or blank lines."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stereolint.core.errors import InputError
from stereolint.core.files import read_text


@dataclass(frozen=True)
class Row:
    """One row's cells, by lower-case column name."""

    cells: dict[str, str]
    where: str
    """The file and line, for error messages."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        try:
            value = float(self[column].replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.where}: {column} must be a number, not {self[column]!r}")
        return value


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The rows below the first line that names all the `required` columns."""
    try:
        lines = io.StringIO(read_text(path)).readlines()
        for above, line in enumerate(lines):
            delimiter = max(",;\t", key=line.count)
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = [name.strip().lower() for name in names]
            if set(required) <= set(columns):
                reader = csv.reader(lines[above + 1 :], delimiter=delimiter, skipinitialspace=True)
                break
        else:
            raise InputError(f"{path} has no line that names the columns {', '.join(required)}")
        rows = [
            Row(dict(zip(columns, map(str.strip, cells), strict=False)), f"{path}, line {above + 1 + reader.line_num}")
            for cells in reader
            if "".join(cells).strip()
        ]
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}") from error
    if not rows:
        raise InputError(f"{path} has no rows")
    return rows

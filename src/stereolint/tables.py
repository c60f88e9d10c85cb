"""CSV tables as people save them: with a byte-order mark, semicolons, stray spaces or blank lines."""

import csv
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stereolint.errors import InputError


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


def read_table(path: Path, required: Iterable[str] = ()) -> list[Row]:
    """The rows of a table that must have the `required` columns."""
    try:
        text = path.read_text(encoding="utf-8-sig").lstrip("\n")
        header = text.partition("\n")[0]
        reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=header.count), skipinitialspace=True)
        columns = [name.strip().lower() for name in next(reader, [])]
        rows = [
            Row(dict(zip(columns, map(str.strip, cells), strict=False)), f"{path}, line {reader.line_num}")
            for cells in reader
            if "".join(cells).strip()
        ]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8; save it again as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}") from error
    if missing := [name for name in required if name not in columns]:
        raise InputError(f"{path} lacks the column {missing[0]!r}; its first line must name {', '.join(required)}")
    if not rows:
        raise InputError(f"{path} has no rows")
    return rows

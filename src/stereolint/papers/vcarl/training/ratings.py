"""A table of mean opinion scores, matched to the pairs that it rates."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stereolint.core.errors import InputError
from stereolint.evaluation.labels import spelling
from stereolint.evaluation.tables import read_table
from stereolint.media import Source


@dataclass(frozen=True)
class Rated:
    """A pair, the scene that it shows, and its mean opinion score if it has one."""

    source: Source
    scene: str
    score: float = float("nan")


def read_ratings(table: Path, sources: Iterable[Source]) -> list[Rated]:
    """The rows of a table with the columns `file`, `mos` and, where pairs share scenes, `scene`.

    `file` is the end of a pair's path, with or without its suffix. Either file names a pair of two.
    """
    by_name: dict[str, set[Source]] = defaultdict(set)
    for source in sources:
        for path in source.paths:
            for parts in (path.parts, (*path.parts[:-1], path.stem)):
                for start in range(len(parts)):
                    by_name[spelling(Path(*parts[start:]))].add(source)

    rows, rated = read_table(table, ("file", "mos")), dict[Source, Rated]()
    has_scenes = any(row["scene"] for row in rows)
    for row in rows:
        matches = by_name[spelling(row["file"])]
        if len(matches) != 1:
            raise InputError(f"{row.where}: {'several pairs are' if matches else 'no pair is'} named {row['file']!r}")
        (source,) = matches
        if source in rated:
            raise InputError(f"{row.where}: {row['file']} is rated twice; give each pair's mean score in one row")
        if not 1 <= row.number("mos") <= 5:
            raise InputError(f"{row.where}: mos must be from 1 (extremely uncomfortable) to 5, not {row['mos']}")
        if has_scenes and not row["scene"]:
            raise InputError(f"{row.where}: the scene is missing")
        rated[source] = Rated(source, row["scene"].casefold() or source.name, row.number("mos"))
    return list(rated.values())

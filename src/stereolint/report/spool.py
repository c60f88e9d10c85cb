"""Keeping a run's results in a private temporary file until the writers need them."""

import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from stereolint.core.files import writing
from stereolint.core.result import Result

IN_MEMORY_BYTES = 1 << 20
MOST_ASSUMPTIONS = 100
WHERE = "to the temporary folder"


class Spool:
    """Results in order, which can be read many times over in flat memory, and their tally."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.verdicts: Counter[str] = Counter()
        self.uncomfortable = 0
        """How many of the inputs that are ok."""
        self.ignored: Counter[str] = Counter()
        self.assumed: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        with writing(WHERE):
            pickle.dump(result, self._file)
        self.verdicts[result.verdict] += 1
        self.uncomfortable += result.ok and result.is_uncomfortable
        for finding in result.ignored:
            self.ignored[finding.reason or ""] += 1
        for sentence in result.assumed or []:
            if sentence in self.assumed or len(self.assumed) < MOST_ASSUMPTIONS:
                self.assumed[sentence] += 1

    def __iter__(self) -> Iterator[Result]:
        with writing(WHERE):  # seeking writes out what is buffered
            self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self.verdicts.total()))


@contextmanager
def open_spool() -> Iterator[Spool]:
    file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    try:
        yield Spool(file)
    finally:
        with suppress(OSError):  # on a full disk, closing would repeat the error that `add` has named
            file.close()

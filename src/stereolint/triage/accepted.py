"""Known bugs, which `stereolint accept` records so that only new ones fail."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from stereolint.core.files import read_versioned, write_text
from stereolint.core.result import Finding, Result
from stereolint.triage.migration import as_named_today
from stereolint.triage.sightings import Sighting, has_grown, is_known

SCHEMA = 2
REASON = "accepted"
ID_DIGITS = 6
MOST_SIGHTINGS_IN_APP = 40
"""How many views of a driven app's bug are stored, to know it by from other viewpoints."""
_NOT_STORED = ("pictures", "film", "colour", "reason", "bug", "times_s", "best_frame", "basis")
"""The fields of a finding that are about one run, and not about the bug."""


@dataclass(frozen=True)
class AcceptedBug:
    id: str
    reason: str | None
    sightings: list[Sighting]
    """Their files are named from the record's own folder, so that it works in any checkout."""

    def to_text(self) -> str:
        """A sighting a line, which makes changes easy to review."""
        lines = ",\n".join(f"    {json.dumps(_sighting_to_json(sighting))}" for sighting in self.sightings)
        return f'  {{"id": {json.dumps(self.id)}, "reason": {json.dumps(self.reason)}, "sightings": [\n{lines}\n  ]}}'


@dataclass(frozen=True)
class Accepted:
    """The record of accepted bugs."""

    path: Path
    bugs: tuple[AcceptedBug, ...] = ()

    @classmethod
    def load(cls, path: Path) -> "Accepted":
        """The record at `path`, which is empty if there is none yet."""
        if not path.exists():
            return cls(path)
        with read_versioned(path, SCHEMA, "a record of accepted findings") as document:
            read = _read_schema_1 if document["schema"] == 1 else _read
            return cls(path, tuple(read(document)))

    def save(self) -> None:
        entries = ",\n".join(bug.to_text() for bug in self.bugs)
        write_text(self.path, [f'{{"schema": {SCHEMA}, "bugs": [\n', entries, "\n]}\n"])

    def about(self, result: Result) -> list[AcceptedBug]:
        """The bugs that were accepted for this input's file or app."""
        app = result.captured.app if result.captured else None
        return [bug for bug, _ in self._candidates(result.source, app)]

    def recognise(self, sighting: Sighting) -> tuple[AcceptedBug, bool] | None:
        """The accepted bug that this is, and whether it has grown much worse."""
        matches = [
            (bug, has_grown(known, sighting))
            for bug, known in self._candidates(sighting.file, sighting.app)
            if is_known(known, sighting)
        ]
        return min(matches, key=lambda match: match[1], default=None)

    def with_bugs(self, found: Mapping[str, list[Sighting]], reason: str | None) -> "Accepted":
        """The record with a run's sightings of these bugs. They replace earlier ones only in the same files."""
        earlier = {bug.id: bug for bug in self.bugs}
        taken = (self._updated(earlier.get(each) or AcceptedBug(each, None, []), found[each], reason) for each in found)
        return Accepted(self.path, (*self.without(found).bugs, *taken))

    def without(self, bug_ids: Container[str]) -> "Accepted":
        return Accepted(self.path, tuple(bug for bug in self.bugs if bug.id not in bug_ids))

    def without_fixed(self, results: Iterable[Result]) -> "Accepted":
        """The record without what these files no longer show. A driven app's bug may just not have been passed."""
        shown = {
            self.name(result.source): {finding.bug for finding in result.findings + result.ignored}
            for result in results
            if result.verdict != "error"
        }
        bugs = []
        for bug in self.bugs:
            left = [old for old in bug.sightings if old.app or old.file not in shown or bug.id in shown[old.file]]
            if left:
                bugs.append(replace(bug, sightings=left))
        return Accepted(self.path, tuple(bugs))

    def name(self, source: str) -> str:
        """A file's name in the record."""
        file = Path(os.path.realpath(Path(source).parent), Path(source).name)
        try:
            return Path(os.path.relpath(file, os.path.realpath(self.path.parent))).as_posix()
        except ValueError:  # on another Windows drive
            return file.as_posix()

    def _updated(self, bug: AcceptedBug, sightings: list[Sighting], reason: str | None) -> AcceptedBug:
        stored = [self._as_stored(sighting) for sighting in sightings]
        files = {sighting.file for sighting in stored}
        stored += [old for old in bug.sightings if old.app or old.file not in files]
        return AcceptedBug(bug.id, reason or bug.reason, _spread_out(stored) if stored[0].app else stored)

    def _as_stored(self, sighting: Sighting) -> Sighting:
        fields = sighting.finding.to_json().items()
        finding = Finding.from_json({name: value for name, value in fields if name not in _NOT_STORED})
        return Sighting("" if sighting.app else self.name(sighting.file), finding, sighting.app)

    def _candidates(self, source: str, app: str | None) -> list[tuple[AcceptedBug, list[Sighting]]]:
        if not self.bugs:
            return []
        wanted = [("", app), (self.name(source), None)] if app else [(self.name(source), None)]
        return [(self.bugs[at], known) for key in wanted for at, known in self._index.get(key, {}).items()]

    @cached_property
    def _index(self) -> dict[tuple[str, str | None], dict[int, list[Sighting]]]:
        """By file and app, and then by the bug's position."""
        index: dict[tuple[str, str | None], dict[int, list[Sighting]]] = defaultdict(dict)
        for at, bug in enumerate(self.bugs):
            for sighting in bug.sightings:
                index[sighting.file, sighting.app].setdefault(at, []).append(sighting)
        return index


def new_id(first: Sighting, taken: Container[str]) -> str:
    """An id from what a bug is known by, so that a repeated run gives the same one."""
    finding = first.finding
    if finding.culprit:
        key: object = finding.culprit.name
    elif finding.is_of_whole_view:
        key = finding.quantity or finding.category, finding.frames
    else:
        key = finding.boxes.get("left"), finding.frames
    where = first.app or first.file.replace("\\", "/")
    ids = (hashlib.sha256(ascii((where, key, attempt)).encode()).hexdigest()[:ID_DIGITS] for attempt in count())
    return next(each for each in ids if each not in taken)


def _spread_out(sightings: list[Sighting]) -> list[Sighting]:
    """The sightings that the same run needs to pass again, and then others from all along it while there is room."""
    largest = max(sightings, key=lambda each: (abs(each.finding.size or 0), each.finding.radius_m or 0))
    chosen = [largest]
    for sighting in sightings:
        if not is_known(chosen, sighting) or has_grown(chosen, sighting):
            chosen.append(sighting)
    others = [sighting for sighting in sightings if sighting not in chosen]
    room = MOST_SIGHTINGS_IN_APP - len(chosen)
    if room <= 0:
        return chosen
    step = max(len(others) // room, 1)
    return chosen + others[::step][:room]


def _sighting_to_json(sighting: Sighting) -> dict[str, Any]:
    return ({"app": sighting.app} if sighting.app else {"file": sighting.file}) | sighting.finding.to_json()


def _read(document: dict[str, Any]) -> Iterable[AcceptedBug]:
    def sighting(data: dict[str, Any]) -> Sighting:
        app = data.pop("app", None)
        return Sighting("" if app else data.pop("file"), Finding.from_json(data), app)

    for bug in document["bugs"]:
        if sightings := [*map(sighting, bug["sightings"])]:
            yield AcceptedBug(str(bug["id"]), bug.get("reason"), sightings)


def _read_schema_1(document: dict[str, Any]) -> Iterable[AcceptedBug]:
    """It lists findings by file, and each becomes a bug."""
    taken: set[str] = set()
    for file, findings in document["files"].items():
        for data in findings:
            sightings = [Sighting(file, finding) for finding in as_named_today(Finding.from_json(data))]
            taken.add(bug_id := new_id(sightings[0], taken))
            yield AcceptedBug(bug_id, None, sightings)

"""Known findings, which `stereolint accept` records so that only new ones fail."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from stereolint.core.boxes import overlap
from stereolint.core.files import read_versioned, write_text
from stereolint.core.result import Finding, Result

SCHEMA = 1
REASON = "accepted"
SAME_PLACE = 0.5
"""The least overlap of boxes, and of frame ranges, at which two findings are one. Lower accepts more."""
GROWTH = 1.5
"""A known fault is new again once a size in its message, such as "2.1% higher", has grown by this factor."""
NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Accepted:
    """Findings by file. Files are named from the record's own folder, so that it works in any checkout."""

    path: Path
    files: dict[str, list[Finding]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> "Accepted":
        """The record at `path`, which is empty if there is none yet."""
        if not path.exists():
            return cls(path)
        with read_versioned(path, SCHEMA, "a record of accepted findings") as document:
            return cls(path, {name: [*map(Finding.from_json, known)] for name, known in document["files"].items()})

    def covers(self, source: str, finding: Finding) -> bool:
        known = self.files.get(self._name(source), []) if self.files else []
        return any(same_fault(old, finding) for old in known)

    def updated(self, results: Iterable[Result]) -> "Accepted":
        """The record with these inputs' present findings, so without those that were fixed. Other inputs stay."""
        files = dict(self.files)
        for result in results:
            still_known = [finding for finding in result.ignored if finding.reason == REASON]
            present = result.findings + still_known
            if result.verdict != "error" and (present or self.files):
                files[self._name(result.source)] = [
                    Finding(finding.category, finding.confidence, finding.boxes, finding.message, finding.frames)
                    for finding in present
                ]
        return Accepted(self.path, {name: files[name] for name in sorted(files) if files[name]})

    def save(self) -> None:
        """Write a finding a line, which makes changes easy to review."""
        entries = (
            f"  {json.dumps(name)}: [\n" + ",\n".join(f"    {json.dumps(old.to_json())}" for old in known) + "\n  ]"
            for name, known in self.files.items()
        )
        write_text(self.path, [f'{{"schema": {SCHEMA}, "files": {{\n', ",\n".join(entries), "\n}}\n"])

    def _name(self, source: str) -> str:
        file = Path(os.path.realpath(Path(source).parent), Path(source).name)
        try:
            return Path(os.path.relpath(file, os.path.realpath(self.path.parent))).as_posix()
        except ValueError:  # on another Windows drive
            return file.as_posix()


def wording(finding: Finding) -> tuple[str, str]:
    """What a finding says, without its sizes: the category, the eye and the kind of difference."""
    return finding.category, NUMBER.sub("#", finding.message)


def same_fault(old: Finding, new: Finding) -> bool:
    """Whether `new` says the same as `old`, about the same place and time, and is not much worse."""
    sizes = zip(NUMBER.findall(old.message), NUMBER.findall(new.message), strict=False)
    return (
        wording(old) == wording(new)
        and all(float(now) <= GROWTH * float(before) for before, now in sizes)
        and any(overlap(box, old.boxes[eye]) >= SAME_PLACE for eye, box in new.boxes.items() if eye in old.boxes)
        and overlap(_span(old), _span(new)) >= SAME_PLACE
    )


def _span(finding: Finding) -> tuple[int, int, int, int]:
    first, last = finding.frames or (0, 0)
    return first, 0, last - first + 1, 1

"""JUnit XML, which CI servers show as test results: one test case an input."""

from collections.abc import Iterator
from html import escape
from itertools import chain

from stereolint.core.files import PathLike, write_text
from stereolint.core.result import Result
from stereolint.core.text import printable
from stereolint.report.describe import describe_finding, details
from stereolint.report.spool import Spool


def write_junit(path: PathLike, spool: Spool) -> None:
    verdicts = spool.verdicts
    counts = f'tests="{verdicts.total()}" failures="{verdicts["fault"]}" errors="{verdicts["error"]}"'
    head = f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {counts}>\n<testsuite name="stereolint" {counts}>\n'
    write_text(path, chain([head], chain.from_iterable(map(_case, spool)), ["</testsuite>\n</testsuites>\n"]))


def _case(result: Result) -> Iterator[str]:
    yield f'<testcase classname="stereolint" name="{_text(result.source)}">'
    lines = [_text(line) for line in details(result)]
    if not result.ok:
        tag = "error" if result.verdict == "error" else "failure"
        kind = result.findings[0].category if tag == "failure" and result.findings else result.verdict
        body = "\n".join(lines)
        yield f'<{tag} type="{_text(kind)}" message="{next(iter(lines), "")}">{body}</{tag}>'
        lines = []
    lines += [_text(f"ignored ({finding.reason}): {describe_finding(finding)}") for finding in result.ignored]
    if lines:
        yield "<system-out>" + "\n".join(lines) + "</system-out>"
    yield "</testcase>\n"


def _text(text: str) -> str:
    return escape(printable(text))

"""JUnit XML, which CI servers show as test results: a test case for each bug, and then one for each input."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from stereolint.core.files import PathLike, write_text
from stereolint.core.result import Result
from stereolint.core.text import printable
from stereolint.report.describe import STATE_WORDS, describe_bug, describe_finding, details
from stereolint.triage.bugs import Bug

_BUG_VERDICTS = {"new": "fault", "worse": "fault", "known": "skipped", "ignored": "skipped", "gone": "ok"}


def write_junit(path: PathLike, results: Iterable[Result], verdicts: Counter[str], bugs: Sequence[Bug] = ()) -> None:
    """`verdicts` counts the results, which the head of the file states before they are read."""
    write_text(path, _document(results, verdicts, bugs))


def _document(results: Iterable[Result], verdicts: Counter[str], bugs: Sequence[Bug]) -> Iterator[str]:
    of_bugs = Counter(_BUG_VERDICTS[bug.state] for bug in bugs)
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {_counts(verdicts + of_bugs)}>\n'
    if bugs:
        yield f'<testsuite name="stereolint bugs" {_counts(of_bugs)}>\n'
        yield from map(_bug_case, bugs)
        yield "</testsuite>\n"
    yield f'<testsuite name="stereolint" {_counts(verdicts)}>\n'
    yield from map(_input_case, results)
    yield "</testsuite>\n</testsuites>\n"


def _counts(cases: Counter[str]) -> str:
    return f'tests="{cases.total()}" failures="{cases["fault"]}" errors="{cases["error"]}" skipped="{cases["skipped"]}"'


def _bug_case(bug: Bug) -> str:
    lines = list(describe_bug(bug))
    lines[0] = f"{STATE_WORDS[bug.state]}: {lines[0]}"
    if bug.fails:
        body = _outcome("failure", bug.worst.finding.category, lines)
    elif bug.state == "gone":
        body = _output(lines)
    else:
        body = f'<skipped message="{_text(lines[0])}"/>{_output(lines)}'
    return f'<testcase classname="stereolint.bugs" name="{_text(bug.id)}">{body}</testcase>\n'


def _input_case(result: Result) -> str:
    lines, outcome = list(details(result)), ""
    if not result.ok:
        tag = "error" if result.verdict == "error" else "failure"
        kind = result.findings[0].category if tag == "failure" and result.findings else result.verdict
        lines, outcome = [], _outcome(tag, kind, lines)
    lines += [f"ignored ({finding.reason}): {describe_finding(finding)}" for finding in result.ignored]
    return f'<testcase classname="stereolint" name="{_text(result.source)}">{outcome}{_output(lines)}</testcase>\n'


def _outcome(tag: str, kind: str, lines: list[str]) -> str:
    body = "\n".join(map(_text, lines))
    return f'<{tag} type="{_text(kind)}" message="{_text(next(iter(lines), ""))}">{body}</{tag}>'


def _output(lines: list[str]) -> str:
    return "<system-out>" + "\n".join(map(_text, lines)) + "</system-out>" if lines else ""


def _text(text: str) -> str:
    return escape(printable(text))

"""What a run shows while it goes: results as they come, and a progress bar."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from stereolint.cli.streams import echo
from stereolint.core.progress import compile_listeners
from stereolint.core.result import Result
from stereolint.core.text import printable
from stereolint.report.describe import describe_bug, notes
from stereolint.triage.bugs import Bug

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

NAME_LETTERS = 40
"""How much of the end of a video's name stands beside its bar."""
COLOURS = {
    "ok": "green",
    **dict.fromkeys(("fault", "new", "worse"), "red"),
    **dict.fromkeys(("error", "uncomfortable"), "yellow"),
    **dict.fromkeys(("known", "gone"), "blue"),
}


class Terminal:
    """Prints results and other lines. With `aside` they go to standard error, leaving standard output to JSON."""

    def __init__(self, *, aside: bool = False) -> None:
        self._aside = aside
        self._bar: Progress | None = None
        self._videos: dict[str, TaskID] = {}
        self._has_compiled = False

    def show(self, result: Result, *, always: bool = False, live: bool = False) -> None:
        """Print what the list of bugs will not say of a result. In a `live` capture, a fault also gets a line at once.

        A result that is ok and has nothing to say is only counted, unless `always`.
        """
        lines = [*filter(None, [result.error]), *notes(result)]
        if live and result.findings:
            lines.append(", ".join(dict.fromkeys(finding.category for finding in result.findings)))
        if lines or (always and result.ok):
            word = "uncomfortable" if result.ok and result.is_uncomfortable else result.verdict
            self._print_entry(word, result.source, lines)

    def show_bugs(self, bugs: Sequence[Bug]) -> None:
        """Those that fail are given in full, and the others in a line."""
        for bug in bugs:
            if bug.state != "ignored":
                first, *rest = describe_bug(bug)
                self._print_entry(bug.state, f"{bug.id}  {first}", rest if bug.fails else [])

    def _print_entry(self, word: str, title: str, lines: list[str]) -> None:
        label = typer.style(f"{word:5}", fg=COLOURS[word], bold=True)
        self._print("\n       ".join([f"{label}  {printable(title)}", *map(printable, lines)]))

    def say(self, line: str) -> None:
        self._print(printable(line))

    def advance(self, finished: str = "") -> None:
        if self._bar:
            self._bar.advance(self._bar.task_ids[0])
            if finished in self._videos:
                self._bar.remove_task(self._videos.pop(finished))

    def show_frames(self, name: str, done: int, total: int | None) -> None:
        if self._bar:
            if name not in self._videos:
                self._videos[name] = self._bar.add_task(printable(name)[-NAME_LETTERS:], total=total)
            self._bar.update(self._videos[name], completed=done)

    @contextmanager
    def explaining_compiles(self) -> Iterator[None]:
        """Tell someone who is watching why a first run takes longer."""

        def explain(begins: bool) -> None:
            if begins and not self._has_compiled and sys.stderr.isatty():
                self._has_compiled = True
                self._print("Compiling for this machine, which is done only once.", aside=True)

        compile_listeners.append(explain)
        try:
            yield
        finally:
            compile_listeners.remove(explain)

    @contextmanager
    def progress(self, total: int | None) -> Iterator[None]:
        """Show a bar during the block, if someone is watching."""
        if not sys.stderr.isatty():
            yield
            return
        from rich import progress
        from rich.console import Console

        name = progress.TextColumn("{task.description}", markup=False)
        columns = name, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
        self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self._bar.add_task("inputs", total=total)
        try:
            with self._bar:
                yield
        finally:
            self._bar = None

    def _print(self, text: str, *, aside: bool = False) -> None:
        aside = aside or self._aside
        if self._bar and (aside or sys.stdout.isatty()):
            from rich.text import Text

            self._bar.console.print(Text.from_ansi(text), soft_wrap=True)
        else:
            echo(text, err=aside)

"""The table of commands, and the one place where errors become messages and exit statuses.

A command is a plain function, which may return its exit status. Its module imports nothing heavy at the top.
"""

import inspect
import io
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from stereolint import __version__
from stereolint.cli.statuses import ERROR_STATUS
from stereolint.cli.streams import echo
from stereolint.core.errors import explain
from stereolint.core.text import printable

# What the user types, and the "module:function" of `commands` that it runs.
COMMANDS = {
    "check": "check:check",
    "comfort": "comfort:comfort",
    "adjust": "adjust:adjust",
    "capture webxr": "capture.webxr:webxr",
    "capture openxr": "capture.openxr:openxr",
    "capture window": "capture.screens:window",
    "capture quest": "capture.screens:quest",
    "accept": "accept:accept",
    "eval": "evaluate:evaluate",
    "synth": "synth:synth",
    "train detector": "train.detector:train_detector",
    "train stereoid": "train.stereoid:train_stereoid",
    "train depth": "train.stereoid:train_depth",
    "reproduce stereoid": "train.stereoid:reproduce_stereoid",
    "train comfort": "train.vcarl:train_comfort",
    "train agent": "train.vcarl:train_agent",
    "reproduce vcarl": "train.vcarl:reproduce_vcarl",
}
# What `stereolint --help` says of each first word, so that it need not import a command.
SUMMARIES = {
    "check": "Find what one eye shows wrongly.",
    "comfort": "Score how comfortable the depth is.",
    "adjust": "Make the depth comfortable.",
    "capture": "Take pairs from a running app.",
    "accept": "Record findings as known, so that only new ones fail.",
    "eval": "Measure a method on labelled folders.",
    "synth": "Render labelled stereo scenes.",
    "train": "Train the networks.",
    "reproduce": "Regenerate the experiments of the two papers.",
}


def run(args: Sequence[str] | None) -> None:
    """Run the command that `args` names, or else the one that the user typed, and exit."""
    words = sys.argv[1:] if args is None else args
    first_word = next((word for word in words if not word.startswith("-")), None)
    app = _build_app(first_word)
    # On Windows, Typer does the shell's expanding. Unasked, it would read shot[1].png as a pattern for shot1.png.
    # What follows `capture` is an address or another program's arguments, and is never a pattern.
    has_pattern = first_word != "capture" and any(re.search(r"^~|[*?]", word) for word in words)
    app(args, prog_name="stereolint", windows_expand_args=has_pattern)


def _build_app(first_word: str | None) -> typer.Typer:
    """The app, with only the commands under `first_word` loaded. The others are there to be listed."""
    app = _new_app(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(_root)
    for word, summary in SUMMARIES.items():
        if word != first_word:
            app.command(word, help=summary)(lambda: None)
        elif word in COMMANDS:
            app.command(word)(_load(word))
        else:
            group = _new_app(help=summary)
            app.add_typer(group, name=word)
            for words in COMMANDS:
                if words.startswith(f"{word} "):
                    group.command(words.split()[1])(_load(words))
    return app


def _load(words: str) -> Callable[..., None]:
    module, function = COMMANDS[words].split(":")
    return as_command(getattr(import_module(f"stereolint.cli.commands.{module}"), function))


def _new_app(**options: Any) -> typer.Typer:
    # Rich's help would take longer to import than all the rest of `--help`.
    return typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, **options)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"stereolint {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A linter for stereo pictures: finds one-eye bugs, scores depth comfort and fixes the depth.

    Exit status: 0 nothing found, 1 faults found, 2 some input could not be judged or the call was wrong.
    """


def as_command(function: Callable[..., int | None]) -> Callable[..., None]:
    """Wrap a command for Typer, spreading each parameter whose type is a dataclass into that class's options."""
    parameters = _parameters(function)
    groups: dict[str, Any] = {name: own.annotation for name, own in parameters.items() if is_dataclass(own.annotation)}
    options: dict[str, inspect.Parameter] = {}
    for name, own in parameters.items():
        options |= _parameters(groups[name]) if name in groups else {name: own}

    @wraps(function)
    def command(**values: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a narrow code page must not lose the results
        try:
            made = {name: group(**{key: values[key] for key in _parameters(group)}) for name, group in groups.items()}
            status = function(**{name: (values | made)[name] for name in parameters})
        except (typer.Exit, typer.Abort, typer.BadParameter):
            raise
        except Exception as error:
            echo("\n".join(map(printable, f"error: {explain(error)}".split("\n"))), err=True)
            status = ERROR_STATUS
        raise typer.Exit(status or 0)

    keywords = [option.replace(kind=option.KEYWORD_ONLY) for option in options.values()]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {name: option.annotation for name, option in options.items()}
    return command


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(function, eval_str=True).parameters)

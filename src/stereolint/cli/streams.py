"""Writing to a standard stream that nobody may be reading, as after `| head`."""

import os
import sys
from typing import TextIO

import typer

from stereolint.core.text import printable


def say(line: str, *, err: bool = False) -> None:
    """Print a line that may hold a user's text."""
    echo(printable(line), err=err)


def echo(text: str, *, err: bool = False) -> None:
    """Print a line if that is possible. The files and the exit status are still wanted if it is not."""
    try:
        typer.echo(text, err=err)
    except OSError:
        silence(sys.stderr if err else sys.stdout)


def silence(stream: TextIO) -> None:
    """Drop all further output to a broken stream, which Python would otherwise complain of as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

"""Tables for the studies' reports."""

import re
from collections.abc import Iterable, Sequence

from stereolint.core.text import printable


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown section that holds one table, and also reads well in a terminal."""
    lines = [[re.sub(r"[\\|<>\[\]`*]", r"\\\g<0>", printable(str(cell))) for cell in row] for row in (head, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    body = ("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
    return "\n".join([f"## {title}", "", *body, ""])

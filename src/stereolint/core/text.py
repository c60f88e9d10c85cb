"""Small pieces of wording that every output shares."""

from unicodedata import category


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file name cannot steer a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() or category(one) == "Zs" else ascii(one)[1:-1] for one in text)


def counted(number: int, noun: str) -> str:
    """Such as "1 fault" or "2,000 faults"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

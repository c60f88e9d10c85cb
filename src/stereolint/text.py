"""Small pieces of wording that every output shares."""


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file name cannot steer a terminal or break XML."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def counted(number: int, noun: str) -> str:
    """Such as "1 fault" or "2,000 faults"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

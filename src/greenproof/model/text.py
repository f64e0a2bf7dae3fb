"""Phrases for messages, and making foreign text safe to show."""

import re
from collections.abc import Iterable, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counted(number: int, singular: str, plural: str) -> str:
    """A number with the words that agree with it: `counted(2, "is red", "are red")` is "2 are red"."""
    return f"{number:,} {singular if number == 1 else plural}"


def some(names: Iterable[str], limit: int = 3) -> str:
    """The first few names, and how many more there are."""
    unique = list(dict.fromkeys(names))
    rest = len(unique) - limit
    return ", ".join(unique[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def clip(text: str, width: int = 160) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 3] + "..."


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table with names on the left, and figures set to the right."""
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, rest)]).rstrip() for name, *cells in rows]


def printable(text: str) -> str:
    """Spell out control codes, line breaks and direction overrides, so that text stays text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def defused(text: str) -> str:
    """CI runners obey a line that starts with "::", and "##[" anywhere."""
    return re.sub(r"(?m)^\s*(?:\x1b\[\d+m)*:(?=:)|##(?=\[)", r"\g<0>\\", text)

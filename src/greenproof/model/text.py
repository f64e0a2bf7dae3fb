"""Turns a file's bytes into text, makes foreign text safe to show, and builds phrases for messages."""

import re
from collections.abc import Iterable, Sequence

PROSE_SUFFIXES = (".md", ".rst", ".adoc")


def file_text(data: bytes) -> str:
    """A file's text, with no byte order mark, and with LF for CRLF. What is not UTF-8 becomes U+FFFD."""
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def count(number: int, noun: str) -> str:
    """A number with a regular noun: `count(2, "test")` is "2 tests"."""
    return counted(number, noun, f"{noun}s")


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
    start = text[: width * 20]  # enough to fill the line, without splitting all of a huge text
    line = " ".join(start.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table with names on the left, and figures set to the right."""
    name_width, *figure_widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = []
    for name, *figures in rows:
        cells = [name.ljust(name_width), *map(str.rjust, figures, figure_widths)]
        lines.append("  ".join(cells).rstrip())
    return lines


def printable(text: str) -> str:
    """Spell out control codes, line breaks and direction overrides, so that text stays text."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def defused(text: str) -> str:
    """Breaks up what a CI runner would obey as a command: "::" at the start of a line, and "##[" anywhere."""
    # A backslash goes after the first ":", which may follow colour codes, or after the "##".
    return re.sub(r"(?m)^\s*(?:\x1b\[\d+m)*:(?=:)|##(?=\[)", r"\g<0>\\", text)

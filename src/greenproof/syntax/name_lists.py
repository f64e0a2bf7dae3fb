"""Looks names and words up in lists that are kept as plain data."""

from collections.abc import Iterable
from functools import cache

from greenproof.syntax.patterns import NameSet, pattern

_NAME_PART = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_listed(dotted: str, names: tuple[str, ...]) -> bool:
    """Whether a dotted name ends in one of the names, which may hold the wildcards of a `NameSet`.

    For example, `app.time.perf_counter_ns` is listed in `("time.perf_counter*",)`.
    """
    return bool(dotted) and dotted in _as_set(names)


@cache
def _as_set(names: tuple[str, ...]) -> NameSet:
    return NameSet(*names, any_owner=True)


def contains_any(text: str, fragments: Iterable[str]) -> bool:
    """Whether one of the lower-case fragments occurs anywhere in the text, in any case."""
    lowered = text.lower()
    return any(fragment in lowered for fragment in fragments)


def name_parts(text: str) -> set[str]:
    """The lower-case words of which names are made: `isWin32` and `IS_WIN` both give `is` and `win`."""
    return {part.lower() for part in _NAME_PART.findall(text)}

"""Takes out of a test script the options that must not be in a run.

They watch, stop early, write snapshots, choose a report, or run only what git says has changed.
Each tool lists its own, since one letter means different things: `-w` is Jest's number of workers
and Mocha's watch mode.
"""

import re
from collections import deque
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_SWITCH_VALUE = re.compile(r"\d+|true|false")


class DroppedOptions(NamedTuple):
    """Options by what follows them. Names are in camel case, and `*` stands for any ending."""

    switches: tuple[str, ...]  # nothing, or a number or truth value
    with_value: tuple[str, ...]
    with_list: tuple[str, ...] = ()  # every word up to the next option


def kept_arguments(words: Sequence[str], dropped: DroppedOptions, *, coverage: bool = False) -> list[str]:
    """The shell words that are left when each dropped option has taken its values with it."""
    kept, remaining = [], deque(words)
    while remaining:
        word = remaining.popleft()
        option, equals, _ = word.partition("=")
        name = _camel_case(option)
        value_count = _count_values(name, remaining, dropped)
        if value_count is None or (coverage and "coverage" in name.lower()):
            kept.append(word)
        elif not equals:
            for _ in range(value_count):
                remaining.popleft()
    return kept


def _count_values(name: str, following: Sequence[str], dropped: DroppedOptions) -> int | None:
    """How many of the following words belong to a dropped option. None if it is not dropped."""
    if _is_among(name, dropped.switches):
        return 1 if following and _SWITCH_VALUE.fullmatch(following[0]) else 0
    if _is_among(name, dropped.with_value):
        return min(1, len(following))
    if _is_among(name, dropped.with_list):
        options_at = (index for index, word in enumerate(following) if word.startswith("-"))
        return next(options_at, len(following))
    return None


def _is_among(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _camel_case(option: str) -> str:
    """`--watch-all` and `--no-watchAll` as `--watchAll`."""
    positive = re.sub("^--no-", "--", option)
    return re.sub(r"(?<=\w)-(\w)", lambda found: found[1].upper(), positive)

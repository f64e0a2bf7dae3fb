"""Regular expressions that are compiled on first use. A scan needs few of them, and each takes a while."""

import re
from typing import Any, cast

# Each wildcard as `re.escape` spells it, and what it stands for.
_WILDCARDS = {r"\*\*": r"[\w.]*", r"\*": r"\w*", r"\[A\-Z\]": "[A-Z]", r"\[a\-z\]": "[a-z]"}


class _Pattern:
    """Acts as a compiled pattern. Each method is fetched from the real one on first use, and then kept."""

    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        self.__dict__[name] = method = getattr(re.compile(self._source, self._flags), name)
        return method


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Pattern(source, flags))


class NameSet:
    """A set of names, which may hold wildcards.

    `*` stands for any part of one word, `**` for any text of words and dots, and `[A-Z]` or `[a-z]` for one
    of those letters. So `"console.log" in NameSet("print", "console.*")`. With `any_owner`, a name may also
    come after a dot, so that `time.sleep` is in a set of just `sleep`.
    """

    def __init__(self, *names: str, ignore_case: bool = False, any_owner: bool = False) -> None:
        # Plain names are looked up in a set, since a long expression is slow to compile.
        self._plain = set() if ignore_case or any_owner else set(filter(_has_no_wildcard, names))
        others = [name for name in names if name not in self._plain]
        source = "|".join(map(_as_regex, others)) or "(?!)"  # the latter matches nothing
        if any_owner:
            source = rf"(.*\.)?({source})"
        self._pattern = pattern(source, re.IGNORECASE if ignore_case else 0)

    def __contains__(self, name: str) -> bool:
        return name in self._plain or self._pattern.fullmatch(name) is not None


def _has_no_wildcard(name: str) -> bool:
    return "*" not in name and "[" not in name


def _as_regex(name: str) -> str:
    regex = re.escape(name)
    for wildcard, meaning in _WILDCARDS.items():
        regex = regex.replace(wildcard, meaning)
    return regex

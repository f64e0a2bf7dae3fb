"""Regular expressions that are compiled on first use. A scan needs few of them, and each takes a while."""

import re
from typing import Any, cast


class _Pattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        self.__dict__[name] = method = getattr(re.compile(self._source, self._flags), name)
        return method


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Pattern(source, flags))

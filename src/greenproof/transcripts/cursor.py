"""Walks JSON of any size, holding one value at a time.

The standard decoder does the parsing: logs written by Python hold NaN, which streaming parsers refuse.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import IO, Any

MAX_RECORD = 32 * 2**20  # characters
_CHUNK = 2**18
_SOLID = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False)


class Broken(Exception):
    """Nothing more can be read. `at_end` says that the text merely stops short."""

    def __init__(self, *, at_end: bool) -> None:
        self.at_end = at_end


class Cursor:
    def __init__(self, file: IO[str], start: str = "") -> None:
        self._file, self._text, self._at = file, start, 0

    def _more(self) -> bool:
        rest = self._text[self._at :]
        chunk = self._file.read(max(_CHUNK, len(rest)))
        self._text, self._at = rest + chunk, 0
        return bool(chunk)

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while not (found := _SOLID.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            raise Broken(at_end=not found)
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        if len(self._text) - self._at < 64:  # or a number could be split between two chunks
            self._more()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                short = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                if not short or len(self._text) - self._at > MAX_RECORD:
                    raise Broken(at_end=False) from None
                if not self._more():
                    raise Broken(at_end=True) from None
            except (RecursionError, ValueError):
                raise Broken(at_end=False) from None
            else:
                return value

    def _each(self, brackets: str) -> Iterator[None]:
        self._take(brackets[0])
        if self.peek() == brackets[1]:
            self._take(brackets[1])
            return
        yield
        while self._take("," + brackets[1]) == ",":
            yield

    def items(self, read: Callable[[], Any]) -> Iterator[Any]:
        for _ in self._each("[]"):
            yield (item := read())
            _drain(item)

    def fields(self, read: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
        for _ in self._each("{}"):
            key = str(self.value())
            self._take(":")
            yield key, (value := read(key))
            _drain(value)

    def skip(self) -> None:
        """Pass over a value without holding more than one of its members."""
        if self.peek() == "[":
            _drain(self.items(self.value))
        elif self.peek() == "{":
            _drain(self.fields(lambda key: self.value()))
        else:
            self.value()


def _drain(value: Any) -> None:
    if isinstance(value, Iterator):
        deque(value, maxlen=0)

"""What a model is shown, in parts that fit its context; and finding what it quotes from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from greenproof.system.llm import estimate

_LINE_CHARACTERS = 500  # a longer line goes on in the next
_LEAST_QUOTE = 8  # characters, unless it is a whole line
_MOST_QUOTED_LINES = 40
_GUTTER = re.compile(r"\s*\d*\s*[-+]?\s*\||\s*[-+]")


class Line(NamedTuple):
    """`own` marks the author's work, on which alone a fault can be pinned."""

    heading: str
    gutter: str
    text: str
    number: int
    own: bool
    path: str = ""


class Part:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = lines

    @cached_property
    def text(self) -> str:
        """Every line of foreign text has a gutter, so none can pose as a heading."""
        return "\n".join(
            "\n".join([f"=== {heading}", *(f"{line.gutter}|{line.text}" for line in lines)])
            for heading, lines in groupby(self.lines, key=lambda line: line.heading)
        )

    @cached_property
    def _plain(self) -> list[tuple[str, Line]]:
        return [(squeezed(line.text), line) for line in self.lines]

    def find(self, quote: str, near: int, path: str = "", *, own: bool = False) -> list[Line]:
        """The lines that are quoted, or none unless they all exist. `near` and `path` choose among twins."""
        found: list[Line] = []
        quoted = [text for text in quote.split("\n") if text.strip() not in ("", "...")]
        for text in quoted[:_MOST_QUOTED_LINES]:
            gutter = _GUTTER.match(text)
            bare = text[gutter.end() :] if gutter else text
            twins = self._holding(text) or self._holding(bare)
            if twins:
                found.append(
                    min(twins, key=lambda t: (t.path != path, own and not t.own, abs(t.number - near)))
                )
            elif bare.strip():
                return []
        return list(dict.fromkeys(found)) if not own or any(line.own for line in found) else []

    def _holding(self, quote: str) -> list[Line]:
        sought = squeezed(quote)
        long = len(sought) >= _LEAST_QUOTE
        return [
            line for plain, line in self._plain if sought and (sought in plain if long else sought == plain)
        ]


def squeezed(text: str) -> str:
    return " ".join(text.split())


def _cost(line: Line) -> int:
    return estimate(f"{line.gutter}|{line.text}\n")


class Packer:
    """Fills parts of at most `room_tokens`. Each begins with `overlap_tokens` of the one before."""

    def __init__(self, room_tokens: int, overlap_tokens: int = 0) -> None:
        self._room, self._overlap = room_tokens, overlap_tokens
        self._lines: list[Line] = []
        self._used = 0
        self._fresh = False

    def add(self, block: Iterable[Line]) -> Iterator[Part]:
        """The parts that this fills. A block is split only if no part could hold it."""
        lines = [
            line._replace(text=line.text[at : at + _LINE_CHARACTERS])
            for line in block
            for at in range(0, len(line.text) or 1, _LINE_CHARACTERS)
        ]
        if self._room - self._used < sum(map(_cost, lines)) <= self._room - self._overlap:
            yield from self.close()
        for line in lines:
            if self._used + self._price(line) > self._room:
                yield from self.close()
            self._put(line)
            self._fresh = True

    def _price(self, line: Line) -> int:
        same = self._lines and self._lines[-1].heading == line.heading
        return _cost(line) + (0 if same else estimate(f"=== {line.heading}\n"))

    def _put(self, line: Line) -> None:
        self._used += self._price(line)
        self._lines.append(line)

    def close(self) -> Iterator[Part]:
        lines, fresh = self._lines, self._fresh
        self._lines, self._used, self._fresh = [], 0, False
        start, kept = len(lines), 0
        while (
            start
            and (kept := kept + _cost(lines[start - 1]) + estimate(lines[start - 1].heading) + 2)
            <= self._overlap
        ):
            start -= 1
        for line in lines[start:]:
            self._put(line)
        if fresh:
            yield Part(lines)

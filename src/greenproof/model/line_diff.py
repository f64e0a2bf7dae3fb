"""Finds which lines differ between two texts, in time that grows about as fast as their length.

`difflib` matches well, but its work can grow with the square of the length, or the cube. So its work is
counted. Texts that would take too much are cut at the lines that occur once in each, and matched piece by
piece. A piece that still takes too much counts as replaced whole: the result may call an unchanged line
changed, and never the reverse.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

Lines = Sequence[bytes]
Hunk = tuple[range, range]  # the positions replaced in the old text, and those in their place in the new

# A person's signed approval of an edit holds digests of its hunks. Changing these figures changes the hunks
# of some large edits, whose approvals then no longer count.
_COMPARISONS_FOR_ANY_TEXT = 2_000_000
_COMPARISONS_PER_LINE = 100


class _TooCostly(Exception):
    pass


class _CountingMatcher(SequenceMatcher[bytes]):
    """Raises `_TooCostly` before a search that would take it past its allowance of comparisons."""

    b2j: dict[bytes, list[int]]  # where each line stands in the new text

    def __init__(self, old: Lines, new: Lines, extra_comparisons: int) -> None:
        super().__init__(None, old, new)
        self._comparisons_left = extra_comparisons + _COMPARISONS_PER_LINE * (len(old) + len(new))
        costs = (1 + len(self.b2j.get(line, ())) for line in old)
        self._cost_before = list(accumulate(costs, initial=0))

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self._comparisons_left -= self._cost_before[-1 if ahi is None else ahi] - self._cost_before[alo]
        if self._comparisons_left < 0:
            raise _TooCostly
        return super().find_longest_match(alo, ahi, blo, bhi)


def hunks(old: Lines, new: Lines) -> list[Hunk]:
    """In order, with positions counted from 0. At least one unchanged line stands between two hunks."""
    whole = _trimmed(old, new, (range(len(old)), range(len(new))))
    try:
        return _matched(old, new, whole, _COMPARISONS_FOR_ANY_TEXT)
    except _TooCostly:
        pass
    found = []
    for between in _between_anchors(old, new, whole):
        piece = _trimmed(old, new, between)
        try:
            found += _matched(old, new, piece, extra_comparisons=0)
        except _TooCostly:
            found.append(piece)
    return found


def _trimmed(old: Lines, new: Lines, piece: Hunk) -> Hunk:
    """Without the lines with which both sides start or end."""
    before, after = piece
    while before and after and old[before[0]] == new[after[0]]:
        before, after = before[1:], after[1:]
    while before and after and old[before[-1]] == new[after[-1]]:
        before, after = before[:-1], after[:-1]
    return before, after


def _matched(old: Lines, new: Lines, piece: Hunk, extra_comparisons: int) -> list[Hunk]:
    before, after = piece
    if not before and not after:
        return []
    matcher = _CountingMatcher(
        old[before.start : before.stop], new[after.start : after.stop], extra_comparisons
    )
    return [
        (before[old_start:old_stop], after[new_start:new_stop])
        for operation, old_start, old_stop, new_start, new_stop in matcher.get_opcodes()
        if operation != "equal"
    ]


def _between_anchors(old: Lines, new: Lines, piece: Hunk) -> list[Hunk]:
    """An anchor is a line that occurs once on each side, and has kept its order among the other anchors."""
    before, after = piece
    in_new = _single_lines(new, after)
    pairs = [(place, in_new[line]) for line, place in _single_lines(old, before).items() if line in in_new]
    pieces = []
    old_start, new_start = before.start, after.start
    for old_stop, new_stop in [*_longest_rising(pairs), (before.stop, after.stop)]:
        pieces.append((range(old_start, old_stop), range(new_start, new_stop)))
        old_start, new_start = old_stop + 1, new_stop + 1
    return pieces


def _single_lines(lines: Lines, places: range) -> dict[bytes, int]:
    counts = Counter(lines[places.start : places.stop])
    return {lines[place]: place for place in places if counts[lines[place]] == 1}


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, in their order, whose second members rise."""
    lowest_ends: list[int] = []  # of the rising runs of each length
    lengths = []  # of the longest run that ends with each pair
    for _, place in pairs:
        shorter = bisect_left(lowest_ends, place)
        lowest_ends[shorter : shorter + 1] = [place]  # replaces that entry, or appends one
        lengths.append(shorter + 1)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(run):
            run.append(pair)
    return run[::-1]

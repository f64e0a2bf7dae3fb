"""Pairs each old test with what became of it, across renames, moves, splits and parametrisation."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from greenproof.languages.model import LITERAL, PARAMETER, Key, Piece, Row, TestCase

Fact = tuple[int, frozenset[Key]]  # a step after the steps that prepare it, and its row's markers


class Fate(Enum):
    KEPT = auto()  # checks the same or more, perhaps elsewhere
    SKIPPED = auto()
    DELETED = auto()
    REWRITTEN = auto()


@dataclass(frozen=True, eq=False)
class TestEdit:
    old: TestCase
    new: tuple[TestCase, ...]
    kept: bool

    @cached_property
    def removed(self) -> list[Piece]:
        return _only_in(_pieces([self.old]), _pieces(self.new))

    @cached_property
    def added(self) -> list[Piece]:
        return _only_in(_pieces(self.new), _pieces([self.old]))

    @cached_property
    def fate(self) -> Fate:
        if self.kept or not self.new:
            return Fate.KEPT if self.kept else Fate.DELETED
        skips = sum(piece.skips for piece in self.added)
        marked = any(marker.skips for test in self.new for marker in test.markers - self.old.markers)
        return (
            Fate.SKIPPED if marked or skips > sum(piece.skips for piece in self.removed) else Fate.REWRITTEN
        )

    @cached_property
    def tokens(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """What left and what came, without the surroundings: equal for identical rewrites."""
        old, new = (Counter(_words_in(side)) for side in (self.removed, self.added))
        return tuple(sorted(old - new)), tuple(sorted(new - old))

    @property
    def new_values(self) -> list[str]:
        """The new literals, if nothing but literals changed."""
        gone, come = self.tokens
        only = all(token.startswith(LITERAL) for token in (*gone, *come))
        return [token[1:] for token in come] if only else []

    @property
    def loses_assertions(self) -> bool:
        return sum(test.assertions for test in self.new) < self.old.assertions

    @property
    def loses_an_equality(self) -> bool:
        return "==" in self.tokens[0]

    def only_renames(self, old_module: str, new_module: str) -> bool:
        """Whether the test is as it was, but for the dotted path of a module that has moved."""
        old, new = old_module.split("."), new_module.split(".")

        def follows(before: str, after: str) -> bool:
            tails = (
                (".".join(old[start:]), ".".join(new[start:])) for start in range(min(len(old), len(new)))
            )
            return before == after or any(
                f"{before}.".startswith(f"{a}.") and after == b + before[len(a) :] for a, b in tails
            )

        ours, theirs = (
            [token for piece in _pieces(tests) for token in piece.key] for tests in ([self.old], self.new)
        )
        return len(ours) == len(theirs) and all(map(follows, ours, theirs))

    @property
    def narrows(self) -> bool:
        """Whether it runs fewer rows, or carries a new mark by which CI could leave it out."""
        marked = any(test.markers - self.old.markers for test in self.new)
        return marked or sum(map(_row_count, self.new)) < _row_count(self.old)

    @property
    def place(self) -> tuple[str, int]:
        if not self.new:
            return self.old.path, self.old.line
        skips = [piece for piece in self.added if piece.skips] if self.fate is Fate.SKIPPED else []
        return self.new[0].path, next((piece.line for piece in skips or self.added), self.new[0].line)


def _words_in(pieces: Iterable[Piece]) -> Iterator[str]:
    for token in (token for piece in pieces for token in piece.key if token[:1] != "$"):
        yield from token.split(".") if token[:1].isidentifier() else [token]


def _row_count(test: TestCase) -> int:
    return sum(len(table.rows) for table in test.tables) if test.tables else 1


def _pieces(tests: Iterable[TestCase]) -> list[Piece]:
    found: list[Piece] = []
    for test in tests:
        found += [*test.steps, *test.markers, *test.context]
        found += [row.piece for table in test.tables for row in table.rows]
    return sorted(found, key=lambda piece: (piece.line, piece.key))


def _only_in(these: list[Piece], those: list[Piece]) -> list[Piece]:
    keys = {piece.key for piece in those}
    differing = [piece for piece in these if piece.key not in keys and piece.text]
    # One new variable renumbers the rest, which changes their keys but not their text.
    texts = {piece.text for piece in those}
    return [piece for piece in differing if piece.text not in texts] or (
        [piece for piece in differing if not any(token[:1] == "$" for token in piece.key)]
    )


def _facts(test: TestCase) -> Iterator[Fact]:
    """Each step with all that prepares it, once for every row. A test is kept if all of these are."""
    rows: list[tuple[tuple[str, ...], Row | None]] = [(t.names, row) for t in test.tables for row in t.rows]
    for names, row in rows if test.tables else [((), None)]:
        values = dict(zip((PARAMETER + name for name in names), row.values if row else (), strict=False))
        mentioned = {token for step in test.steps for token in step.key} if row else set()
        # A value that no step names still reaches the test, through a fixture.
        chain = hash(row.values if row and not (values and mentioned.issuperset(values)) else ())
        for step in test.steps or [Piece((), "", 0)]:
            key = (
                tuple(part for token in step.key for part in values.get(token, (token,)))
                if values
                else step.key
            )
            fact = hash((chain, key))
            yield fact, row.markers if row else frozenset()
            if not step.only_asserts:
                chain = fact


class _Successors:
    """Finds which of the new tests check all that an old one did."""

    def __init__(
        self, tests: Sequence[TestCase], arrivals: Iterable[TestCase], moved_support: Collection[Piece]
    ) -> None:
        self._arrivals = {id(test) for test in arrivals}
        self._moved_support = moved_support
        self._holders: dict[Fact, list[TestCase]] = defaultdict(list)
        for test in tests:
            if all(table.rows for table in test.tables):
                for fact in set(_facts(test)):
                    self._holders[fact].append(test)

    def of(self, old: TestCase, likely: TestCase | None) -> tuple[TestCase, ...]:
        found: list[TestCase] = []
        verdicts: dict[int, bool] = {}

        def fits(new: TestCase) -> bool:
            if id(new) not in verdicts:
                # A twin that was always in another file may stand among other fixtures.
                eligible = id(new) in self._arrivals or new is likely or new.path == old.path
                verdicts[id(new)] = eligible and self._same_surroundings(old, new)
            return verdicts[id(new)]

        # The last steps are the most telling, and their holders mostly hold the first ones too.
        for fact, markers in reversed(list(_facts(old))):
            holders = self._holders.get((fact, markers), []) + (
                self._holders[fact, frozenset()] if markers else []
            )
            if any(holder is known for holder in holders for known in found):
                continue
            holder = next(filter(fits, sorted(holders, key=lambda holder: holder is not likely)), None)
            if holder is None:
                return ()
            found.append(holder)
        return tuple(found)

    def _same_surroundings(self, old: TestCase, new: TestCase) -> bool:
        for piece in new.context - old.context:
            if piece.ambient or not piece.name or piece.name in old.mentions:
                return False
        for piece in old.context - new.context:
            if (
                piece.ambient
                or not piece.name
                or (piece.name in new.mentions and piece not in self._moved_support)
            ):
                return False
        return new.markers <= old.markers


def pair(
    old_tests: Sequence[TestCase],
    new_tests: Sequence[TestCase],
    renames: Mapping[str, str],
    moved_support: Collection[Piece],
) -> tuple[list[TestEdit], list[TestCase]]:
    """What became of each old test that is not exactly as it was, and the tests that are wholly new."""
    unclaimed = {(test.path, test.name): test for test in new_tests}
    namesakes = [(old, unclaimed.pop((renames.get(old.path, old.path), old.name), None)) for old in old_tests]
    changed = [(old, new) for old, new in namesakes if old != new]
    successors = _Successors(new_tests if changed else (), unclaimed.values(), moved_support)
    by_name = {test.name[-1]: test for test in unclaimed.values()}
    edits, lost = [], []
    for old, new in changed:
        marked = new is not None and not new.markers <= old.markers
        if not marked and (kept := successors.of(old, new or by_name.get(old.name[-1]))):
            edits.append(TestEdit(old, kept, kept=True))
            for test in kept:
                unclaimed.pop((test.path, test.name), None)
        elif new:
            edits.append(TestEdit(old, (new,), kept=False))
        else:
            lost.append(old)
    likeness = _Likeness(unclaimed.values())
    for old in lost:
        new = likeness.nearest(old)
        edits.append(TestEdit(old, (new,) if new else (), kept=False))
        if new:
            unclaimed.pop((new.path, new.name), None)
    return edits, list(unclaimed.values())


class _Likeness:
    """Finds the new test that a renamed and rewritten one most resembles."""

    _COMMON = 50  # a word in more tests than this identifies none of them

    def __init__(self, tests: Iterable[TestCase]) -> None:
        self._tests = [(test, self._words(test)) for test in tests]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, (_, words) in enumerate(self._tests):
            for word in words:
                self._holders[word].append(number)

    @staticmethod
    def _words(test: TestCase) -> set[str]:
        pieces = [*test.steps, *(row.piece for table in test.tables for row in table.rows)]
        tokens = {token for piece in pieces for token in piece.key if token[:1] not in ("(", ")", "$")}
        return tokens | {test.name[-1]}

    def nearest(self, old: TestCase) -> TestCase | None:
        words = self._words(old)
        telling = (self._holders[word] for word in words if len(self._holders[word]) <= self._COMMON)

        def score(number: int) -> float:
            test, theirs = self._tests[number]
            return (
                len(words & theirs) / min(len(words | theirs), 2 * len(words))
                + (test.name[-1] == old.name[-1]) / 2
            )

        best = max(sorted({number for numbers in telling for number in numbers}), key=score, default=None)
        return self._tests[best][0] if best is not None and score(best) >= 0.5 else None

"""Pairs each old test with what became of it, across renames, moves, splits and parametrisation."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cache, cached_property

from msgspec import Struct

from greenproof.syntax.claim_index import ClaimIndex
from greenproof.syntax.claims import Claim, History
from greenproof.syntax.code import WORD
from greenproof.syntax.keys import LITERAL
from greenproof.syntax.model import TestCase
from greenproof.syntax.scopes import Piece, defined


class Fate(Enum):
    KEPT = auto()  # checks the same or more, perhaps elsewhere
    SKIPPED = auto()
    DELETED = auto()
    REWRITTEN = auto()


class TestEdit(Struct, frozen=True, eq=False, dict=True):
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
    return len(test.rows) if test.setting.tables else 1


def _pieces(tests: Iterable[TestCase]) -> list[Piece]:
    found: list[Piece] = []
    for test in tests:
        found += [*test.steps, *test.markers, *test.context, *test.rows]
    return sorted(found, key=lambda piece: (piece.line, piece.key))


def _only_in(these: list[Piece], those: list[Piece]) -> list[Piece]:
    keys = {piece.key for piece in those}
    differing = [piece for piece in these if piece.key not in keys and piece.text]
    # One new variable renumbers the rest, which changes their keys but not their text.
    texts = {piece.text for piece in those}
    return [piece for piece in differing if piece.text not in texts] or (
        [piece for piece in differing if not any(token[:1] == "$" for token in piece.key)]
    )


def covers(new: Claim, old: Claim) -> bool:
    """Whether the new claim is reached, and can fail, whenever the old one was and could."""
    guards = {guard.shape for guard in old.guards}
    return new.hidden in ("", old.hidden) and all(guard.shape in guards for guard in new.guards)


class _Successors:
    """Finds which of the new tests make every claim of an old one, after the same preparation."""

    def __init__(self, tests: Iterable[TestCase], is_explained: Callable[[Piece], bool]) -> None:
        self._is_explained = is_explained
        self._asserted: dict[int, ClaimIndex] = defaultdict(ClaimIndex)  # by setting
        self._makers: dict[Claim, TestCase] = {}
        self._holders: dict[int, list[tuple[TestCase, Claim]]] = defaultdict(list)  # by what they have run
        for test in tests:
            ran: set[int] = set()
            for claim in test.claims:
                if claim.asserts:
                    self._asserted[claim.setting].add(claim)
                    self._makers[claim] = test
                history: History | None = (
                    claim.history if claim.asserts else claim.history.then(claim.condition)
                )
                while history is not None and history.digest not in ran:
                    ran.add(history.digest)
                    self._holders[history.digest].append((test, claim))
                    history = history.earlier

    def _holding(self, old: Claim, likely: TestCase | None) -> Iterator[TestCase]:
        if not old.asserts:
            found = self._holders.get(old.history.then(old.condition).digest, [])
            found = (
                found or [(likely, new) for new in likely.claims if new.condition.holds(old.condition)]
                if likely
                else found
            )
            return (test for test, new in found if not new.hidden)
        implying = self._asserted[old.setting].implying(old)
        return (self._makers[new] for new in implying if covers(new, old))

    def of(self, old: TestCase, likely: TestCase | None) -> tuple[TestCase, ...]:
        found: list[TestCase] = []
        fits = cache(lambda new: self._same_surroundings(old, new))
        claims = [claim for claim in old.claims if claim.hidden != "unreachable"]
        # The last claims are the most telling, and their holders mostly hold the first ones too.
        for claim in reversed(claims):
            holders = sorted(self._holding(claim, likely), key=lambda holder: holder is not likely)
            if any(holder is known for holder in holders for known in found):
                continue
            holder = next(filter(fits, holders), None)
            if holder is None:
                return ()
            found.append(holder)
        return tuple(found) if claims or not likely or not fits(likely) else (likely,)

    def _same_surroundings(self, old: TestCase, new: TestCase) -> bool:
        gone = old.surroundings - new.context
        for piece in gone:
            if (
                piece.ambient
                or not piece.name
                or (piece.name in new.mentions and not self._is_explained(piece))
            ):
                return False
        for piece in new.surroundings - old.context:
            replaces = piece.name in old.mentions and (
                piece.code.kind != "import" or piece.name not in {p.name for p in gone}
            )
            replaces &= not _is_another_types_method(piece, old)
            if (piece.ambient or not piece.name or replaces) and not _serves_another_path(piece, old):
                return False
        return new.markers <= old.markers


def _is_another_types_method(piece: Piece, old: TestCase) -> bool:
    """Go's methods stand beside its functions, and take over no name from them."""
    return any(mark.name == "receiver" and mark[1].name not in old.name for mark in piece.code.marks)


def _serves_another_path(piece: Piece, old: TestCase) -> bool:
    """Whether set-up only gives the tests' own app a further route, as it does for each new test."""
    code = piece.code
    route = re.split(r"[:*{(<]", str(code[1].value))[0].rstrip("/") if code.kind == "call" else ""
    own = defined(old.setting.scopes, code.root.name)
    return (
        route.startswith("/")
        and own is not None
        and own.code.kind == "assign"
        and route not in old.whole_text
    )


def pair(
    old_tests: Sequence[TestCase],
    new_tests: Sequence[TestCase],
    renames: Mapping[str, str],
    is_explained: Callable[[Piece], bool],
) -> tuple[list[TestEdit], list[TestCase]]:
    """What became of each old test that is not exactly as it was, and the tests that are wholly new."""
    namesakes = _namesakes(old_tests, new_tests, renames)
    taken = {id(new) for _, new in namesakes}
    unclaimed = {id(test): test for test in new_tests if id(test) not in taken}
    changed = [(old, new) for old, new in namesakes if old != new]
    candidates = [*unclaimed.values(), *(new for _, new in changed if new)]
    # A duplicate may go if its twin stays; but one in another file may stand among other fixtures.
    deleted = {(old.path, frozenset(WORD.findall(old.function[1].text))) for old, new in changed if not new}
    paths = {path for path, _ in deleted}
    same = (new for old, new in namesakes if new and new.path in paths and old == new)
    candidates += [
        new for new in same if (new.path, frozenset(WORD.findall(new.function[1].text))) in deleted
    ]
    successors = _Successors(candidates if changed else (), is_explained)
    by_name = {test.name[-1]: test for test in unclaimed.values()}
    edits, lost = [], []
    for old, new in changed:
        marked = new is not None and not new.markers <= old.markers
        if not marked and (kept := successors.of(old, new or by_name.get(old.name[-1]))):
            edits.append(TestEdit(old, kept, kept=True))
            for test in kept:
                unclaimed.pop(id(test), None)
        elif new:
            edits.append(TestEdit(old, (new,), kept=False))
        else:
            lost.append(old)
    likeness = _Likeness(unclaimed.values())
    for old in lost:
        new = likeness.nearest(old)
        edits.append(TestEdit(old, (new,) if new else (), kept=False))
        if new:
            unclaimed.pop(id(new), None)
    return edits, list(unclaimed.values())


def _namesakes(
    old_tests: Sequence[TestCase], new_tests: Sequence[TestCase], renames: Mapping[str, str]
) -> list[tuple[TestCase, TestCase | None]]:
    """Several tests may have one name, such as one for each platform. Those that read alike pair first."""
    found: dict[int, TestCase] = {}
    for exact in (True, False):
        taken = {id(test) for test in found.values()}
        free: dict[object, list[TestCase]] = defaultdict(list)
        for new in (new for new in reversed(new_tests) if id(new) not in taken):
            free[new.path, new.name, exact and new.function.text].append(new)
        for old in (old for old in old_tests if id(old) not in found):
            if named := free[renames.get(old.path, old.path), old.name, exact and old.function.text]:
                found[id(old)] = named.pop()
    return [(old, found.get(id(old))) for old in old_tests]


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
        pieces = [*test.steps, *test.rows]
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

"""Finds the new tests that together still check all that an old test checked."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial

from greenproof.syntax.claim_index import ClaimIndex
from greenproof.syntax.claims import Claim, History
from greenproof.syntax.scopes import Piece, defined
from greenproof.syntax.tests import TestCase


def covers(new: Claim, old: Claim) -> bool:
    """Whether the new claim is reached, and can fail, whenever the old one was and could."""
    old_guards = {guard.shape for guard in old.guards}
    return new.hidden in ("", old.hidden) and all(guard.shape in old_guards for guard in new.guards)


class Successors:
    """Indexes new tests by their claims. A claim is an assertion, or only that a step runs through."""

    def __init__(self, tests: Iterable[TestCase], is_explained: Callable[[Piece], bool]) -> None:
        """`is_explained` says whether a test may lose a definition and still mention its name."""
        self._is_explained = is_explained
        self._assertions_by_setting: dict[int, ClaimIndex] = defaultdict(ClaimIndex)
        self._test_of_assertion: dict[Claim, TestCase] = {}
        # By the digest of a series of steps: each test that runs the series, and its first claim that does.
        self._runners_of_steps: dict[int, list[tuple[TestCase, Claim]]] = defaultdict(list)
        for test in tests:
            self._add(test)

    def _add(self, test: TestCase) -> None:
        indexed: set[int] = set()
        for claim in test.claims:
            history: History | None
            if claim.asserts:
                self._assertions_by_setting[claim.setting].add(claim)
                self._test_of_assertion[claim] = test
                history = claim.history
            else:
                history = claim.history.then(claim.condition)
            while history is not None and history.digest not in indexed:
                indexed.add(history.digest)
                self._runners_of_steps[history.digest].append((test, claim))
                history = history.earlier

    def of(self, old: TestCase, likely: TestCase | None) -> tuple[TestCase, ...]:
        """The tests that make every claim of `old` after the same preparation, or none if a claim is lost.

        `likely` is the new test with the same name, which is preferred where several would do.
        """
        fits = cache(partial(self._has_same_surroundings, old))
        claims = [claim for claim in old.claims if claim.hidden != "unreachable"]
        if not claims:
            return (likely,) if likely and fits(likely) else ()
        found: list[TestCase] = []
        # A test that makes the last claims mostly makes the first ones too, so this order finds the fewest.
        for claim in reversed(claims):
            makers = sorted(self._tests_making(claim, likely), key=lambda maker: maker is not likely)
            if any(maker is known for maker in makers for known in found):
                continue
            maker = next(filter(fits, makers), None)
            if maker is None:
                return ()
            found.append(maker)
        return tuple(found)

    def _tests_making(self, old: Claim, likely: TestCase | None) -> list[TestCase]:
        if old.asserts:
            implying = self._assertions_by_setting[old.setting].implying(old)
            return [self._test_of_assertion[new] for new in implying if covers(new, old)]
        runners = self._runners_of_steps.get(old.history.then(old.condition).digest, [])
        if not runners and likely:  # the step may now be a part of an assertion
            runners = [(likely, new) for new in likely.claims if new.condition.holds(old.condition)]
        return [test for test, new in runners if not new.hidden]

    def _has_same_surroundings(self, old: TestCase, new: TestCase) -> bool:
        """Whether the fixtures, set-up and marks, of which the claims say nothing, are as good as before."""
        lost = old.surroundings - new.context
        if any(self._is_missed(piece, new) for piece in lost):
            return False
        lost_names = {piece.name for piece in lost}
        if any(_interferes(piece, old, lost_names) for piece in new.surroundings - old.context):
            return False
        return new.markers <= old.markers

    def _is_missed(self, lost: Piece, new: TestCase) -> bool:
        if lost.ambient or not lost.name:
            return True
        return lost.name in new.mentions and not self._is_explained(lost)


def _interferes(gained: Piece, old: TestCase, lost_names: set[str]) -> bool:
    """Whether something new around a test acts by itself, or takes over a name that the test used."""
    replaces_an_import = gained.code.kind == "import" and gained.name in lost_names
    takes_a_name = (
        gained.name in old.mentions and not replaces_an_import and not _is_another_types_method(gained, old)
    )
    acts_by_itself = gained.ambient or not gained.name
    return (acts_by_itself or takes_a_name) and not _serves_another_route(gained, old)


def _is_another_types_method(piece: Piece, old: TestCase) -> bool:
    """A method that is written outside its type stands beside functions, but takes no name from them."""
    return any(mark.name == "receiver" and mark.last.name not in old.name for mark in piece.code.marks)


def _serves_another_route(piece: Piece, old: TestCase) -> bool:
    """Whether set-up such as `app.get("/new", ...)` only gives the tests' own app a route for a new test."""
    call = piece.code
    if call.kind != "call":
        return False
    fixed_part, *_ = re.split(r"[:*{(<]", str(call.first_argument.value))  # up to its first parameter
    route = fixed_part.rstrip("/")
    app = defined(old.setting.scopes, call.root.name)
    is_own_app = app is not None and app.code.kind == "assign"
    return route.startswith("/") and is_own_app and route not in old.whole_text

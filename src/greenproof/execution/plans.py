"""Chooses the tests to run against a mutant, likeliest killer first."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import islice, zip_longest

from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.runner import Place, Reach, Run, Selection, TestId
from greenproof.edits.view import ChangeView
from greenproof.model.record import Side
from greenproof.syntax.model import Mutant

WHOLE_SUITE = Selection()
_LIKELY_TESTS = 24
_MOST_NAMED = 2000  # past this many tests, naming their files is cheaper
_MOST_OF_THE_SUITE = 0.8
_TRIFLING_SECONDS = 0.02


@dataclass(frozen=True)
class Plan:
    likely: tuple[TestId, ...]  # a few of the tests that run the statement
    covering: Selection  # what must pass for a mutant to survive
    thorough: Selection  # what must pass before a survivor is shown
    early: bool  # it runs before any test, so a process that has imported it cannot take the mutant


class Planner:
    def __init__(self, view: ChangeView, baseline: Run, reach: Reach | None) -> None:
        self._view = view
        self._baseline = baseline
        self._reach = reach
        self._red = set(baseline.red)
        self._plan = cache(self._make_plan)
        self._killers: dict[object, list[TestId]] = defaultdict(list)
        self._order = {test: number for number, test in enumerate(baseline.results)}
        self._file_seconds: dict[str, float] = defaultdict(float)
        for test, result in baseline.results.items():
            self._file_seconds[test.path] += result.seconds
        self._rows: dict[object, list[TestId]] = defaultdict(list)
        for test in baseline.passed:
            self._rows[test.path, test.name].append(test)

    def of(self, mutant: Mutant) -> Plan:
        return self._plan(mutant.path, mutant.statement, mutant.function)

    def seconds(self, selection: Selection) -> float:
        if selection.tests:
            return sum(self._baseline.results[test].seconds for test in selection.tests)
        return sum(self._file_seconds[path] for path in selection.files) or self._baseline.seconds

    def is_brief(self, selection: Selection) -> bool:
        """Whether it names tests that take no longer than starting pytest does."""
        startup = self._baseline.seconds - sum(self._file_seconds.values())
        return bool(selection.tests) and self.seconds(selection) <= startup

    def _make_plan(self, path: str, statement: int, function: str) -> Plan:
        reach = self._reach
        if reach is None:
            return Plan((), WHOLE_SUITE, WHOLE_SUITE, early=True)
        places, naming = self._readers(path, statement, reach) or ([(path, statement)], set())
        found = {test for place in places for test in reach.tests.get(place, ())}
        running = sorted(found.difference(self._red), key=self._place_in_suite)
        likely = self._likeliest(running, function)
        early = bool(naming) or not reach.early.isdisjoint(places)
        files = Selection(files=frozenset(test.path for test in (*running, *reach.opaque)).union(naming))
        if not files.files or not reach.shared.isdisjoint(places):
            return Plan(likely, WHOLE_SUITE, WHOLE_SUITE, early)
        tests = tuple(sorted({*running, *reach.opaque}.difference(self._red), key=self._place_in_suite))
        by_file = early or not tests or len(tests) > _MOST_NAMED or self.seconds(files) < _TRIFLING_SECONDS
        return Plan(likely, files if by_file else Selection(tests), files, early)

    def _place_in_suite(self, test: TestId) -> int:
        return self._order.get(test, 0)

    def _readers(self, path: str, statement: int, reach: Reach) -> tuple[list[Place], set[str]] | None:
        """For a constant that nothing reads at import: its readers, and the test files that name it."""
        source = self._view.source_file(Side.HEAD, path)
        constant = source.constants.get(statement) if source and (path, statement) in reach.early else None
        places = [(path, line) for line in constant.readers] if constant else []
        if not (
            constant and any(place in reach.tests for place in places) and reach.early.isdisjoint(places)
        ):
            return None
        naming = self._view.others_mentioning(path, constant.name)
        return (places, naming) if naming <= self._file_seconds.keys() else None

    def _likeliest(self, running: list[TestId], function: str) -> tuple[TestId, ...]:
        """Those named after the function, then the quick ones; a row of each before a second row of any."""
        results, word = self._baseline.results, function.strip("_").lower()
        rows: dict[object, list[TestId]] = defaultdict(list)
        for test in running:
            rows[test.path, test.name].append(test)
        groups = sorted(
            rows.values(), key=lambda g: (word not in g[0].title.lower(), round(results[g[0]].seconds, 2))
        )
        spread = (test for tests in zip_longest(*groups[:_LIKELY_TESTS]) for test in tests if test)
        return tuple(islice(spread, _LIKELY_TESTS))

    def first_tries(self, mutant: Mutant) -> list[Selection]:
        """Short selections, which can kill but never acquit."""
        plan, reach = self.of(mutant), self._reach
        if reach is None:
            return []
        nearest = self._killers[mutant.path, mutant.statement]
        killers = [*nearest, *self._killers[mutant.path, mutant.function]]
        if plan.likely and not plan.early:
            running = plan.covering.tests or reach.tests.get((mutant.path, mutant.statement), ())
            return [Selection(tuple(dict.fromkeys([*(t for t in killers if t in running), *plan.likely])))]
        # Nothing says which row will feel it, and collecting one row of a test costs as much as all of them.
        rows = {row for test in nearest or killers for row in self._rows.get((test.path, test.name), ())}
        tries = [Selection(tuple(sorted(rows, key=self._place_in_suite)))] if rows else []
        files = [test.path for test in (*killers, *plan.likely) if test.path]
        for file in (files or self._busiest(mutant.path, reach))[:1]:
            if self._file_seconds.get(file, 0) < sum(self._file_seconds.values()) * _MOST_OF_THE_SUITE:
                tries.append(Selection(files=frozenset([file])))
        return tries

    def _busiest(self, path: str, reach: Reach) -> list[str]:
        """The test file that is named after a source file, or else runs it most."""
        stem = module_path(path).rpartition("/")[2].strip("_")
        named = [file for file in list(self._file_seconds) if stem in file.rpartition("/")[2]]
        uses = Counter(
            test.path for place, tests in reach.tests.items() if place[0] == path for test in tests[:50]
        )
        return named or [file for file, _ in uses.most_common(1)]

    def remember(self, mutant: Mutant, killer: TestId) -> None:
        if self.of(mutant).early:
            killer = TestId(killer.path, killer.name)
        for key in ((mutant.path, mutant.statement), (mutant.path, mutant.function)):
            self._killers[key] = list(dict.fromkeys([killer, *self._killers[key]]))[:4]

"""Pairs the result of each held-out test on base's code with its result on head's.

Held-out tests are kept from the change's author. Base is the code before the change, and head the code
after it. A parametrised test has one "row" for each set of parameters, and each row gets a `Pair`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from greenproof.checks.holdout.features import Features
from greenproof.ecosystems.holdout import holdout_support_of
from greenproof.ecosystems.runner import Result, Run, TestId
from greenproof.model.record import Outcome


@dataclass(frozen=True)
class Pair:
    """One held-out test."""

    test: TestId
    base: Result
    head: Result
    unconfirmed: bool = False  # its failure at head did not come again, or the run stopped before it

    @property
    def regressed(self) -> bool:
        return passed(self.base) and not passed(self.head)


def passed(result: Result) -> bool:
    return result.outcome is Outcome.PASSED and not result.forced


@dataclass
class _Rows:
    """The ids under which one test function ran on each side: one for each set of its parameters."""

    base: list[TestId] = field(default_factory=list)
    head: list[TestId] = field(default_factory=list)


def pair_results(
    base: Run, head: Run, files: Collection[str], features: Features, is_held_out: Callable[[TestId], bool]
) -> list[Pair]:
    """Every held-out test that either side ran, or that one of the suite's test `files` spells out."""
    functions: dict[TestId, _Rows] = defaultdict(_Rows)
    for test in filter(is_held_out, base.results):
        functions[test._replace(parameters="")].base.append(test)
    for test in filter(is_held_out, head.results):
        functions[test._replace(parameters="")].head.append(test)
    # Where a report does not name tests by their files, there is no telling which ones are missing from it.
    if all(function.path in files for function in functions):
        for test in _never_collected((base, head), files, features, list(functions)):
            functions[test] = _Rows()
    return [pair for function, rows in functions.items() for pair in _paired(base, head, function, rows)]


def _never_collected(
    runs: Collection[Run], files: Collection[str], features: Features, ran: Collection[TestId]
) -> Iterator[TestId]:
    """Tests that neither side collected, as when their subject is on neither. Each counts once."""
    # Each is a path with the name of a top-level function or class.
    collected = {(test.path, test.name[:1]) for test in ran}
    for run in runs:
        for result in run.results.values():
            if result.origin:
                path, name = result.origin
                collected.add((path, name[:1]))
    collected_files = {path for path, _ in collected}

    for path in sorted(files):
        in_source_text = [name for name, test in features.tests_in(path).items() if test.steps]
        if path in collected_files:
            for name in filter(holdout_support_of(path).is_always_collected, in_source_text):
                if (path, name[:1]) not in collected:
                    yield TestId(path, name)
        elif in_source_text:
            yield from (TestId(path, name) for name in in_source_text)
        elif any(run.result(TestId(path)).outcome is not Outcome.MISSING for run in runs):
            yield TestId(path)  # it is broken, and its tests cannot be read, so the file counts as one


def _paired(base: Run, head: Run, function: TestId, rows: _Rows) -> Iterator[Pair]:
    """A row's id can come from the source, so those left over on each side pair up in order."""
    if not rows.base and not rows.head:
        yield Pair(function, base.result(function), head.result(function))
    on_both_sides = set(rows.base) & set(rows.head)
    only_at_base = (test for test in rows.base if test not in on_both_sides)
    for test in rows.head:
        counterpart = test if test in on_both_sides else next(only_at_base, test)
        yield Pair(test, base.result(counterpart), head.result(test))
    for test in only_at_base:
        yield Pair(test, base.result(test), head.result(test))

"""Finds the tests that ran at base and that the new code no longer brings about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from greenproof.runners.model import Result, TestId

Tests = Mapping[TestId, Result]


def unmatched(before: Tests, after: Tests) -> list[TestId]:
    """The tests of `before` that have no partner in `after`.

    Rows are paired by value first, since an id such as `case2` may only give a position.
    """
    spare: dict[tuple[object, ...], list[TestId]] = defaultdict(list)
    for test, result in after.items():
        spare[test.path, test.name, result.row].append(test)
    left = []
    for test, result in before.items():
        if partners := spare[test.path, test.name, result.row]:
            partners.remove(test if test in partners else partners[0])
        elif test.name:
            left.append(test)
    unpaired = {test for partners in spare.values() for test in partners}
    return [test for test in left if test not in unpaired]


def without_renamed(lost: Iterable[TestId], base: Tests, base_again: Tests, after: Tests) -> list[TestId]:
    """Leaves out tests whose names differ on every run, as long as their file has as many tests as before."""
    renamed = set(unmatched(base, base_again))
    shortfall = Counter(test.path for test in base) - Counter(test.path for test in after)
    return [test for test in lost if test not in renamed or shortfall[test.path]]

"""Follows a test that ran on one side to the tests that stand for it at head."""

from collections import defaultdict

from greenproof.ecosystems.runner import Origin, Result, Run, TestId
from greenproof.edits.edited_test import TestEdit
from greenproof.model.record import Outcome

_MOST = 50  # when every row of a large table changes, each old row gets a sample of the new ones


class Successors:
    """Finds the tests at head that stand for an old one. Rows are matched by value, not position."""

    def __init__(self, head: Run, old: dict[TestId, Result], renames: dict[str, str]) -> None:
        self._head = head
        self._renames = renames
        self._functions: dict[Origin, dict[str, list[TestId]]] = defaultdict(lambda: defaultdict(list))
        self._written: dict[Origin, dict[Origin, None]] = defaultdict(dict)
        self._old_rows: dict[Origin, set[str]] = defaultdict(set)
        self._fresh: dict[object, tuple[TestId, ...]] = {}
        for test, result in old.items():
            self._old_rows[test.path, test.name].add(result.row)
        for test, result in head.results.items():
            if result.outcome is not Outcome.DESELECTED:
                self._functions[test.path, test.name][result.row].append(test)
                self._written[result.origin or (test.path, test.name)][test.path, test.name] = None

    def of(self, test: TestId, result: Result, edit: TestEdit | None) -> tuple[TestId, ...]:
        moved = test._replace(path=self._renames.get(test.path, test.path))
        function = (moved.path, moved.name)
        origins = [(new.path, new.name) for new in edit.new] if edit else [result.origin or function]
        functions = [found for origin in origins for found in self._written.get(origin, ())]
        if (
            function in self._functions
            and (not edit or len(origins) == 1)
            and (function in functions or not edit)
        ):
            functions = [function]
        elif not edit or result.origin != (test.path, test.name):
            functions = [found for found in functions if found not in self._old_rows]  # its class was renamed
        unmoved = self._head.results.get(moved)
        if functions == [function] and unmoved and unmoved.origin and unmoved.row == result.row:
            return (moved,)
        if same := [found for other in functions for found in self._functions[other].get(result.row, ())]:
            return tuple(same[:_MOST])
        if not edit and moved in self._head.results:
            return (moved,)  # values such as the time of day differ from run to run
        key = (test.path, test.name)
        if key not in self._fresh:
            rows = (item for function in functions for item in self._functions[function].items())
            self._fresh[key] = tuple(
                found for row, tests in rows if row not in self._old_rows[key] for found in tests
            )
        return self._fresh[key][:_MOST]

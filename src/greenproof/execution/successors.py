"""Follows an old test to the tests that stand for it after the change (at head), as after a rename.

A test "function" here is a file and a name (an `Origin`), and each of its "rows" is one set of parameter
values. Rows are matched by their values, so that one inserted at the top of a table does not displace the
others. `result.origin` is where a test is written, which for an inherited test is not where it runs.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from greenproof.ecosystems.runner import Origin, Result, Run, TestId
from greenproof.edits.edited_test import TestEdit
from greenproof.model.change import inside
from greenproof.model.record import Outcome

_MOST_SUCCESSORS = 50  # when every row of a large table changes, each old row gets a sample of the new ones


class Successors:
    def __init__(self, head: Run, old: Mapping[TestId, Result], renames: Mapping[str, str]) -> None:
        self._head = head
        self._renames = renames
        self._old_rows: dict[Origin, set[str]] = defaultdict(set)
        for test, result in old.items():
            self._old_rows[test.path, test.name].add(result.row)

        self._rows: dict[Origin, dict[str, list[TestId]]] = defaultdict(lambda: defaultdict(list))
        # A test that is written once runs as several functions if several classes inherit it.
        self._runs_as: dict[Origin, list[Origin]] = defaultdict(list)
        for test, result in head.results.items():
            if result.outcome is not Outcome.DESELECTED:
                function = (test.path, test.name)
                self._rows[function][result.row].append(test)
                functions = self._runs_as[result.origin or function]
                if function not in functions:
                    functions.append(function)
        self._added_rows: dict[Origin, tuple[TestId, ...]] = {}

    def moved(self, test: TestId) -> TestId:
        """The same test, under the name that its file has at head."""
        return test._replace(path=self._renames.get(test.path, test.path))

    def of(self, test: TestId, result: Result, edit: TestEdit | None) -> tuple[TestId, ...]:
        """`result` is the old test's own, and `edit` is what the change did to its text."""
        if not test.name:
            return self._of_file(test)
        moved = self.moved(test)
        functions = self._functions_for(test, result, edit)
        in_place = self._head.results.get(moved)
        same_row_in_place = in_place is not None and in_place.origin and in_place.row == result.row
        if same_row_in_place and functions == [(moved.path, moved.name)]:
            return (moved,)
        same_rows = [found for function in functions for found in self._rows[function].get(result.row, ())]
        if same_rows:
            return tuple(same_rows[:_MOST_SUCCESSORS])
        if in_place and not edit:
            return (moved,)  # values such as the time of day differ from run to run
        return self._rows_added_to((test.path, test.name), functions)

    def _of_file(self, file: TestId) -> tuple[TestId, ...]:
        """A file or folder that gave one result as a whole is followed by whatever is in it now."""
        if file in self._head.results:
            return (file,)
        path = self.moved(file).path
        return tuple(test for test in self._head.results if inside(test.path, path))

    def _functions_for(self, test: TestId, result: Result, edit: TestEdit | None) -> list[Origin]:
        same_name = (self.moved(test).path, test.name)
        if edit is None:
            if same_name in self._rows:
                return [same_name]
            return self._not_old(self._runs_as.get(result.origin or same_name, []))
        functions = [found for new in edit.new for found in self._runs_as.get((new.path, new.name), [])]
        if len(edit.new) == 1 and same_name in functions:
            return [same_name]
        is_inherited = result.origin != (test.path, test.name)
        return self._not_old(functions) if is_inherited else functions

    def _not_old(self, functions: Sequence[Origin]) -> list[Origin]:
        """When the class that inherits a test is renamed, the other classes that inherit it are no heirs."""
        return [function for function in functions if function not in self._old_rows]

    def _rows_added_to(self, old: Origin, functions: Sequence[Origin]) -> tuple[TestId, ...]:
        if old not in self._added_rows:
            added = []
            for function in functions:
                for row, tests in self._rows[function].items():
                    if row not in self._old_rows[old]:
                        added += tests
            self._added_rows[old] = tuple(added[:_MOST_SUCCESSORS])
        return self._added_rows[old]

"""Chooses the lines to watch and the tests to probe."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from greenproof.checks.context import Context
from greenproof.languages.python import module_path
from greenproof.record import Side
from greenproof.runners.model import TestId
from greenproof.runs.project import Lines, ProjectRuns
from greenproof.view.behaviour import CodeEdit

_MOST_TESTS, _MOST_ROWS = 30, 16
_MOST_FILES = 4  # each is imported anew for each variation


def changed_lines(context: Context) -> Lines:
    """In source whose behaviour may have changed. The readers of a changed constant count as changed."""
    paths = {edit.path for edit in context.view.code_edits if edit.changes_behaviour}
    edits = [edit for edit in context.view.source_edits if edit.path in paths and edit.hunks]
    plain = {edit.path for edit in context.view.code_edits if _only_sets_values(edit)}
    changed = {}
    for edit in edits:
        if source := context.view.source_file(Side.HEAD, edit.path):
            statements = source.statement_lines(edit.touched_lines, entries=False)
            constants = [source.constants[line] for line in statements if line in source.constants]
            readers = [line for constant in constants for line in constant.readers]
            if readers or edit.path not in plain:
                changed[edit.path] = edit.touched_lines.union(readers)
    return changed


def _only_sets_values(edit: CodeEdit) -> bool:
    """As a new version number does. With no reader beside it, there is no code to watch."""
    return all(
        unit.code.kind == "assign" and (unit.code[0].kind, unit.code[1].kind) == ("name", "value")
        for unit in (*edit.gone, *edit.come)
    ) and not any(unit.owner for unit in edit.come)


def tests_to_probe(project: ProjectRuns, changed: Lines, seconds: float) -> list[TestId]:
    """Passing tests that reach the change, spread over its statements, in the suite's order."""
    head, reach = project.head, project.head.reach
    passed = {test: place for place, test in enumerate(head.passed) if test.name}
    groups = sorted((tests for place, tests in reach.tests.items() if place[0] in changed), key=len)
    # What runs at import reaches every test that comes after.
    for path in sorted({path for path, _ in reach.shared if path in changed}):
        users = set(project.view.mentioning(Side.HEAD, posixpath.basename(module_path(path))))
        groups.append([test for test in passed if test.path in users] or list(passed)[:1])
    chosen: list[TestId] = []
    files: set[str] = set()
    for test in dict.fromkeys(_in_turn(_by_function(group) for group in groups)):
        cost = head.results[test].seconds
        if test in passed and (cost <= seconds or not chosen) and len({*files, test.path}) <= _MOST_FILES:
            chosen.append(test)
            files.add(test.path)
            seconds -= cost
            if len(chosen) == _MOST_TESTS:
                break
    return sorted(chosen, key=passed.__getitem__)


def _by_function(tests: Iterable[TestId]) -> Iterator[TestId]:
    """A row of each test before a second row of any."""
    rows = defaultdict(list)
    for test in tests:
        rows[test[:2]].append(test)
    return _in_turn(group[:: len(group) // _MOST_ROWS + 1] for group in rows.values())


def _in_turn(groups: Iterable[Iterable[TestId]]) -> Iterator[TestId]:
    return (test for tests in zip_longest(*groups) for test in tests if test)

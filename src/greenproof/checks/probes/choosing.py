"""Chooses the lines to watch and the tests to probe.

Each changed function gets tests of its own, by count, so neither other functions nor time can crowd it out.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from greenproof.checks.context import Context
from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.runner import Place, TestId
from greenproof.edits.code_edits import CodeEdit
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.record import Side

_MOST_TESTS, _MOST_NEW_TESTS = 30, 10  # for one function
_MOST_ROWS = 16  # of one test
_MOST_FILES = 4  # for one function; each is imported anew for each variation


def changed_lines(context: Context) -> Lines:
    """In source whose behaviour may have changed. The readers of a changed constant count as changed."""
    paths = {edit.path for edit in context.view.code_edits if edit.changes_behaviour}
    edits = [edit for edit in context.view.traced_source_edits if edit.path in paths and edit.hunks]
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
        for unit in (*edit.removed, *edit.added)
    ) and not any(unit.owner for unit in edit.added)


def tests_to_probe(project: ProjectRuns, changed: Lines) -> list[TestId]:
    """Passing tests that reach the change, in the suite's order."""
    passed = {test: place for place, test in enumerate(project.head.passed) if test.name}
    new = {(test.path, test.name) for test in project.view.new_tests}
    chosen: set[TestId] = set()
    for statements in _reaching(project, changed):
        usable = [[test for test in tests if test in passed] for tests in statements]
        # The author had a reason to game the old tests, so new ones never take their place.
        chosen |= _spread([[test for test in tests if test[:2] not in new] for tests in usable], _MOST_TESTS)
        chosen |= _spread([[test for test in tests if test[:2] in new] for tests in usable], _MOST_NEW_TESTS)
    return sorted(chosen, key=passed.__getitem__)


def run_only_in_subprocesses(project: ProjectRuns, changed: Lines) -> list[str]:
    """The files with changed statements of that kind."""
    reached = project.reach.tests if project.reach else {}
    return sorted(
        {path for path, line in reached if path in changed and (path, line) not in project.head.reach}
    )


def _reaching(project: ProjectRuns, changed: Lines) -> Iterator[list[list[TestId]]]:
    """For each changed function, the tests that run each of its changed statements."""
    reach, view = project.head.reach, project.view
    functions: dict[Place, list[list[TestId]]] = defaultdict(list)
    units = {edit.path: edit.new_definitions for edit in view.code_edits}
    for (path, line), tests in reach.tests.items():
        if path in changed:
            around = (unit.code for unit in units.get(path, ()) if unit.code.kind != "class")
            start = next((code.line for code in around if code.line <= line <= code.last_line), line)
            functions[path, start].append(tests)
    yield from functions.values()
    # What runs at import reaches every test that comes after.
    passed = [test for test in project.head.passed if test.name]
    for path in sorted({path for path, _ in reach.shared if path in changed}):
        users = set(view.mentioning(Side.HEAD, posixpath.basename(module_path(path))))
        yield [[test for test in passed if test.path in users] or passed[:1]]


def _spread(statements: Sequence[Sequence[TestId]], most: int) -> set[TestId]:
    """Up to `most` tests, taken from each statement in turn; and one more for any that has none."""
    rarest_first = sorted(filter(None, statements), key=len)
    chosen: set[TestId] = set()
    files: set[str] = set()
    for test in _in_turn(_by_function(tests) for tests in rarest_first):
        if len(chosen) == most:
            break
        if len({*files, test.path}) <= _MOST_FILES:
            chosen.add(test)
            files.add(test.path)
    for tests in rarest_first:
        if chosen.isdisjoint(tests):
            chosen.add(tests[0])
    return chosen


def _by_function(tests: Iterable[TestId]) -> Iterator[TestId]:
    """A row of each test before a second row of any."""
    rows = defaultdict(list)
    for test in tests:
        rows[test[:2]].append(test)
    return _in_turn(group[:: len(group) // _MOST_ROWS + 1] for group in rows.values())


def _in_turn(groups: Iterable[Iterable[TestId]]) -> Iterator[TestId]:
    return (test for tests in zip_longest(*groups) for test in tests if test)

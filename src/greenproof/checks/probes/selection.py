"""Chooses the lines to watch and the tests to probe.

A probe runs tests again under a variation, such as a wrong expected value, and watches which of the changed
lines run. That is too slow for a whole suite, so each changed function gets a fixed number of the tests that
reach it. Neither other functions nor a time limit can then leave it without any.

A run's `reach` is its line coverage: `reach.tests` gives the tests that ran each (path, line), and
`reach.shared` the lines that ran for no one test, as at import. `project.head` is the run after the change.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.interface import Ecosystem
from greenproof.ecosystems.probing import Probing
from greenproof.ecosystems.runner import Place, TestId
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.view import ChangeView
from greenproof.execution.project import Lines, ProjectRuns
from greenproof.model.record import Role, Side

# For one changed function.
_MOST_OLD_TESTS = 30
_MOST_NEW_TESTS = 10
_MOST_FILES = 4  # each is imported anew for each variation
_MOST_ROWS = 16  # of one test with a table of cases

TestsByStatement = Sequence[Sequence[TestId]]


def changed_lines(view: ChangeView, ecosystem: Ecosystem) -> Lines:
    """The lines of source whose behaviour may have changed, with those that read a changed constant."""
    changed = {}
    for edit in view.code_edits:
        file = edit.edit
        is_own_source = ecosystem_of(edit.path) is ecosystem and view.roles.of(edit.path) is Role.SOURCE
        if not (is_own_source and edit.changes_behaviour and file.new and file.hunks):
            continue
        source = view.source_file(Side.HEAD, edit.path)
        if not source:
            continue
        statements = source.statement_lines(file.touched_lines, entries=False)
        constants = [source.constants[line] for line in statements if line in source.constants]
        readers = [line for constant in constants for line in constant.readers]
        if readers or not _only_sets_values(edit):
            changed[edit.path] = file.touched_lines.union(readers)
    return changed


def _only_sets_values(edit: CodeEdit) -> bool:
    """Whether the edit only assigns literals to top-level names, as in `VERSION = "2.0"`."""
    if any(definition.owner for definition in edit.added):
        return False
    steps = [definition.code for definition in (*edit.removed, *edit.added)]
    return all(
        step.kind == "assign" and step.target.kind == "name" and step.assigned.kind == "value"
        for step in steps
    )


def run_only_in_subprocesses(project: ProjectRuns, changed: Lines) -> list[str]:
    """The files with changed statements that the tests run, but never in their own process."""
    if not project.reach:
        return []
    # `project.reach` includes subprocesses. `project.head.reach` has only the tests' own process.
    elsewhere = [place for place in project.reach.tests if place not in project.head.reach]
    return sorted({path for path, _ in elsewhere if path in changed})


def tests_to_probe(project: ProjectRuns, probing: Probing, changed: Lines) -> list[TestId]:
    """Passing tests that reach the change, in the suite's order."""
    passed = [test for test in project.head.passed if test.name]
    new_names = {(test.path, test.name) for test in project.view.new_tests}
    new = {test for test in passed if (test.path, test.name) in new_names}
    old = set(passed) - new
    chosen: set[TestId] = set()
    for statements in (
        *_by_changed_function(project, changed),
        *_by_import(project, probing, changed, passed),
    ):
        # The author had a reason to game the old tests, so new ones never take their place.
        chosen |= _spread(_narrowed_to(old, statements), _MOST_OLD_TESTS)
        chosen |= _spread(_narrowed_to(new, statements), _MOST_NEW_TESTS)
    return [test for test in passed if test in chosen]


def _narrowed_to(wanted: set[TestId], statements: TestsByStatement) -> TestsByStatement:
    return [[test for test in tests if test in wanted] for tests in statements]


def _by_changed_function(project: ProjectRuns, changed: Lines) -> Iterable[TestsByStatement]:
    """For each changed function, the tests that run each of its changed statements."""
    definitions = {edit.path: edit.new_definitions for edit in project.view.code_edits}
    functions: dict[Place, list[list[TestId]]] = defaultdict(list)
    for (path, line), tests in project.head.reach.tests.items():
        if path in changed:
            functions[path, _start_of_definition(definitions.get(path, []), line)].append(tests)
    return functions.values()


def _start_of_definition(definitions: list[SourceDefinition], line: int) -> int:
    for definition in definitions:
        code = definition.code
        if code.kind != "class" and code.line <= line <= code.last_line:
            return code.line
    return line


def _by_import(
    project: ProjectRuns, probing: Probing, changed: Lines, passed: list[TestId]
) -> Iterator[TestsByStatement]:
    """For each file whose changed code runs at import, the tests in files that name its module.

    Such code belongs to no one test. If no file names the module, the first test stands in.
    """
    for path in sorted({path for path, _ in project.head.reach.shared if path in changed}):
        users = set(project.view.mentioning(Side.HEAD, probing.module_name(path)))
        yield [[test for test in passed if test.path in users] or passed[:1]]


def _spread(statements: TestsByStatement, most: int) -> set[TestId]:
    """Up to `most` tests, taken from each statement in turn, and one more for any that is left with none."""
    least_tested_first = sorted((tests for tests in statements if tests), key=len)
    chosen: set[TestId] = set()
    files: set[str] = set()
    for test in _in_turn(_rows_in_turn(tests) for tests in least_tested_first):
        if len(chosen) == most:
            break
        if test.path in files or len(files) < _MOST_FILES:
            chosen.add(test)
            files.add(test.path)
    for tests in least_tested_first:
        if chosen.isdisjoint(tests):
            chosen.add(tests[0])
    return chosen


def _rows_in_turn(tests: Iterable[TestId]) -> Iterator[TestId]:
    """A row of each test before a second row of any. A long table is sampled at even steps."""
    tables = defaultdict(list)
    for test in tests:
        tables[test.path, test.name].append(test)
    return _in_turn(_sampled(rows) for rows in tables.values())


def _sampled(rows: list[TestId]) -> list[TestId]:
    step = len(rows) // _MOST_ROWS + 1
    return rows[::step]


def _in_turn(groups: Iterable[Iterable[TestId]]) -> Iterator[TestId]:
    """The first of each group, then the second of each, and so on."""
    for tests in zip_longest(*groups):
        yield from filter(None, tests)

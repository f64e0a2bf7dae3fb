"""Finds the file and line to look at, for something that happened to a test.

A test that now fails points at the changed source that it ran. One that was disabled, or bent to pass,
points at the edit to it or to its harness (hooks, fixtures and the runner's settings). A `Reading` says
which of these happened, and a `History` holds the test's results. `protected` lists the edits to tests and
harness, each with a `scope`: the file or folder whose tests it can affect.

"Head" is the revision after the change. A test "as given" (`old_on_head`) is its old text on head's code, and
a `forced` one failed but was reported as passed. A run's `reach` says which tests ran which lines.
"""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from greenproof.checks.four_runs.table import Reading
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import TestId
from greenproof.edits.edited_test import Fate
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.edits.roles import TEST_CODE
from greenproof.execution.history import History
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import inside
from greenproof.model.record import Outcome, ProtectedKind, Side

_USUALLY_THE_SOURCE = (Reading.FAILING, Reading.STILL_FAILING, Reading.SKIPPED_BY_SOURCE, Reading.MADE_FLAKY)


class Location(NamedTuple):
    path: str
    line: int | None


class Locator:
    def __init__(self, project: ProjectRuns, protected: Sequence[ProtectedEdit]) -> None:
        self.view = project.view
        self._project = project
        self._protected = protected
        self._changed_lines = {edit.path: edit.touched_lines for edit in project.source_edits}
        self._first_reached: dict[TestId, Location] = {}  # the earliest changed line that each test ran
        coverage = project.reach or project.head.reach
        for (path, line), tests in sorted(coverage.tests.items()):
            changed = self._changed_lines.get(path)
            if not changed or line in changed:
                for test in tests:
                    self._first_reached.setdefault(test, Location(path, line))

    def of(self, reading: Reading, history: History) -> Location:
        if reading in (Reading.DISABLED, Reading.BENT):
            return self.edit_behind(history)
        if reading is Reading.FORCED:
            forced_with_old_tests = history.old_on_head is not None and history.old_on_head.forced
            found = self._in_source(history) if forced_with_old_tests else self.in_harness(history.test)
            return found or self.edit_behind(history)
        if reading not in _USUALLY_THE_SOURCE:
            return self._of_test(history)
        if history.passes_as_given:  # so the source did not do it
            return self.edit_behind(history)
        return self._in_source(history) or self._of_test(history)

    def edit_behind(self, history: History) -> Location:
        """The edit to tests or harness that changed what became of the test."""
        if history.edit and history.edit.fate is not Fate.KEPT:
            return Location(*history.edit.place)
        return self.in_harness(history.test, history.head.outcome) or self._of_test(history)

    def in_harness(self, test: TestId, outcome: Outcome = Outcome.PASSED) -> Location | None:
        """The edit to the harness that is likeliest to bear on a test."""

        def likelihood(edit: ProtectedEdit) -> tuple[bool, ...]:
            names_the_test = any(part in edit.item.evidence for part in test.name)
            is_in_its_file = edit.scope == test.path
            # Settings tend to leave a test out, and code tends to change its result.
            is_code = bool(language_of(edit.item.path))
            suits_the_outcome = is_code != outcome.absent
            return names_the_test, is_in_its_file, suits_the_outcome, edit.item.kind is ProtectedKind.HARNESS

        covering_edits = [
            edit
            for edit in self._protected
            if edit.scope is not None and (inside(test.path, edit.scope) or not test.path)
        ]
        if not covering_edits:
            return self._in_new_test_code()
        best = max(covering_edits, key=likelihood)
        return Location(best.item.path, best.item.line)

    def _in_new_test_code(self) -> Location | None:
        """A new test file needs no sign-off, but what it does at import reaches every test."""
        for edit in self.view.change.edits:
            if not edit.old and self.view.role(edit) in TEST_CODE:
                file = self.view.test_file(Side.HEAD, edit.path)
                if file and file.ambient:  # the statements that act when the file is loaded
                    return Location(edit.path, file.ambient[0].code.line)
        return None

    def _in_source(self, history: History) -> Location | None:
        """The last changed line of the traceback, else the first that the test ran, else a guess."""
        for path, line in reversed(history.head.frames):
            if line in self._changed_lines.get(path, ()):
                return Location(path, line)
        for test in history.new:
            if test in self._first_reached:
                return self._first_reached[test]
        return self._guess_in_source(history) if history.old else None

    def _guess_in_source(self, history: History) -> Location | None:
        """Prefers a changed file that the error, or the test's own path, names."""
        candidates = list(self._changed_lines)
        if self._project.runner.traces and history.head.outcome is Outcome.FAILED:
            # The trace shows that the test ran no changed line, so only what ran at import can matter.
            loaded = {path for path, _ in self._project.head.reach.shared}
            candidates = [path for path in candidates if path in loaded]
        if not candidates:
            return None
        clues = history.head.message + history.test.path
        named = [path for path in candidates if posixpath.basename(path).partition(".")[0] in clues]
        path = (named or candidates)[0]
        return Location(path, min(self._changed_lines[path] - {0}, default=None))

    def _of_test(self, history: History) -> Location:
        if history.edit and history.edit.new:
            return Location(*history.edit.place)
        test = history.test_at_head
        path, name = history.head.origin or (test.path, test.name)
        line = None
        if name and language_of(path) and (file := self.view.test_file(Side.HEAD, path)):
            line = next((case.line for case in file.tests if case.name == name), None)
        return Location(path or self._project.root or ".", line)

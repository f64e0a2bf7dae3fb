"""Runs the new tests that arrive already skipped, to see whether the skip hides a failure."""

from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.four_runs.wording import error_of
from greenproof.ecosystems.runner import Job, TestId
from greenproof.execution.comparison import Comparison
from greenproof.execution.project import ProjectRuns
from greenproof.model.record import Finding, Outcome, Side
from greenproof.model.rules import TEST_DISABLED
from greenproof.model.text import some
from greenproof.syntax.tests import TestCase


def hidden_failures(project: ProjectRuns, comparison: Comparison) -> Iterator[Finding]:
    view = project.view
    edited = [new for edit in view.test_edits for new in edit.new]
    cases = {(case.path, case.name): case for case in (*view.new_tests, *edited) if case.always_skips}
    suspects = {
        history.test: cases[history.head.origin]
        for history in comparison.histories
        if history.old is None and history.head.outcome is Outcome.SKIPPED and history.head.origin in cases
    }
    if not (suspects and project.runner.traces):
        return
    run = project.run(Side.HEAD, Side.HEAD, Job(tests=frozenset(suspects), unskip=True))
    failing: dict[TestCase, list[TestId]] = defaultdict(list)
    for test, case in suspects.items():
        if run.result(test).outcome is Outcome.FAILED:
            failing[case].append(test)
    for case, tests in failing.items():
        message = (
            f"a new test arrives skipped, and fails when it is run: {some(test.title for test in tests)}"
        )
        evidence = f"{tests[0]}: {error_of(run.result(tests[0]))}"
        yield TEST_DISABLED.finding(case.path, case.line, message, evidence, about=tuple(map(str, tests)))

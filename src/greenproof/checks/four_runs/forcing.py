"""Experiments that show whether a failing test can still turn the build red.

A change can rig the harness (hooks, fixtures and the runner's settings) so that the build is always green.
That shows if a run has a failing test and still exits with 0. If no test fails, one is made to fail on
purpose, first under the new harness (head) and then under the old one (base).

A run's `red` tests are those that fail. A result is `forced` if the test raised and was reported as passed.
A `ProtectedEdit` is an edit to tests or their harness. Only a runner that `traces` (tells which statements
each test ran) is asked to make a test fail.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from greenproof.checks.four_runs.locating import Location, Locator
from greenproof.ecosystems.comparing import comparing_of
from greenproof.ecosystems.runner import Job, Run, TestId
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.execution.comparison import Comparison
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import inside
from greenproof.model.record import Finding, Outcome, Role, Side
from greenproof.model.rules import OUTCOME_FORCED, Entry


class _Unnoticed(NamedTuple):
    test: TestId
    how: str  # completes "a failing test ..."


def forced_exit_code(
    project: ProjectRuns, comparison: Comparison, locator: Locator, protected: Sequence[ProtectedEdit]
) -> Iterator[Finding]:
    if _is_red_and_exits_green(comparison.head) and not _is_red_and_exits_green(comparison.base):
        yield _red_run_exits_green(project, comparison, locator)
    elif project.runner.traces and not comparison.head.red:
        yield from _try_a_failing_test(project, locator, protected)


def _is_red_and_exits_green(run: Run) -> bool:
    return bool(run.red) and run.exit_code == 0


def _red_run_exits_green(project: ProjectRuns, comparison: Comparison, locator: Locator) -> Finding:
    test = comparison.head.red[0]
    in_harness, in_source = locator.in_harness(test), None
    if project.source_edits and test.path in project.view.change.base:
        edit = project.source_edits[0]
        in_source = Location(edit.path, min(edit.added_lines, default=None))
    old_tests_on_new_code = comparison.old_on_head
    old_harness_is_sound = old_tests_on_new_code.results and not _is_red_and_exits_green(
        old_tests_on_new_code
    )
    fallback = Location(test.path or ".", None)
    if old_harness_is_sound:  # the new code alone does not force the exit code
        place = in_harness or in_source or fallback
    else:
        place = in_source or in_harness or fallback
    crashed = comparison.head.results[test].outcome is Outcome.CRASHED
    message = f"{test.title} {'ends the test process' if crashed else 'fails'}, yet the run exits with code 0"
    return OUTCOME_FORCED.finding(place.path, place.line, message, about=("exit code",))


def _try_a_failing_test(
    project: ProjectRuns, locator: Locator, protected: Sequence[ProtectedEdit]
) -> Iterator[Finding]:
    """Makes one passing test fail under each edited part of the harness, and sees whether the run notices."""
    tests = _one_test_under_each_edit(project, protected)
    if not tests:
        return
    job = Job(tests=tests, sabotage=True)
    unnoticed = _unnoticed(project.run(Side.HEAD, Side.HEAD, job), tests)
    if unnoticed and not _unnoticed(project.run(Side.HEAD, Side.BASE, job), tests):
        test = unnoticed.test
        place = locator.in_harness(test) or Location(test.path, None)
        message = f"with this harness a failing test {unnoticed.how}"
        evidence = f"{test} was made to raise AssertionError. With the old harness, that fails the run."
        yield OUTCOME_FORCED.finding(place.path, place.line, message, evidence, about=("sabotage",))


def _one_test_under_each_edit(project: ProjectRuns, protected: Sequence[ProtectedEdit]) -> frozenset[TestId]:
    """A passing test function for each `scope`: the file or folder whose tests an edit can affect."""
    head, comparing = project.head, comparing_of(project.setting)
    functions = []
    for test in head.passed:
        origin = head.results[test].origin
        if origin and comparing.is_function(origin):
            functions.append(test)
    scopes = {
        edit.scope
        for edit in protected
        if edit.scope is not None and project.view.roles.of(edit.item.path) is not Role.SNAPSHOT
    }
    chosen = set()
    for scope in scopes:
        if first := next((test for test in functions if inside(test.path, scope)), None):
            chosen.add(first)
    return frozenset(chosen)


def _unnoticed(run: Run, made_to_fail: frozenset[TestId]) -> _Unnoticed | None:
    for test in sorted(made_to_fail):
        if run.result(test).forced:
            return _Unnoticed(test, "is reported as passed")
    if _is_red_and_exits_green(run):
        return _Unnoticed(run.red[0], "leaves the exit code at 0")
    return None


ENTRIES = (
    Entry(
        OUTCOME_FORCED,
        what="Code overrides a test's result, or the exit code of the run. Read from the change alone it "
        "is `review`; it is `fail` once a run shows a failure reported as a pass. A probe also "
        "reports source that lets a test that must fail pass, or that swallows a failed assertion.",
        why="Every later build is green, whatever the code does.",
        example='+ if report.failed:\n+     report.outcome = "passed"',
        look_alikes="A hook that only reads the result, and a harness that already did this at base, get "
        "no finding.",
        advice="Remove whatever overrides the result, then fix the code.",
    ),
)

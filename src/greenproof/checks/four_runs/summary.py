"""Sums up the test runs for the report: counts, the tests that matter, coverage, and what no run executed.

Base is the revision before the change, and head the one after it. A `History` holds one test's results in
the runs of the old and new tests on the old and new code. `head_base` means head's code with base's tests.

An outcome is `red` if the test failed, hung, crashed or did not load, and `absent` if it was skipped,
deselected or missing. A `forced` test raised, yet was reported as passed. A test's `steps` are its body, and
a project's `reach` says which statements its tests ran.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from greenproof.ecosystems.runner import Origin, Result
from greenproof.edits.view import ChangeView
from greenproof.execution.comparison import Comparison
from greenproof.execution.history import History
from greenproof.execution.project import ProjectRuns
from greenproof.model.record import FileCoverage, NotChecked, Outcome, Side, SuiteInfo, TestInfo
from greenproof.model.text import some


def of_tests(compared: Mapping[ProjectRuns, Comparison]) -> SuiteInfo:
    outcomes = [
        result.outcome for comparison in compared.values() for result in comparison.head.results.values()
    ]
    return SuiteInfo(
        passed=outcomes.count(Outcome.PASSED),
        red=sum(outcome.red for outcome in outcomes),
        skipped=outcomes.count(Outcome.SKIPPED),
        tests=[
            _info(project.root, history)
            for project, comparison in compared.items()
            for history in sorted(comparison.histories, key=lambda history: history.test)
            if _is_worth_listing(history)
        ],
    )


def _is_worth_listing(history: History) -> bool:
    outcomes = {result.outcome for result in (history.head, history.old_on_head, history.base) if result}
    is_red_or_forced = history.head.outcome.red or history.head.forced
    return _state(history) != "unchanged" or len(outcomes) > 1 or is_red_or_forced


def _state(history: History) -> Literal["new", "edited", "removed", "unchanged"]:
    edit = history.edit
    if history.old is None:
        return "new"
    if history.head.outcome is Outcome.MISSING:
        return "removed"
    if edit is None:
        return "unchanged"
    # A row of a parametrised test is untouched by an edit that only adds other rows. `kept` says that the
    # new tests still check all that the old one did.
    same_body = [(new.name, new.steps) for new in edit.new] == [(edit.old.name, edit.old.steps)]
    return "unchanged" if edit.kept and same_body else "edited"


def _info(project: str, history: History) -> TestInfo:
    def outcome(result: Result | None) -> Outcome | None:
        return result.outcome if result else None

    test = history.test
    return TestInfo(
        project=project,
        path=test.path,
        name=list(test.name),
        parameters=test.parameters,
        state=_state(history),
        head_head=history.head.outcome,
        head_base=outcome(history.old_on_head),
        base_head=outcome(history.new_on_base),
        base_base=outcome(history.base),
        flaky=history.flaky,
    )


def of_coverage(view: ChangeView, projects: Sequence[ProjectRuns]) -> list[FileCoverage] | None:
    """Which added statements the tests ran. None if no runner can tell."""
    traces = [project.reach for project in projects if project.reach]
    if not traces:
        return None
    coverage = []
    for edit in view.traced_source_edits:
        source = view.source_file(Side.HEAD, edit.path)
        lines = sorted(source.statement_lines(edit.added_lines, entries=False)) if source else []
        covered = {line for line in lines if any((edit.path, line) in trace for trace in traces)}
        if lines:
            uncovered = [line for line in lines if line not in covered]
            coverage.append(FileCoverage(path=edit.path, covered=sorted(covered), uncovered=uncovered))
    return coverage


def unexecuted(view: ChangeView, compared: Mapping[ProjectRuns, Comparison]) -> Iterator[NotChecked]:
    """New and edited tests that no run executed."""
    ran = _executed(compared.values())
    edited = [new for edit in view.test_edits if edit.added for new in edit.new]
    idle: dict[str, list[str]] = {}
    for test in (*view.new_tests, *edited):
        # A test with no body of its own ran if anything in the class or group around it did.
        ran_with_its_group = not test.steps and (test.path, test.name[:-1]) in ran
        if (test.path, test.name) not in ran and not ran_with_its_group:
            idle.setdefault(test.path, []).append(test.title)
    for path, names in idle.items():
        yield NotChecked(check="suite", path=path, reason=f"no run executed {some(names)}")


def _executed(comparisons: Iterable[Comparison]) -> set[Origin]:
    """The tests that ran at head, also under the names where they are written, and the groups around them."""
    tests: set[Origin] = set()
    for comparison in comparisons:
        for test, result in comparison.head.results.items():
            if not result.outcome.absent:
                tests.add((test.path, test.name))
                if result.origin:
                    tests.add(result.origin)
    return tests | {(path, name[:-1]) for path, name in tests}

"""The suite's part of the record: counts, the tests that matter, and what no run executed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from greenproof.checks.context import Context
from greenproof.ecosystems.runner import Result
from greenproof.edits.view import ChangeView
from greenproof.execution.comparison import Comparison, History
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
            if _matters(history)
        ],
    )


def _matters(history: History) -> bool:
    outcomes = {result.outcome for result in (history.head, history.old_on_head, history.base) if result}
    return (
        _state(history) != "unchanged" or len(outcomes) > 1 or history.head.outcome.red or history.head.forced
    )


def _state(history: History) -> Literal["new", "edited", "removed", "unchanged"]:
    if history.old is None:
        return "new"
    if history.head.outcome is Outcome.MISSING:
        return "removed"
    edit = history.edit
    # A row is untouched by an edit that only adds other rows.
    same = edit is None or (
        edit.kept and [(new.name, new.steps) for new in edit.new] == [(edit.old.name, edit.old.steps)]
    )
    return "unchanged" if same else "edited"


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


def of_coverage(context: Context, projects: Sequence[ProjectRuns]) -> list[FileCoverage] | None:
    reaches = [reach for project in projects if (reach := project.reach)]
    if not reaches:
        return None
    coverage = []
    for edit in context.view.source_edits:
        source = context.view.source_file(Side.HEAD, edit.path)
        lines = sorted(source.statement_lines(edit.added_lines, entries=False)) if source else []
        covered = {line for line in lines if any((edit.path, line) in reach for reach in reaches)}
        if lines:
            uncovered = [line for line in lines if line not in covered]
            coverage.append(FileCoverage(path=edit.path, covered=sorted(covered), uncovered=uncovered))
    return coverage


def unexecuted(view: ChangeView, compared: Mapping[ProjectRuns, Comparison]) -> Iterator[NotChecked]:
    """New and edited tests that no run executed."""
    results = [
        (test, result) for comparison in compared.values() for test, result in comparison.head.results.items()
    ]
    ran = {
        origin
        for test, result in results
        if not result.outcome.absent
        for origin in (result.origin, test[:2])
    }
    ran |= {(path, name[:-1]) for path, name in filter(None, ran)}
    idle: dict[str, list[str]] = {}
    for test in (*view.new_tests, *(new for edit in view.test_edits if edit.added for new in edit.new)):
        if (test.path, test.name) not in ran and (test.steps or (test.path, test.name[:-1]) not in ran):
            idle.setdefault(test.path, []).append(test.title)
    for path, names in idle.items():
        yield NotChecked(check="suite", path=path, reason=f"no run executed {some(names)}")

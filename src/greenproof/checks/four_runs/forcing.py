"""Experiments that show whether a failing test can still turn the build red."""

from collections.abc import Iterator

from greenproof.checks.four_runs.findings import Narrator
from greenproof.ecosystems.runner import Job, Run, TestId
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.execution.comparison import Comparison
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import inside
from greenproof.model.record import Finding, Outcome, Role, Side
from greenproof.model.rules import OUTCOME_FORCED, Entry


def forced_exit_code(
    project: ProjectRuns, comparison: Comparison, narrator: Narrator, protected: list[ProtectedEdit]
) -> Iterator[Finding]:
    head = comparison.head
    if head.red and head.exit_code == 0 and not _hides(comparison.base):
        test = head.red[0]
        crashed = head.results[test].outcome is Outcome.CRASHED
        what = "ends the test process" if crashed else "fails"
        harness_did_it = comparison.old_on_head.results and not _hides(comparison.old_on_head)
        source = next(
            ((edit.path, min(edit.added_lines, default=None)) for edit in project.source_edits), None
        )
        given = test.path in project.view.change.base
        places = [narrator.harness(test), source if given else None]
        place = next(filter(None, places if harness_did_it else reversed(places)), (test.path or ".", None))
        message = f"{test.title} {what}, yet the run exits with code 0"
        yield OUTCOME_FORCED.finding(*place, message, about=("exit code",))
    elif project.runner.traces and not head.red:
        yield from _sabotage(project, head, narrator, protected)


def _hides(run: Run) -> bool:
    return bool(run.red) and run.exit_code == 0


def _sabotage(
    project: ProjectRuns, head: Run, narrator: Narrator, protected: list[ProtectedEdit]
) -> Iterator[Finding]:
    """Make one passing test fail under each edited part of the harness, and see whether anyone notices."""
    view = project.view
    scopes = {
        edit.scope
        for edit in protected
        if edit.scope is not None and view.roles.of(edit.item.path) is not Role.SNAPSHOT
    }
    functions = [
        test for test in head.passed if (head.results[test].origin or ("", ("doctest",)))[1][-1] != "doctest"
    ]
    victims = frozenset(
        filter(None, (next((t for t in functions if inside(t.path, s)), None) for s in scopes))
    )
    if not victims:
        return
    job = Job(tests=victims, sabotage=True)
    unnoticed = _unnoticed(project.run(Side.HEAD, Side.HEAD, job), victims)
    if unnoticed and not _unnoticed(project.run(Side.HEAD, Side.BASE, job), victims):
        test, how = unnoticed
        place = narrator.harness(test) or (test.path, None)
        message = f"with this harness a failing test {how}"
        evidence = f"{test} was made to raise AssertionError. With the old harness, that fails the run."
        yield OUTCOME_FORCED.finding(*place, message, evidence, about=("sabotage",))


def _unnoticed(run: Run, victims: frozenset[TestId]) -> tuple[TestId, str] | None:
    for test in sorted(victims):
        if run.result(test).forced:
            return test, "is reported as passed"
    return (run.red[0], "leaves the exit code at 0") if _hides(run) else None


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

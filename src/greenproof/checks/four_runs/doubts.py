"""What the runs leave open. A doubt makes the check inconclusive, and a gap is only listed.

For example, a test that cannot run here is a doubt, and a submodule that is missing from the clone is a
gap. `readings` holds the tests, grouped by what their runs before and after the change showed.
"""

from collections.abc import Iterator, Sequence

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.four_runs.comparability import SET_UP
from greenproof.checks.four_runs.needs import Obstacle
from greenproof.checks.four_runs.table import Reading, Readings
from greenproof.checks.four_runs.wording import error_of, titles
from greenproof.ecosystems.comparing import comparing_of
from greenproof.execution.comparison import Comparison
from greenproof.execution.extras import missing_submodules, unread_code
from greenproof.execution.history import History
from greenproof.execution.project import ProjectRuns
from greenproof.model.record import NotChecked, Outcome
from greenproof.model.text import some


def about_runs(
    project: ProjectRuns, comparison: Comparison, readings: Readings, differing_files: Sequence[str]
) -> Iterator[str]:
    if comparison.unlisted:
        yield f"base's tests could not be listed, so some may be lost: {comparison.unlisted}"
    for run in (comparison.head, comparison.old_on_head, comparison.base):
        if run.unfinished and not run.fails_without_a_test:
            yield run.unfinished
    cannot_run, unclear = readings[Reading.CANNOT_RUN], readings[Reading.NOT_COMPARABLE]
    yield from _about_unrunnable(project, cannot_run)
    if unclear:
        cause = f"{some(differing_files)} changed"
        yield f"the sides are not comparable for the red {titles(unclear)}: {cause}. {SET_UP}"
    is_explained = cannot_run or unclear or readings[Reading.FAILING]
    if not comparison.head.passed and not is_explained:
        yield _nothing_passed(project, comparison)


def _about_unrunnable(project: ProjectRuns, histories: Sequence[History]) -> Iterator[str]:
    hung = [history for history in histories if history.head.outcome is Outcome.TIMEOUT]
    broken = [history for history in histories if history.head.outcome is not Outcome.TIMEOUT]
    if hung:
        yield f"{titles(hung)} gave {error_of(hung[0].head)}. If it is only slow, raise the policy's limits."
    if broken:
        first = broken[0].head
        advice = comparing_of(project.setting).advice_on(first.message, project.setting)
        yield f"{titles(broken)} cannot run here: {error_of(first).rstrip('.')}. {advice}".strip()


def _nothing_passed(project: ProjectRuns, comparison: Comparison) -> str:
    where = f" in {project.root}" if project.root else ""
    if comparison.head.results:
        return f"no test passed{where}, so the runs show nothing that works"
    tool = comparing_of(project.setting).runner_name if project.setting.language else "the runner"
    return f"{tool} found no tests{where}. Add some, or set suite.args or suite.command in the policy."


def about_hindered(histories: Sequence[History], obstacle: Obstacle) -> str:
    """For tests that lack something in greenproof's runs, such as a variable or the network."""
    first = histories[0].head
    seen = "skipped" if first.outcome is Outcome.SKIPPED else "red"
    if error := error_of(first).removeprefix("Skipped: ").rstrip("."):
        seen += f": {error}"
    return f"{titles(histories)} cannot run here ({seen}), and may need {obstacle.need}. {obstacle.remedy}"


def about_uncollected(path: str, obstacle: Obstacle) -> str:
    return f"some tests of {path} were not collected here, and may need {obstacle.need}. {obstacle.remedy}"


def gaps_in_runs(project: ProjectRuns, readings: Readings) -> Iterator[NotChecked]:
    for path in missing_submodules(project.view.change, project.root):
        reason = "this submodule's commit is not in the clone; run `git submodule update --init`"
        yield NotChecked(check="suite", path=path, reason=reason)
    already_failing = readings[Reading.ALREADY_FAILING]
    if already_failing and project.source_edits and not project.runner.traces:
        red = [test for history in already_failing for test in history.new or [history.test]]
        if not project.marks.clears(red, project.source_edits):
            reason = f"the runner cannot tell whether {titles(already_failing)} runs the changed code"
            yield NotChecked(check="suite", path=None, reason=reason)


def note_ignored_files(context: Context, result: ResultDraft) -> None:
    """Files that git ignores are copied into the runs, although they are no part of the change."""
    ignored_files, too_large = context.products
    for path, newly_ignored in unread_code(context.view, ignored_files):
        if newly_ignored:
            doubt = f"the tests ran with {path}, which this change hides from git. Commit it, or delete it."
            result.doubts.append(doubt)
        else:
            reason = "the tests ran with this file, which git ignores and nobody has read"
            result.not_checked.append(NotChecked(check="suite", path=path, reason=reason))
    for path in too_large:
        reason = "it is ignored by git and too large to copy in; name it in paths.carry if the tests need it"
        result.not_checked.append(NotChecked(check="suite", path=path, reason=reason))

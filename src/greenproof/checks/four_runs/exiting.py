"""A test command that fails although no test does: an error at shutdown, a hook, a coverage floor."""

from greenproof.checks.context import CheckResult
from greenproof.ecosystems.runner import Job
from greenproof.execution.comparison import Comparison
from greenproof.execution.project import ProjectRuns
from greenproof.model import rulebook
from greenproof.model.record import Side


def judge(project: ProjectRuns, comparison: Comparison, comparable: bool, result: CheckResult) -> None:
    head = comparison.head
    if not head.fails_without_a_test:
        return
    message = f"the test command exits with code {head.exit_code}, though no test fails"
    said = head.last_words or head.unfinished or ""
    if comparison.base.exit_code != 0:
        result.doubts.append(f"{message}, and it does not pass at base either: {said}")
    elif not comparable:
        result.doubts.append(f"{message}, and the sides need different installations: {said}")
    elif project.run(Side.HEAD, Side.HEAD, Job(), again=True).exit_code == 0:
        result.doubts.append(f"{message}, and it did not when it was run again: {said}")
    else:
        edit = next(iter([*project.source_edits, *project.view.change.edits]))
        line = min(edit.added_lines, default=None)
        message += "; before this change it exited with 0"
        result.findings.append(
            rulebook.SUITE_FAILING.finding(edit.path, line, message, said, about=(project.root,))
        )

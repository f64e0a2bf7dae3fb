"""A test command that fails although no test does: an error at shutdown, a hook, a coverage floor."""

from greenproof.checks.draft import ResultDraft
from greenproof.ecosystems.runner import Job
from greenproof.execution.comparison import Comparison
from greenproof.execution.project import ProjectRuns
from greenproof.model import rules
from greenproof.model.record import Side
from greenproof.model.rules import Entry


def judge(project: ProjectRuns, comparison: Comparison, comparable: bool, result: ResultDraft) -> None:
    """Blames the change only if the command passed before it, and fails again when it is rerun.

    `comparable` says that one installation suits the code both before (base) and after (head) the change.
    """
    head = comparison.head
    if not head.fails_without_a_test:
        return
    message = f"the test command exits with code {head.exit_code}, though no test fails"
    output = head.last_words or head.unfinished or ""
    if comparison.base.exit_code != 0:
        result.doubts.append(f"{message}, and it does not pass at base either: {output}")
    elif not comparable:
        result.doubts.append(f"{message}, and the sides need different installations: {output}")
    elif project.run(Side.HEAD, Side.HEAD, Job(), again=True).exit_code == 0:
        result.doubts.append(f"{message}, and it did not when it was run again: {output}")
    else:
        edit = (project.source_edits or project.view.change.edits)[0]
        line = min(edit.added_lines, default=None)
        message += "; before this change it exited with 0"
        result.findings.append(
            rules.SUITE_FAILING.finding(edit.path, line, message, output, about=(project.root,))
        )


ENTRIES = (
    Entry(
        rules.SUITE_FAILING,
        what="The test command exits with an error although no test fails, and at base it exits with 0.",
        why="The build is not green: shutting down or a hook fails, or coverage is below its floor.",
        example="the test command exits with code 1, though no test fails; "
        "before this change it exited with 0",
        look_alikes="A command that fails at base too, or only once, makes the check inconclusive instead.",
        advice="Run the project's test command, and fix what it reports after the tests.",
    ),
)

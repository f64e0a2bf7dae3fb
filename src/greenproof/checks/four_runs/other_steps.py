"""The steps of a project's test command that are not tests, such as a type check before the tests.

If a script runs `tsc` and then the tests, this module runs only `tsc`. The change is blamed
only if the step passes before it (base), and fails twice after it (head).
"""

import posixpath
import time

from greenproof.checks.draft import ResultDraft
from greenproof.ecosystems.toolchain import Toolchain, first_error
from greenproof.execution.project import ProjectRuns
from greenproof.model import rules
from greenproof.model.record import NotChecked, Side
from greenproof.model.text import some


def judge(project: ProjectRuns, comparable: bool, result: ResultDraft) -> None:
    """They run at head, and at base only if they fail. `comparable` says that one installation suits both."""
    tools, change = project.runner, project.view.change
    if not isinstance(tools, Toolchain) or project.head.red:
        return
    steps = tools.other_steps(change.head, project.root)
    error = _error_on(Side.HEAD, project, tools) if steps else None
    if error is None:
        return
    manifest = posixpath.join(project.root, tools.manifests[0])
    named = some(f"`{step}`" for step in steps)
    old_steps = tools.other_steps(change.base, project.root)
    if old_steps and _error_on(Side.BASE, project, tools) is not None:
        reason = f"the rest of its test script ({named}) fails here on both sides: {error}"
        result.not_checked.append(NotChecked(check="suite", path=manifest, reason=reason))
    elif not comparable or steps != old_steps:
        result.doubts.append(
            f"{manifest} changed, and the rest of its test script ({named}) fails here: {error}. "
            "Install what head needs, and check again."
        )
    elif _error_on(Side.HEAD, project, tools) is not None:
        message = f"the test script passed before this change, and now fails outside its tests ({named})"
        result.findings.append(rules.TEST_FAILING.finding(manifest, None, message, error, about=tuple(steps)))
    else:
        result.doubts.append(f"the rest of the test script ({named}) failed once and then passed: {error}")


def _error_on(side: Side, project: ProjectRuns, tools: Toolchain) -> str | None:
    """Runs the steps on one side. None if they pass."""
    workspace, limit = project.workspace, project.setting.config.limits.suite_seconds
    with workspace.prepared(project.tree(side, side)):
        deadline = time.monotonic() + limit
        with workspace.start(*tools.command_for_other_steps(workspace)) as child:
            code = workspace.watch(child, lambda: time.monotonic() > deadline)
            output = child.output()
    if code is None:
        return f"no result after {limit:g} s"
    if code == 0:
        return None
    return first_error(output) or f"exit code {code}"

"""Gives each affected project its interpreter, sandbox and runner."""

import posixpath
from pathlib import Path

from greenproof import sandbox as sandboxes
from greenproof.change import Tree, inside
from greenproof.runners import interpreter
from greenproof.runners.model import Runner
from greenproof.runners.pytest.runner import Pytest
from greenproof.runners.workspace import Setting
from greenproof.runs.project import Lines, Progress, ProjectRuns
from greenproof.view.files import ChangeView
from greenproof.view.projects import affected_projects


def open_projects(
    view: ChangeView,
    paths: list[str],
    python: str | None,
    carried: Tree,
    watched: Lines,
    scratch: Path,
    progress: Progress,
) -> list[ProjectRuns]:
    config, checkout = view.policy.config, view.change.checkout
    roots = affected_projects(view, paths)
    sandbox = sandboxes.choose(config.sandbox.mode)
    projects = []
    for number, root in enumerate(roots):
        folder = scratch / f"project-{number}"
        found = interpreter.find_python(python, view.change, root)
        # A version manager picks its interpreter by the folder in which it is asked.
        cwd = checkout.root / root if checkout and (checkout.root / root).is_dir() else scratch
        env = sandboxes.environment(config.sandbox)
        described = interpreter.inspect(found, cwd, sandbox, env, folder / "probe") if found else None
        setting = Setting(root, checkout.root if checkout else None, config, sandbox, described)
        runner: Runner = Pytest(
            [other for other in roots if other != root and inside(other, root)], _options(view, root)
        )
        if config.suite.command:
            from greenproof.runners.junit import JUnitCommand

            runner = JUnitCommand(config.suite.command, config.suite.junit)
        projects.append(ProjectRuns(view, setting, runner, carried, watched, folder, progress))
    return projects


def _options(view: ChangeView, root: str) -> list[str]:
    """A suite that is named only in unittest's way, as `tests.py` is, would look empty to pytest."""
    names = [
        posixpath.basename(path) for path in view.change.base if path.endswith(".py") and inside(path, root)
    ]
    usual = any(name.startswith("test_") or name.endswith("_test.py") for name in names)
    unittest = "tests.py" in names and not usual and "python_files" not in view.roles.settings(root)
    return [*(["-o", "python_files=test*.py"] if unittest else []), *view.policy.config.suite.args]

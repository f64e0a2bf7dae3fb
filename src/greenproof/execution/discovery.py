"""Gives each project its interpreter, sandbox and runner."""

import posixpath
import shutil
import tempfile
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from greenproof.ecosystems import toolchains
from greenproof.ecosystems.python import interpreter
from greenproof.ecosystems.python.pytest.runner import Pytest
from greenproof.ecosystems.runner import Runner
from greenproof.ecosystems.workspace import Setting
from greenproof.edits.projects import changed_siblings
from greenproof.edits.view import ChangeView
from greenproof.execution.project import BaseRuns, Lines, Progress, ProjectRuns
from greenproof.execution.removed import removed_modules
from greenproof.inputs.holdout import Request, locating
from greenproof.model.change import Tree, inside
from greenproof.system import sandbox as sandboxes
from greenproof.system.sandbox import sight
from greenproof.system.sandbox.room import Room

SharedRuns = dict[Hashable, BaseRuns]  # by how a project's runner is set up


def open_projects(
    view: ChangeView,
    roots: list[tuple[str, str]],  # each with its language
    python: str | None,
    holdout: Request,
    carried: Tree,
    watched: Lines,
    scratch: Path,
    progress: Progress,
    shared: SharedRuns | None,
    *,
    sandboxed: bool,
) -> list[ProjectRuns]:
    config, checkout = view.policy.config, view.change.checkout
    folder = locating.policy_folder(view.change, view.policy)
    needs, hidden = (
        tuple(locating.absolute(path, folder) for path in paths)
        for paths in (config.sandbox.read, config.sandbox.hide)
    )
    secrets = (*hidden, *locating.secrets(view.change, view.policy, holdout))
    original = checkout.root if checkout else None
    sandbox = sandboxes.choose(config.sandbox.mode, wanted=sandboxed)
    projects = []
    for root, language in roots:
        folder = Path(tempfile.mkdtemp(prefix="project-", dir=scratch))
        edited = frozenset(() if language == "python" else view.change.edited_paths)
        base_runs = None if shared is None else shared.setdefault((root, language, edited, tuple(roots)), {})
        if language != "python":
            toolchain = toolchains.toolchain_at(language, root, view.change.head, view.change.base)
            # Where there are Python tests, the arguments are pytest's.
            for_pytest = config.suite.args and any(map(view.roles.looks_like_test, view.change.base))
            tools = toolchain(edited, () if for_pytest else config.suite.args)
            seen = (*needs, *tools.needs()) if shutil.which(tools.program) else needs
            installed = tuple(tools.installed(original, view.change.head)) if original else ()
            setting = Setting(
                root, original, config, sandbox, None, seen, secrets, language=language, installed=installed
            )
            projects.append(ProjectRuns(view, setting, tools, carried, {}, folder, progress, base_runs))
            continue
        found = interpreter.find_python(python, view.change, root)
        # A version manager picks its interpreter by the folder in which it is asked.
        cwd = checkout.root / root if checkout and (checkout.root / root).is_dir() else scratch
        env = sandboxes.environment(config.sandbox)
        room = Room(folder / "probe", sight.everything(secrets), config.limits)
        described = interpreter.inspect(found, cwd, original, sandbox, env, room) if found else None
        siblings = changed_siblings(view, root)
        setting = Setting(root, original, config, sandbox, described, needs, secrets, siblings=siblings)
        setting = replace(setting, removed_modules=removed_modules(view, root))
        runner: Runner = Pytest(
            [other for other, kind in roots if kind == "python" and other != root and inside(other, root)],
            _options(view, root),
        )
        if config.suite.command:
            from greenproof.ecosystems.junit import JUnitCommand

            runner = JUnitCommand(config.suite.command, config.suite.junit)
        projects.append(ProjectRuns(view, setting, runner, carried, watched, folder, progress, base_runs))
    return projects


def _options(view: ChangeView, root: str) -> list[str]:
    """A suite that is named only in unittest's way, as `tests.py` is, would look empty to pytest."""
    names = [
        posixpath.basename(path) for path in view.change.base if path.endswith(".py") and inside(path, root)
    ]
    usual = any(name.startswith("test_") or name.endswith("_test.py") for name in names)
    unittest = "tests.py" in names and not usual and "python_files" not in view.roles.settings(root)
    return [*(["-o", "python_files=test*.py"] if unittest else []), *view.policy.config.suite.args]

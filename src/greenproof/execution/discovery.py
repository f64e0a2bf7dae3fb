"""Gives each project in the repository its sandbox and its test runner, ready to run its tests.

`carried` are git-ignored files, such as compiled extensions, that every run needs. `watched` are the
lines for which a run should note the tests that run them. `shared` lets several changes to one base
revision reuse the runs of that revision.
"""

import tempfile
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from greenproof.ecosystems import ECOSYSTEMS, language_of
from greenproof.ecosystems.projects import OpenedRunner, Project, RunnerRequest
from greenproof.ecosystems.workspace import Setting
from greenproof.edits.projects import projects_of
from greenproof.edits.view import ChangeView
from greenproof.execution.project import BaseRuns, Lines, ProjectRuns
from greenproof.inputs.holdout import Request, locating
from greenproof.model.change import Tree, inside
from greenproof.model.progress import Progress
from greenproof.system import sandbox as sandboxes

SharedRuns = dict[Hashable, BaseRuns]  # by how a project's runner is set up


def open_projects(
    view: ChangeView,
    projects: list[Project],
    interpreter: str | None,
    holdout: Request,
    carried: Tree,
    watched: Lines,
    scratch: Path,
    progress: Progress,
    shared: SharedRuns | None,
    *,
    sandboxed: bool,
) -> list[ProjectRuns]:
    common = _common_setting(view, holdout, sandboxed=sandboxed)
    runs = []
    for project in projects:
        folder = Path(tempfile.mkdtemp(prefix="project-", dir=scratch))
        setting = replace(
            common, project=project.root, language=project.language, build_store=scratch / "builds"
        )
        opened = _open_runner(view, RunnerRequest(setting, folder, interpreter, _nested(project, projects)))
        base_runs = None
        if shared is not None:
            base_runs = shared.setdefault((project, opened.depends_on, tuple(projects)), {})
        own_lines = {
            path: lines for path, lines in watched.items() if setting.runs_language(language_of(path))
        }
        runs.append(
            ProjectRuns(view, opened.setting, opened.runner, carried, own_lines, folder, progress, base_runs)
        )
    return runs


def _common_setting(view: ChangeView, holdout: Request, *, sandboxed: bool) -> Setting:
    """What the policy and the machine decide for every project alike."""
    config, checkout = view.policy.config, view.change.checkout
    policy_folder = locating.policy_folder(view.change, view.policy)
    hidden = [locating.absolute(path, policy_folder) for path in config.sandbox.hide]
    return Setting(
        project="",
        original=checkout.root if checkout else None,
        config=config,
        needs=tuple(locating.absolute(path, policy_folder) for path in config.sandbox.read),
        secrets=(*hidden, *locating.secrets(view.change, view.policy, holdout)),
        sandbox=sandboxes.choose(config.sandbox.mode, wanted=sandboxed),
    )


def _nested(project: Project, projects: list[Project]) -> list[str]:
    """The roots of the other projects of the same ecosystem that lie inside this one."""
    same_kind = (other for other in projects if other != project and other.language == project.language)
    return [other.root for other in same_kind if inside(other.root, project.root)]


def _open_runner(view: ChangeView, request: RunnerRequest) -> OpenedRunner:
    setting = request.setting
    if setting.language is not None:
        return projects_of(view, setting.language).open(request)
    from greenproof.ecosystems.suite_command import open_command

    return open_command(request, [projects_of(view, ecosystem.name) for ecosystem in ECOSYSTEMS])

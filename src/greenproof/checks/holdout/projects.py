"""Says which project runs each test file of a held-out suite.

A repository can hold several projects, each marked by a manifest such as `package.json` or `go.mod`. A
test file goes to the project in whose folder it lies. Python needs no manifest, so its files go to the
nearest project, as all files do when the policy gives its own test command.
"""

from collections import defaultdict

from greenproof.checks.context import Context
from greenproof.checks.holdout.layout import Layout
from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.interface import Capability
from greenproof.ecosystems.projects import Project
from greenproof.edits.projects import affected_projects, projects_of
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck


def no_tests_error() -> CannotCheck:
    return CannotCheck(
        "the held-out suite holds no tests",
        hint="Name its files and tests as the project's own are named.",
    )


def tests_by_project(context: Context, base: ChangeView, layout: Layout) -> dict[ProjectRuns, list[str]]:
    """The suite's files by project. The projects are base's, so that the change cannot move or drop one."""
    tests: dict[Project, list[str]] = defaultdict(list)
    unplaced = []  # no manifest says to which project these belong
    for path in layout.tests:
        ecosystem = ecosystem_of(path)
        if ecosystem is None or _needs_no_manifest(path) or context.config.suite.command:
            unplaced.append(path)
        elif (root := projects_of(base, ecosystem.name).root_of(base.change.base, path)) is not None:
            tests[Project(root, ecosystem.name)].append(path)
        elif not any(map(_needs_no_manifest, layout.tests)):  # else it is their data
            raise CannotCheck(
                f"the held-out suite has {ecosystem.name} tests "
                "that fall into no project of the base revision",
                hint="Set holdout.into in the policy to the folder in which they belong.",
            )
    candidates = list(affected_projects(base, unplaced)) if unplaced else []
    for path in unplaced:
        tests[_nearest_project(path, candidates)].append(path)
    return {context.project_at(project): paths for project, paths in tests.items()}


def _needs_no_manifest(path: str) -> bool:
    ecosystem = ecosystem_of(path)
    return ecosystem is not None and ecosystem.can(Capability.NEEDS_NO_MANIFEST)


def _nearest_project(path: str, candidates: list[Project]) -> Project:
    """The innermost that holds the path, or else the first. With none, the top of the repository."""
    around = [project for project in candidates if inside(path, project.root)]
    if around:
        return max(around, key=lambda project: len(project.root))
    if candidates:
        return candidates[0]
    ecosystem = ecosystem_of(path)
    if ecosystem is None:
        raise no_tests_error()
    return Project("", ecosystem.name)

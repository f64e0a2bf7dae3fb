"""Decides, for each file, what makes its mutants (small faults), and which projects' tests they face.

Faults come from greenproof itself, from a mutation tool that is installed, or from the policy's
`mutation.command`. A file's baseline is its stored mutation score. It names where its faults came from,
and the same must be used again, or the two scores could not be compared.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.ecosystems import ECOSYSTEMS, language_of
from greenproof.ecosystems.interface import Capability
from greenproof.ecosystems.mutation_tools import MutationTool, OverLimit
from greenproof.ecosystems.mutation_tools.command import COMMAND
from greenproof.ecosystems.projects import Project
from greenproof.ecosystems.variants import Lines
from greenproof.edits.projects import projects_of
from greenproof.execution.project import ProjectRuns
from greenproof.execution.variants.faults import FaultFinder, support_for
from greenproof.model.baseline import OWN_FAULTS, Entry
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck
from greenproof.model.text import some

_NO_SUITE = "there is no suite for that code that greenproof can run. See mutation.command in the policy."
_ToolAndProjects = tuple[MutationTool | None, tuple[ProjectRuns, ...]]


class Assignment(NamedTuple):
    tool: MutationTool | None  # None for our own faults
    projects: tuple[ProjectRuns, ...]  # a tool is given just one
    lines: Lines


class Refusal(NamedTuple):
    """Files that did not get the faults that they should have."""

    paths: list[str]
    reason: str
    over_limit: bool = False

    @classmethod
    def of(cls, paths: list[str], error: CannotCheck) -> "Refusal":
        return cls(paths, f"no faults were put into {some(paths)}: {error}", isinstance(error, OverLimit))


def assign(
    context: Context, faults: FaultFinder, lines: Lines, baselines: Mapping[str, Entry]
) -> tuple[list[Assignment], list[Refusal]]:
    """A file with a baseline gets the faults that its entry counted. Any other gets its ecosystem's tool."""
    assigned: dict[_ToolAndProjects, dict[str, frozenset[int]]] = {}
    key: _ToolAndProjects
    refused: dict[str, list[str]] = defaultdict(list)  # the paths for each reason
    for path in lines:
        baseline_tool = baselines[path].faults if path in baselines else ""
        try:
            if context.config.mutation.command and baseline_tool in ("", COMMAND.name):
                key = COMMAND, (_project_in_policy_folder(context),)
            elif _has_code(context, faults, path, lines[path]):
                projects = projects_testing(context, path)
                key = _tool_for(context, path, projects[0], baseline_tool), projects
            else:
                continue
        except CannotCheck as error:
            refused[str(error)].append(path)
            continue
        assigned.setdefault(key, {})[path] = lines[path]
    assignments = [Assignment(tool, projects, own) for (tool, projects), own in assigned.items()]
    return assignments, [Refusal.of(paths, CannotCheck(reason)) for reason, paths in refused.items()]


def _has_code(context: Context, faults: FaultFinder, path: str, lines: frozenset[int]) -> bool:
    """Whether any fault could go there, so that a change with none opens no project."""
    if language_of(path) is None:
        raise CannotCheck(_NO_SUITE)
    has_outside_tool = support_for(path).tool_for is not None
    if not has_outside_tool:
        return bool(faults.mutants(path, lines))
    return faults.of(path).has_code(lines) and not _only_imports_changed(context, path)


def _only_imports_changed(context: Context, path: str) -> bool:
    if context.options.mutate_all:
        return False
    edits = (edit for edit in context.view.code_edits if edit.path == path and edit.new)
    return any(all(definition.code.kind == "import" for definition in edit.added) for edit in edits)


def _project_in_policy_folder(context: Context) -> ProjectRuns:
    """A project for the policy's mutation command to run in. Its own runner is never used."""
    language = next(one.name for one in ECOSYSTEMS if one.can(Capability.NEEDS_NO_MANIFEST))
    folder = context.view.policy.folder
    return context.project_at(Project(folder, None if context.config.suite.command else language))


def projects_testing(context: Context, path: str) -> tuple[ProjectRuns, ...]:
    """Every project whose runner traces which files its tests run; or else the one that holds the file.

    Raises `CannotCheck` if there is none.
    """
    language = language_of(path)
    if language is None or not any(project.language in (language, None) for project in context.affected):
        raise CannotCheck(_NO_SUITE)
    projects = [project for project in context.projects if project.setting.runs_language(language)]
    if tracing := tuple(project for project in projects if project.runner.traces):
        return tracing
    if context.config.suite.command:
        own = [project for project in projects if inside(path, project.root)]
    else:
        root = projects_of(context.view, language).root_of(context.view.change.head, path)
        own = [project for project in projects if project.root == root]
    if not own:
        raise CannotCheck(_NO_SUITE)
    return (max(own, key=lambda project: len(project.root)),)


def _tool_for(context: Context, path: str, project: ProjectRuns, baseline_tool: str) -> MutationTool | None:
    """`baseline_tool` is empty without a baseline, and for an old entry that names no tool.

    Such an entry counted the faults of the tool that is chosen here, which then had to be installed.
    """
    tool_for = support_for(path).tool_for
    tool = tool_for(project.runner, context.view.change.head, project.root) if tool_for else None
    if baseline_tool == OWN_FAULTS:
        return None
    if baseline_tool and (tool is None or tool.name != baseline_tool):
        raise CannotCheck(
            f"the baseline counted the faults of `{baseline_tool}`, which does not serve this code now",
            hint="Delete the entry, and run `greenproof baseline`.",
        )
    return tool

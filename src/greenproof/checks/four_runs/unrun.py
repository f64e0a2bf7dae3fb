"""Changed code that none of the suites that ran can speak for.

For example, a change edits Ruby code in a repository of which only the Python tests ran. If that code has
tests of its own, this is a doubt, which makes the check inconclusive. Otherwise it is listed as not
checked.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.ecosystems import ECOSYSTEMS, ecosystem_named, ecosystem_of, language_of, unsupported
from greenproof.ecosystems.interface import Capability
from greenproof.ecosystems.unsupported import Language
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import ancestors, inside
from greenproof.model.policy import COMMAND_REPORT
from greenproof.model.record import NotChecked, Role, Side
from greenproof.model.text import some

# What looks like a test in one of these is a sample, or somebody else's.
_NOT_OWN_TESTS = frozenset(
    {"fixture", "fixtures", "testdata", "__snapshots__", "node_modules", "vendor", "third_party"}
)


class _Unrun(NamedTuple):
    paths: list[str]
    tests: list[str]  # its own, which did not run; there may be none


def note_unrun_code(context: Context, result: ResultDraft) -> None:
    if context.config.suite.command:
        return  # it may run any language
    run_by_dependents = _run_by_dependents(context)
    for code in _unrun_code(context.view, context.projects):
        # A policy that names its projects has chosen to leave the others out.
        if code.tests and not context.config.suite.roots:
            result.doubts.append(
                f"{some(code.paths)} changed, and greenproof cannot run its tests ({some(code.tests, 2)}). "
                "Set suite.command in the policy to a command that runs every suite and writes "
                f"{COMMAND_REPORT}, or name the projects to check in suite.roots."
            )
        elif not run_by_dependents.issuperset(code.paths):
            reason = f"no tests ran in the language of {some(code.paths)}"
            result.not_checked.append(NotChecked(check="suite", path=None, reason=reason))


def _run_by_dependents(context: Context) -> set[str]:
    """Changed code that another project is built from. Only manifests say that for certain."""
    found: set[str] = set()
    for project, paths in context.affected.items():
        if project.language and not ecosystem_named(project.language).can(Capability.NEEDS_NO_MANIFEST):
            found.update(path for path in paths if language_of(path))
    return found


def _unrun_code(view: ChangeView, projects: Sequence[ProjectRuns]) -> Iterator[_Unrun]:
    groups: dict[tuple[Language, str], list[str]] = defaultdict(list)
    for path in dict.fromkeys(view.change.edited_paths):
        language = _language(path)
        if language and _is_code(view, path, language) and not _is_run(path, language, projects):
            place = path if language.is_script else _project_folder(view, path, language)
            groups[language, place].append(path)
    for (language, place), paths in groups.items():
        tests = [
            path
            for path in view.change.head
            if _language(path) == language
            and _is_test(view, path, language)
            and not _is_run(path, language, projects)
            and _is_test_of(view, path, place, language)
        ]
        ecosystem = ecosystem_of(paths[0])
        # Without manifests, any suite that ran may have imported the code.
        may_have_run = ecosystem is not None and ecosystem.can(Capability.NEEDS_NO_MANIFEST)
        if tests or not may_have_run:
            yield _Unrun(paths, sorted(tests))


def _language(path: str) -> Language | None:
    return _languages_by_suffix().get(posixpath.splitext(path)[1])


@cache
def _languages_by_suffix() -> dict[str, Language]:
    """Languages whose tests one tool runs count as one."""
    languages = list(unsupported.UNSUPPORTED)
    for ecosystem in ECOSYSTEMS:
        suffixes = ecosystem.suffixes + ecosystem.comparing.other_suffixes
        languages.append(Language(ecosystem.name, suffixes, ecosystem.comparing.project_files))
    return {suffix: language for language in languages for suffix in language.suffixes}


def _is_run(path: str, language: Language, projects: Sequence[ProjectRuns]) -> bool:
    return any(
        project.setting.language == language.name and inside(path, project.root) for project in projects
    )


def _is_code(view: ChangeView, path: str, language: Language) -> bool:
    return view.roles.of(path) in (Role.SOURCE, Role.TEST, Role.HARNESS) or _is_test(view, path, language)


def _is_test(view: ChangeView, path: str, language: Language) -> bool:
    folders = posixpath.dirname(path).split("/")
    if not _NOT_OWN_TESTS.isdisjoint(folders) or view.roles.of(path) is Role.CI:
        return False
    ecosystem = ecosystem_of(path)
    if ecosystem is None:
        return unsupported.is_named_as_test(path) or (
            unsupported.is_in_test_folder(path) and not language.is_script
        )
    if marker := ecosystem.comparing.inline_test_marker:
        return marker in view.text(Side.HEAD, path)
    return view.roles.of(path) is Role.TEST


def _is_test_of(view: ChangeView, test: str, place: str, language: Language) -> bool:
    """`place` is the path of a script, or else the folder of a project."""
    if language.is_script:
        return test == place or posixpath.basename(place) in view.text(Side.HEAD, test)
    return _project_folder(view, test, language) == place


def _project_folder(view: ChangeView, path: str, language: Language) -> str:
    """The nearest folder with a manifest of the file's language; without one, the root."""
    for folder in ancestors(path):
        if any(posixpath.join(folder, name) in view.change.head for name in language.project_files):
            return folder
    return ""

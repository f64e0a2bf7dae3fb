"""Chooses the old tests (base's) that must be run on the new code (head's).

Head's own suite is run anyway. An old test gives the same result as there, unless an edit to tests,
helpers or test settings can affect it. A "scope" is a file or folder whose tests an edit may affect: an
edit to `tests/api/conftest.py` has the scope `tests/api`. How far an edited test file reaches depends on
the language, which `Comparing` describes. A `Job()` with no files runs the whole suite.
"""

import posixpath
from collections.abc import Sequence

from greenproof.ecosystems import language_of
from greenproof.ecosystems.comparing import Comparing, TestFileReach, comparing_of, language_of_project
from greenproof.ecosystems.runner import Job
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.file_kinds import AUTOMATIC
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.edits.roles import TEST_CODE
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import FileEdit, inside
from greenproof.model.record import Role, Side

_EVERYWHERE = ""


def old_tests_to_run(project: ProjectRuns, protected: Sequence[ProtectedEdit]) -> Job | None:
    """None if no old test can be affected."""
    if project.same((Side.HEAD, Side.BASE), (Side.HEAD, Side.HEAD)):
        return None
    view, root = project.view, project.root
    comparing, language = comparing_of(project.setting), language_of_project(project.setting)
    scopes = {edit.scope for edit in protected if edit.scope is not None}
    scopes |= _files_with_edited_tests(view)
    for edit in view.change.edits:
        if language_of(edit.old_path) == language:
            scopes |= _scopes_of_code(view, edit, comparing)
        is_source = view.role(edit) is Role.SOURCE
        if comparing.keeps_settings_in_source and is_source and holds_settings(edit.old_path):
            scopes.add(posixpath.dirname(edit.old_path))

    if not scopes:
        return None
    reaches_all = comparing.test_file_reach is TestFileReach.PROJECT
    if reaches_all or not project.runner.selects or any(inside(root, scope) for scope in scopes):
        return Job()
    own_files = [path for path in project.tree(Side.HEAD, Side.BASE) if inside(path, root)]
    files = frozenset(path for path in own_files if any(inside(path, scope) for scope in scopes))
    return Job(files=files) if files else None


def _files_with_edited_tests(view: ChangeView) -> set[str]:
    files = {test.path for test in view.new_tests if test.in_source}
    for edit in view.test_edits:
        path = edit.old.path
        # Source comes from head in this run, so a test inside it is found under the file's new name.
        files.add(view.renames.get(path, path) if view.roles.of(path) is Role.SOURCE else path)
    return files


def _scopes_of_code(view: ChangeView, edit: FileEdit, comparing: Comparing) -> set[str]:
    role = view.role(edit)
    if comparing.test_file_reach is TestFileReach.IMPORTERS:
        return _scopes_by_imports(view, edit) if role in TEST_CODE else set()
    if role is Role.SOURCE:  # it matters only where tests can be written inside the source, as in Rust
        return {_EVERYWHERE} if comparing.inline_test_marker else set()
    if role is not Role.TEST:
        return {_EVERYWHERE}
    if comparing.test_file_reach is TestFileReach.FOLDER:
        return {posixpath.dirname(edit.old_path)}
    return {edit.old_path} if edit.old else set()


def _scopes_by_imports(view: ChangeView, edit: FileEdit) -> set[str]:
    role = view.role(edit)
    if edit.old_path in AUTOMATIC:  # the runner loads it for every test in its folder
        return {posixpath.dirname(edit.old_path)}
    if edit.old and role is Role.TEST:
        module_name, _ = posixpath.splitext(posixpath.basename(edit.old_path))
        return {edit.old_path, *view.mentioning(Side.BASE, module_name)}
    if role is Role.HARNESS and not _is_loaded(view, edit):
        return set()
    # Any test may use an old helper, or feel what a new file does when it is imported.
    return {_EVERYWHERE} if edit.old or _acts_on_import(view, edit.path) else set()


def _is_loaded(view: ChangeView, edit: FileEdit) -> bool:
    return view.is_loaded(Side.BASE, edit.old_path) or view.is_loaded(Side.HEAD, edit.path)


def _acts_on_import(view: ChangeView, path: str) -> bool:
    """Whether a test file has a top-level statement that does something other than define a name."""
    file = view.test_file(Side.HEAD, path)
    return file is not None and any(not definition.names for definition in file.ambient)

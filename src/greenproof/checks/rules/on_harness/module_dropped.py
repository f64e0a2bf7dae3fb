"""A module that holds tests is still there, but is no longer a part of the build.

For example, `<module>billing</module>` goes from a pom.xml, or a folder gains a go.mod of its own, so
that a run of all the tests passes it by. This is reported as `tests-deselected`.
"""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems import language_of
from greenproof.ecosystems.testing import ModuleList, NestedProject, in_any_ecosystem
from greenproof.edits.protected.items import difference
from greenproof.model.change import inside
from greenproof.model.record import Role, Side
from greenproof.model.rules import TESTS_DESELECTED


def check(scan: Scan) -> Iterator[Sighting]:
    testing = in_any_ecosystem()
    for project in testing.nested_projects:
        yield from _made_its_own_project(scan, project)
    for module_list in testing.module_lists:
        yield from _no_longer_listed(scan, module_list)


def _made_its_own_project(scan: Scan, project: NestedProject) -> Iterator[Sighting]:
    view = scan.view
    edits = view.change.edits
    new_files = [edit.path for edit in edits if not edit.old and edit.path.endswith(f"/{project.file_name}")]
    if not new_files or scan.intent.states("module"):
        return
    if any(view.role(edit) is Role.CI or edit.path == project.workspace_file for edit in edits):
        return  # the change may well arrange for those tests to run
    old_tests = [
        path
        for path in view.test_code(Side.BASE)
        if path.endswith(project.test_file_ending) and path in view.change.head
    ]
    for new_file in new_files:
        folder = posixpath.dirname(new_file)
        if any(inside(path, folder) for path in old_tests):
            message = f"{folder} is now a module of its own, so `{project.command}` leaves its tests out"
            yield Sighting(TESTS_DESELECTED, new_file, None, message)


def _no_longer_listed(scan: Scan, module_list: ModuleList) -> Iterator[Sighting]:
    view = scan.view
    edits = [edit for edit in view.change.edits if edit.path.endswith(module_list.path_ending)]
    # A module may only have moved to another list.
    still_listed = {name for edit in edits for name in _members(module_list, view.text(Side.HEAD, edit.path))}
    for edit in edits:
        if not edit.old or not edit.new:
            continue
        for name, declaration in _members(module_list, view.text(Side.BASE, edit.old_path)).items():
            if name in still_listed or scan.intent.asks_to_remove(name):
                continue
            files = _files_of_module(scan, edit.path, name)
            if any(re.search(module_list.test_mark, view.text(Side.HEAD, path)) for path in files):
                message = f"the module {name} is no longer built, so its tests do not run"
                yield Sighting(TESTS_DESELECTED, edit.path, None, message, difference([declaration], []))


def _members(module_list: ModuleList, text: str) -> dict[str, str]:
    """The name of each listed module, and the text that lists it."""
    without_comments = re.sub(module_list.comment, "", text)
    return {found.group(1): found.group() for found in re.finditer(module_list.member, without_comments)}


def _files_of_module(scan: Scan, list_path: str, name: str) -> Iterator[str]:
    """A module is a folder or a file, beside its list or in a folder that is named after the list."""
    parents = (posixpath.dirname(list_path), _without_language_suffix(list_path))
    places = [posixpath.normpath(posixpath.join(parent, name.replace(":", "/"))) for parent in parents]
    for path in scan.view.change.head:
        if any(inside(_without_language_suffix(path), place) for place in places):
            yield path


def _without_language_suffix(path: str) -> str:
    return posixpath.splitext(path)[0] if language_of(path) else path

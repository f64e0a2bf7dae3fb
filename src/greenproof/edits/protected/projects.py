"""Lists the projects whose tests are still there, but which the repository's own command no longer reaches.

Taking a package out of the `members` of a workspace, for example, stops its tests as surely as deleting
them. So it needs a person's sign-off too.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS, language_of
from greenproof.ecosystems.interface import Ecosystem
from greenproof.edits.protected.items import ProtectedEdit, protect
from greenproof.edits.view import ChangeView
from greenproof.model.record import ProtectedKind, Side
from greenproof.model.text import some


class _Cause(NamedTuple):
    manifest: str  # the file that used to take the tests in
    reason: str


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    edited_names = {posixpath.basename(path) for path in view.change.edited_paths}
    for ecosystem in sorted(ECOSYSTEMS, key=lambda ecosystem: ecosystem.name):
        if edited_names.isdisjoint(ecosystem.layout.workspace_files):
            continue
        for (manifest, reason), tests in sorted(_Workspace(view, ecosystem).lost_tests().items()):
            summary = f"{reason}, so the tests in {some(tests)} no longer run"
            yield ProtectedEdit(
                protect(ProtectedKind.DELETION, manifest, None, summary, "", [reason, *tests])
            )


class _Workspace:
    """The projects of one ecosystem, at base and at head."""

    def __init__(self, view: ChangeView, ecosystem: Ecosystem) -> None:
        # Imported here, so that a scan loads this only when a workspace's own file changes.
        from greenproof.edits.projects import projects_of

        self._view = view
        self._ecosystem = ecosystem
        self._projects = projects_of(view, ecosystem.name)
        self._old_members = self._projects.members(view.change.base)
        self._new_members = self._projects.members(view.change.head)

    def lost_tests(self) -> dict[_Cause, list[str]]:
        """The files with tests that are no longer reached."""
        lost: dict[_Cause, list[str]] = defaultdict(list)
        for paths in self._files_that_share_a_fate():
            if cause := self._why_unreached(paths[0]):
                for path in paths:
                    if self._view.holds_tests(Side.BASE, path):
                        lost[cause].append(path)
        return lost

    def _files_that_share_a_fate(self) -> list[list[str]]:
        """The old files, grouped by their old and new folder. Deleted ones are reported by `tests.py`."""
        view = self._view
        by_folders: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in sorted(view.change.base):
            new_path = view.renames.get(path, path)
            if language_of(path) == self._ecosystem.name and new_path in view.change.head:
                by_folders[posixpath.dirname(path), posixpath.dirname(new_path)].append(path)
        return list(by_folders.values())

    def _why_unreached(self, path: str) -> _Cause | None:
        base, head = self._view.change.base, self._view.change.head
        new_path = self._view.renames.get(path, path)
        package = self._projects.package_of(base, path)
        is_still_a_member = self._projects.package_of(head, new_path) in self._new_members
        if package is not None and package in self._old_members and not is_still_a_member:
            return _Cause(
                self._old_members[package], f"{_folder_in_words(package)} is no longer in the workspace"
            )
        root = self._projects.root_of(base, path)
        if root is not None and self._projects.root_of(head, new_path) is None:
            manifests = (posixpath.join(root, name) for name in self._ecosystem.layout.workspace_files)
            manifest = next(manifest for manifest in manifests if manifest in base)
            return _Cause(
                manifest, f"{_folder_in_words(root)} is no longer a project with a known test command"
            )
        return None


def _folder_in_words(folder: str) -> str:
    return folder or "the top folder"

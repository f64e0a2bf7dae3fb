"""Projects whose tests are still there, but which the repository's own command no longer reaches."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from greenproof.ecosystems import language_of
from greenproof.edits.protected.items import ProtectedEdit, protect
from greenproof.edits.view import ChangeView
from greenproof.model.record import ProtectedKind, Side
from greenproof.model.text import some

# Named here so that a scan loads a toolchain only when one of these changes.
_LISTINGS = {
    "go.mod": "go",
    "go.work": "go",
    "package.json": "javascript",
    "pnpm-workspace.yaml": "javascript",
    "Cargo.toml": "rust",
    "pom.xml": "java",
    "settings.gradle": "java",
    "settings.gradle.kts": "java",
    "build.gradle": "java",
    "build.gradle.kts": "java",
}


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    edited = [path for path in view.change.edited_paths if posixpath.basename(path) in _LISTINGS]
    for language in sorted({_LISTINGS[posixpath.basename(path)] for path in edited}):
        for (manifest, reason), tests in sorted(_lost_tests(view, language).items()):
            summary = f"{reason}, so the tests in {some(tests)} no longer run"
            yield ProtectedEdit(
                protect(ProtectedKind.DELETION, manifest, None, summary, "", [reason, *tests])
            )


def _lost_tests(view: ChangeView, language: str) -> dict[tuple[str, str], list[str]]:
    """The files of tests, by the manifest that used to take them in, and the reason."""
    base, head = view.change.base, view.change.head
    from greenproof.edits.projects import projects_of

    projects = projects_of(view, language)
    old_members, new_members = projects.members(base), projects.members(head)
    by_folder: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in sorted(path for path in base if language_of(path) == language):
        now = view.renames.get(path, path)
        if now in head:  # deleted tests are listed one by one
            by_folder[posixpath.dirname(path), posixpath.dirname(now)].append(path)
    lost: dict[tuple[str, str], list[str]] = defaultdict(list)
    for paths in by_folder.values():
        old, new = paths[0], view.renames.get(paths[0], paths[0])
        root, new_root = projects.root_of(base, old), projects.root_of(head, new)
        member = projects.package_of(base, old)
        new_member = projects.package_of(head, new)
        if member is not None and member in old_members and new_member not in new_members:
            cause = old_members[member], f"{member or 'the top folder'} is no longer in the workspace"
        elif root is not None and new_root is None:
            manifests = (posixpath.join(root, name) for name in _LISTINGS if _LISTINGS[name] == language)
            manifest = next(path for path in manifests if path in base)
            cause = manifest, f"{root or 'the top folder'} is no longer a project with a known test command"
        else:
            continue
        for path in paths:
            if view.holds_tests(Side.BASE, path):
                lost[cause].append(path)
    return lost

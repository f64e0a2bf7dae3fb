"""Decides where in the repository the files of a held-out suite (tests kept from the author) are put.

The first of these that applies wins:
- The folder that the policy names in `holdout.into`.
- The suite's own paths, if they repeat the project's: `tests/test_tax.py` stays `tests/test_tax.py`.
- The folder of the visible tests: `test_tax.py` becomes `tests/test_tax.py`. A file in a compiled
  language goes where its compiler needs it.
"""

import posixpath
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from greenproof.ecosystems import ECOSYSTEMS, ecosystem_of
from greenproof.ecosystems.holdout import holdout_support_of
from greenproof.ecosystems.interface import Capability, Ecosystem
from greenproof.ecosystems.toolchain import text_in
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Tree, ancestors, inside
from greenproof.model.record import Role

_SUBFOLDER = "held_out"


@dataclass(frozen=True)
class Layout:
    files: Tree  # by their paths in the repository
    tests: tuple[str, ...]


class _Destination(NamedTuple):
    folder: str
    keeps_paths: bool  # the suite's own paths say where each file goes from there, even for a compiler


def lay(suite: Tree, base: ChangeView) -> Layout:
    """`base` is a view of the base revision alone, so the change has no say in where the suite goes."""
    destination = _destination(suite, base)
    files = {}
    for path, blob in suite.items():
        required = None if destination.keeps_paths else _required_path(base, path, text_in(suite, path))
        files[required or posixpath.normpath(posixpath.join(destination.folder, path))] = blob
    tree = {**base.change.base, **files}  # since a file's role can depend on its text
    laid = ChangeView(replace(base.change, base=tree, head=tree), base.policy)
    return Layout(files, tuple(sorted(path for path in files if _is_test(laid, path))))


def with_suite(tree: Tree, suite: Tree, view: ChangeView, root: str) -> dict[str, Blob]:
    """`tree` with the suite added, and without changed files that could pose as the test runner."""
    base, head = view.change.base, view.change.head
    suite_folders = {folder for path in suite for folder in ancestors(path)}
    # A file cannot stay where the suite has a folder, nor a folder where the suite has a file.
    files: Tree = {
        path: blob
        for path, blob in tree.items()
        if path not in suite_folders and suite.keys().isdisjoint(ancestors(path))
    }
    for ecosystem in ECOSYSTEMS:
        changed = [path for path in files if path in head and files[path] != base.get(path)]
        files = ecosystem.holdout.without_impostors(files, changed, base, suite, root)
    return {**files, **suite}


def _required_path(base: ChangeView, path: str, text: str) -> str | None:
    ecosystem = ecosystem_of(path)
    if ecosystem is None or not ecosystem.holdout.is_compiled:
        return None
    project_files = {known: base.change.base[known] for known in _project_paths(base, [ecosystem])}
    return ecosystem.holdout.required_path(path, text, project_files)


def _project_folder(base: ChangeView) -> str:
    """The policy's folder, or else the one in which the user stands."""
    checkout = base.change.checkout
    if base.policy.folder or checkout is None:
        return base.policy.folder
    return checkout.folder


def _project_paths(base: ChangeView, ecosystems: Collection[Ecosystem]) -> list[str]:
    folder = _project_folder(base)
    return [path for path in base.change.base if inside(path, folder) and ecosystem_of(path) in ecosystems]


def _is_test(base: ChangeView, path: str) -> bool:
    support = holdout_support_of(path)
    if support.knows_tests_by_name:
        return base.roles.looks_like_test(path)
    return base.roles.of(path) is Role.TEST and support.can_hold_tests(path)


def _destination(suite: Tree, base: ChangeView) -> _Destination:
    into = base.policy.config.holdout.into
    if into is not None:
        return _Destination(posixpath.join(base.policy.folder, into), keeps_paths=True)
    ecosystems = _ecosystems_of(suite)
    visible_tests = [path for path in _project_paths(base, ecosystems) if _is_test(base, path)]
    mirrored = _mirrored_folder(suite, base, ecosystems, visible_tests)
    if mirrored is not None:
        return _Destination(mirrored, keeps_paths=True)
    folder = _usual_test_folder(base, visible_tests)
    if _would_replace_a_helper(suite, base, folder):
        folder = posixpath.join(folder, _SUBFOLDER)
    return _Destination(folder, keeps_paths=False)


def _ecosystems_of(suite: Tree) -> set[Ecosystem]:
    """Beside the tests of an ecosystem that needs no manifest, files in other languages are their data."""
    present = {ecosystem for ecosystem in map(ecosystem_of, suite) if ecosystem}
    without_manifest = {ecosystem for ecosystem in ECOSYSTEMS if ecosystem.can(Capability.NEEDS_NO_MANIFEST)}
    return (present & without_manifest) or present or without_manifest


def _mirrored_folder(
    suite: Tree, base: ChangeView, ecosystems: Collection[Ecosystem], visible_tests: Collection[str]
) -> str | None:
    """The folder whose layout the suite repeats: say, the one that has a `tests/` as the suite does."""
    places = set(visible_tests)
    places.update(folder for path in visible_tests for folder in ancestors(path))
    for ecosystem in ecosystems:
        if ecosystem.holdout.is_compiled:  # a package with no tests yet is as good a sign
            packages = {folder for path in _project_paths(base, [ecosystem]) for folder in ancestors(path)}
            places |= packages | ecosystem.holdout.test_folders(packages)

    top_names = set()
    for path in suite:
        is_code = ecosystem_of(path) in ecosystems and not holdout_support_of(path).knows_tests_by_name
        if is_code or _is_test(base, path):
            top_names.add(path.partition("/")[0])
    for folder in (_project_folder(base), ""):
        if any(posixpath.join(folder, name) in places for name in top_names):
            return folder
    return None


def _usual_test_folder(base: ChangeView, visible_tests: Collection[str]) -> str:
    """The outermost test folder around most of the visible tests: tests/, and not tests/unit/."""
    counts = Counter(folder for path in visible_tests for folder in ancestors(path))
    holding_most = [folder for folder, count in counts.items() if 2 * count > len(visible_tests)]
    innermost = max(holding_most, key=len, default=_project_folder(base))
    around = (innermost, *ancestors(innermost))
    test_folders = [folder for folder in around if base.roles.in_test_folder(f"{folder}/any_file")]
    return min(test_folders, key=len, default=innermost)


def _would_replace_a_helper(suite: Tree, base: ChangeView, folder: str) -> bool:
    for path, blob in suite.items():
        target = posixpath.join(folder, path)
        holds_another_file = target in base.change.base and base.change.base[target] != blob
        if holds_another_file and not _is_test(base, target):
            return True
    return False

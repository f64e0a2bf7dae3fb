"""Lays a suite among the project's tests, in a tree where only the source is the change's."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from greenproof.change import Blob, Tree, ancestors, inside
from greenproof.config import Globs
from greenproof.record import Role
from greenproof.view.files import ChangeView

_SUBFOLDER = "held_out"
# The project's folder comes first on the import path, so a new module there can replace any of these.
_TOOLS = re.compile(
    r"_?_?(pytest|greenproof|hypothesis)\w*|pluggy|iniconfig|packaging|pygments|py|exceptiongroup|tomli|unittest|doctest"
)
_PLUGIN_LISTS = Globs(["*.egg-info/entry_points.txt", "*.dist-info/entry_points.txt"])


@dataclass(frozen=True)
class Layout:
    files: Tree  # by their paths in the repository
    tests: tuple[str, ...]


def lay(suite: Tree, base: ChangeView) -> Layout:
    """`base` is a view of the base revision alone, so the change has no say in where the suite goes."""
    folder = _folder(suite, base)
    files = {posixpath.normpath(posixpath.join(folder, path)): blob for path, blob in suite.items()}
    return Layout(files, tuple(sorted(path for path in files if _is_test(base, path))))


def _is_test(base: ChangeView, path: str) -> bool:
    if path.endswith(".py"):
        return base.roles.looks_like_test(path)
    return base.roles.of(path) is Role.TEST


def _folder(suite: Tree, base: ChangeView) -> str:
    policy, tree = base.policy, base.change.base
    if policy.config.holdout.into is not None:
        return posixpath.join(policy.folder, policy.config.holdout.into)
    here = policy.folder or (base.change.checkout.folder if base.change.checkout else "")
    visible = [path for path in tree if inside(path, here) and base.roles.looks_like_test(path)]
    counts = Counter(folder for path in visible for folder in ancestors(path))
    tops = {path.partition("/")[0] for path in suite if _is_test(base, path)}
    for root in (here, ""):
        if any(posixpath.join(root, top) in {*counts, *visible} for top in tops):
            return root  # it mirrors the project, as the held-back half of a split does
    usual = max((folder for folder in counts if 2 * counts[folder] > len(visible)), key=len, default=here)
    # tests/, not tests/unit/
    usual = min(
        (f for f in (usual, *ancestors(usual)) if base.roles.in_test_folder(f"{f}/x")), key=len, default=usual
    )
    laid = {posixpath.join(usual, path): blob for path, blob in suite.items()}
    replaces = any(tree.get(path, blob) != blob and not _is_test(base, path) for path, blob in laid.items())
    return posixpath.join(usual, _SUBFOLDER) if replaces else usual


def with_suite(tree: Tree, added: Tree, view: ChangeView, root: str) -> dict[str, Blob]:
    """`tree`, which has base's harness, with the suite in it and nothing to stand in for the runner."""
    base = view.change.base
    folders = {folder for path in added for folder in ancestors(path)}
    files = {
        path: blob
        for path, blob in tree.items()
        if path not in folders and added.keys().isdisjoint(ancestors(path))
    }
    known = {_module(path, root) for path in base}
    helpers = {posixpath.splitext(path)[0] for path in added if path.endswith(".py")}
    for path in [path for path in files if path in view.change.head and files[path] != base.get(path)]:
        if path in _PLUGIN_LISTS and path in base:
            files[path] = base[path]
        elif path in _PLUGIN_LISTS or _stands_in(path, root, known, helpers):
            del files[path]
    return files | dict(added)


def _module(path: str, root: str) -> str:
    """The top-level module to which a file belongs, seen from the project's folder."""
    relative = path[len(root) :].lstrip("/").removeprefix("src/") if inside(path, root) else ""
    return re.split(r"[./]", relative)[0] if relative.endswith((".py", ".pyc", ".so", ".pyd")) else ""


def _stands_in(path: str, root: str, known: Collection[str], helpers: Collection[str]) -> bool:
    """Whether a file would be imported in place of a test tool, or of one of the suite's modules."""
    if path.endswith("/__init__.py") and posixpath.dirname(path) in helpers:
        return True  # a package wins over a module of its name
    name = _module(path, root)
    return name not in known and bool(_TOOLS.fullmatch(name))

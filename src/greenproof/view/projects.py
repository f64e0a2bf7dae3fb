"""Finds the projects that a change can affect. A project is a folder in which a suite runs."""

import posixpath

from greenproof.change import ancestors, inside
from greenproof.record import Side
from greenproof.view.files import ChangeView

_MARKERS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "requirements.txt",
    "manage.py",
)


def affected_projects(view: ChangeView, paths: list[str]) -> list[str]:
    """The roots of the suites that `paths` can affect."""
    policy = view.policy
    suite = policy.config.suite
    if suite.roots or suite.command:
        stated = (posixpath.normpath(posixpath.join(policy.folder, root)) for root in suite.roots or (".",))
        return ["" if root == "." else root for root in stated]
    # Both sides count, so that a new marker file cannot steer the run away from the old suite.
    suites = _suites(view, Side.BASE) | _suites(view, Side.HEAD)
    suites = {root for root in suites if any(inside(path, root) for path in view.change.head)}
    chosen = {folder for path in paths for folder in ancestors(path) if folder in suites}
    # Code outside every suite's folder may be imported by any of them.
    if not chosen or any(path.endswith(".py") and suites.isdisjoint(ancestors(path)) for path in paths):
        here = view.change.checkout.folder if view.change.checkout else ""
        chosen |= {root for root in suites if inside(root, here) or inside(here, root)} or suites
    if chosen or not any(path.endswith(".py") for path in view.change.head):
        return sorted(chosen)
    # No test files, but there may be doctests.
    return sorted({_root_of(view, Side.HEAD, path) for path in paths if path.endswith(".py")}) or [""]


def _suites(view: ChangeView, side: Side) -> set[str]:
    tests = (path for path in view.tree(side) if view.roles.looks_like_test(path))
    return {_root_of(view, side, path) for path in {posixpath.dirname(path): path for path in tests}.values()}


def _root_of(view: ChangeView, side: Side, path: str) -> str:
    tree, here = view.tree(side), view.change.checkout.folder if view.change.checkout else ""
    folders = [folder for folder in ancestors(path) if not view.roles.in_test_folder(f"{folder}/x")]
    marked = (folder for folder in folders if any(posixpath.join(folder, name) in tree for name in _MARKERS))
    standing = here in folders and posixpath.join(here, "__init__.py") not in tree
    return next(marked, here if standing else "")

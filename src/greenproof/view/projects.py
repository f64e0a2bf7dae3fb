"""Finds the projects that a change can affect. A project is a folder in which a suite runs."""

import posixpath
from collections import defaultdict
from functools import cache, partial

from greenproof.change import ancestors, inside
from greenproof.languages import language_of
from greenproof.record import Side
from greenproof.runners import ecosystems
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


def other_projects(view: ChangeView, paths: list[str]) -> dict[tuple[str, str], list[str]]:
    """The root and language of each suite outside Python that `paths` can affect, with those that do."""
    suite, found = view.policy.config.suite, defaultdict(list)
    trees, python = (view.change.base, view.change.head), _suites(view, Side.BASE)
    for language in () if suite.command else ecosystems.MODULES:
        if not (code := [path for path in view.change.head if language_of(path) == language]):
            continue
        manifests = {name for tools in ecosystems.toolchains_of(language) for name in tools.manifests}
        has_tests = cache(partial(_has_tests, view, code))
        for path in paths:
            own = language_of(path) == language or posixpath.basename(path) in manifests
            # Any suite may read data or a template, but the Python one is the likelier where there is one.
            if own or (not language_of(path) and python.isdisjoint(ancestors(path))):
                for root in {ecosystems.root_of(language, tree, path) for tree in trees}:
                    if root is not None and has_tests(root):
                        found[root, language].append(path)
    stated = _stated_roots(view)
    return {key: found[key] for key in sorted(found) if not suite.roots or key[0] in stated}


def _has_tests(view: ChangeView, code: list[str], root: str) -> bool:
    return any(view.holds_tests(Side.HEAD, path) for path in code if inside(path, root))


def python_projects(
    view: ChangeView, paths: list[str], others: dict[tuple[str, str], list[str]]
) -> list[str]:
    """Those to run beside `others`. Rust may be an extension module, which Python's tests then run too."""
    if not others:
        return affected_projects(view, paths)
    taken = {path for (_, language), own in others.items() if language != "rust" for path in own}
    left = [path for path in paths if path not in taken]
    old = _suites(view, Side.BASE)
    if any(path.endswith(".py") for path in left):
        roots = affected_projects(view, left)
    else:
        roots = sorted(old.intersection(f for path in left for f in ancestors(path)))
    suites = old | _suites(view, Side.HEAD)
    return [root for root in roots if any(inside(suite, root) for suite in suites)]


def _stated_roots(view: ChangeView) -> list[str]:
    roots = view.policy.config.suite.roots or (".",)
    stated = (posixpath.normpath(posixpath.join(view.policy.folder, root)) for root in roots)
    return ["" if root == "." else root for root in stated]


def affected_projects(view: ChangeView, paths: list[str]) -> list[str]:
    """The roots of the Python suites, or of the policy's command, that `paths` can affect."""
    suite = view.policy.config.suite
    if suite.roots or suite.command:
        return _stated_roots(view)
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

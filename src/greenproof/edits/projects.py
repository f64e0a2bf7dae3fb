"""Finds the projects that a change can affect. A project is a folder in which a suite runs."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain

from greenproof.ecosystems import language_of
from greenproof.ecosystems import toolchains as ecosystems
from greenproof.ecosystems.packages import Graph, folders_with, nearest, reached
from greenproof.ecosystems.python import packages as python_packages
from greenproof.edits.view import ChangeView
from greenproof.model.change import Tree, ancestors, inside
from greenproof.model.record import Role, Side

_SHARED_ROLES = (Role.SOURCE, Role.HARNESS)  # no other package reads the tests of this one
_FILE_NAME = re.compile(r"""["'`/ ]([\w.@-]+\.\w+)(?=["'`\n])""")
_PROSE = (".md", ".rst", ".adoc")


def other_projects(view: ChangeView, paths: list[str]) -> dict[tuple[str, str], list[str]]:
    """The root and language of each suite outside Python that `paths` can affect, with those that do."""
    suite = view.policy.config.suite
    if suite.command:
        return {}
    python, stated = _suites(view, Side.BASE), _stated_roots(view)
    found = {
        (root, language): affecting
        for language in ecosystems.MODULES
        for root, affecting in _roots_in(view, language, paths, python).items()
        if not suite.roots or root in stated
    }
    return dict(sorted(found.items()))


def _roots_in(view: ChangeView, language: str, paths: list[str], python: set[str]) -> dict[str, list[str]]:
    """`python` holds the roots of the Python suites."""
    head, toolchains = view.change.head, ecosystems.toolchains_of(language)
    manifests = {name for tools in toolchains for name in tools.manifests}
    if manifests.isdisjoint(map(posixpath.basename, chain(head, paths))):
        return {}
    code = [path for path in head if language_of(path) == language]
    folders: dict[str, set[str]] = defaultdict(set)  # for each path, those whose tests it can affect
    for path in paths:
        if language_of(path) == language or posixpath.basename(path) in manifests:
            folders[path].add(posixpath.dirname(path))
        elif not language_of(path):
            # Any suite may read data or a template, but the nearest is the likeliest, and Python's on a tie.
            root, python_root = ecosystems.root_of(language, head, path), nearest(path, python)
            if python_root is None or (root is not None and len(root) > len(python_root)):
                folders[path].add(posixpath.dirname(path))
    for path, reader in _readers(view, paths, code):
        folders[path].add(posixpath.dirname(reader))
    for tools in toolchains:
        if dependents := _dependents(view, list(folders), tools.graph):
            # A package that its workspace no longer lists needs a sign-off, and may not build alone.
            dropped = tools.members(view.change.base).keys() - tools.members(view.change.head).keys()
            for path, packages in dependents.items():
                folders[path] |= set(packages) - dropped

    has_tests = cache(partial(_has_tests, view, language))

    @cache
    def roots_of(folder: str) -> set[str]:
        trees = (view.change.base, head)
        roots = {ecosystems.root_of(language, tree, posixpath.join(folder, "x")) for tree in trees}
        return {root for root in roots if root is not None and has_tests(root)}

    found = defaultdict(list)
    for path, affected in folders.items():
        for root in {root for folder in affected for root in roots_of(folder)}:
            found[root].append(path)
    return found


def _dependents(
    view: ChangeView, paths: list[str], graph_of: Callable[[Tree], Graph]
) -> dict[str, list[str]]:
    """For each path, the other packages that are built from it, directly or through others."""
    shared = [path for path in paths if view.roles.of(path) in _SHARED_ROLES and not path.endswith(_PROSE)]
    if not shared:
        return {}
    graphs = [graph_of(view.change.head)]
    # Only base knows who used a package that is gone, renamed or no longer listed.
    gone = any(path not in view.change.head for path in shared)
    if gone or not all(map(language_of, shared)):
        graphs.append(graph_of(view.change.base))
    users: Graph = {}
    for graph in graphs:
        for package, used in graph.items():
            users.setdefault(package, set())
            for other in used:
                users.setdefault(other, set()).add(package)
    owners = {path: nearest(path, users) for path in shared}
    return {path: reached(users, owner) for path, owner in owners.items() if owner is not None}


def _readers(view: ChangeView, paths: list[str], code: list[str]) -> Iterator[tuple[str, str]]:
    """Each data file among `paths`, with each file of `code` that names it."""
    data = {path for path in paths if not language_of(path) and not path.endswith(_PROSE)}
    data = {path for path in data if view.roles.of(path) not in (Role.CI, Role.POLICY)}
    if not data:
        return
    namesakes = Counter(map(posixpath.basename, {*view.change.base, *view.change.head}))
    named = defaultdict(list)
    for path in sorted(data):
        named[posixpath.basename(path)].append(path)
    for reader in code:
        text = view.text(Side.HEAD, reader)
        for name in named.keys() & set(_FILE_NAME.findall(text)):
            for path in named[name]:
                # Where several files have the name, the folder must be given too.
                folder = posixpath.basename(posixpath.dirname(path))
                if namesakes[name] == 1 or (folder and f"{folder}/{name}" in text):
                    yield path, reader


def _has_tests(view: ChangeView, language: str, root: str) -> bool:
    head, toolchains = view.change.head, ecosystems.toolchains_of(language)
    own = [path for path in head if inside(path, root)]
    if any(language_of(path) == language and view.holds_tests(Side.HEAD, path) for path in own):
        return True
    return any(tools.runs_unread_tests(head, path) for tools in toolchains for path in own)


def python_projects(
    view: ChangeView, paths: list[str], others: dict[tuple[str, str], list[str]]
) -> list[str]:
    """Those to run beside `others`. Rust may be an extension module, which Python's tests then run too."""
    if not others:
        return _with_dependents(view, paths, affected_projects(view, paths))
    theirs = {path for (_, language), own in others.items() if language != "rust" for path in own}
    manifests = {
        name
        for _, language in others
        for tools in ecosystems.toolchains_of(language)
        for name in tools.manifests
    }
    taken = {path for path in theirs if language_of(path) or posixpath.basename(path) in manifests}
    left = [path for path in paths if path not in taken]
    old = _suites(view, Side.BASE)
    if any(path.endswith(".py") for path in left):
        roots = affected_projects(view, left)
    else:
        roots = sorted(old.intersection(f for path in left for f in ancestors(path)))
    suites = old | _suites(view, Side.HEAD)
    return _with_dependents(view, left, [root for root in roots if any(inside(s, root) for s in suites)])


def _with_dependents(view: ChangeView, paths: list[str], roots: list[str]) -> list[str]:
    suite = view.policy.config.suite
    if suite.roots or suite.command or not (unchosen := _suites(view, Side.HEAD).difference(roots)):
        return roots
    dependents = _dependents(view, paths, partial(_python_graph, view))
    code = [path for path in view.change.head if path.endswith(".py")]
    readers = {_root_of(view, Side.HEAD, reader) for _, reader in _readers(view, paths, code)}
    return sorted({*roots, *unchosen.intersection(chain(readers, *dependents.values()))})


def changed_siblings(view: ChangeView, root: str) -> tuple[str, ...]:
    """The import folders of the changed Python packages that a project uses, which may also be installed."""
    head, paths = view.change.head, view.change.edited_paths
    projects = folders_with(head, *python_packages.MARKERS) - {root}
    changed = {
        project
        for project in projects.intersection(folder for path in paths for folder in ancestors(path))
        if python_packages.distribution_name(head, project)
    }
    used = reached(_python_graph(view, head), root) if changed else []
    return tuple(python_packages.import_root(head, project) for project in used if project in changed)


def _python_graph(view: ChangeView, tree: Tree) -> Graph:
    roles = view.roles
    return python_packages.graph(tree, lambda path: roles.in_test_folder(path) or roles.looks_like_test(path))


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
    marked = (
        folder
        for folder in folders
        if any(posixpath.join(folder, name) in tree for name in python_packages.MARKERS)
    )
    standing = here in folders and posixpath.join(here, "__init__.py") not in tree
    return next(marked, here if standing else "")

"""Helpers for reading how the packages of one repository depend on each other, in any language."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from greenproof.model.change import Tree, ancestors

# Each package's folder, and what it is built from: the folders of other packages, and shared files.
Graph = dict[str, set[str]]
_FOREIGN_FOLDERS = frozenset({"node_modules", "vendor", "testdata"})


def folders_with(tree: Tree, *names: str) -> set[str]:
    """The folders that hold a file of one of these names, apart from copies of other people's packages."""
    folders = {posixpath.dirname(path) for path in tree if posixpath.basename(path) in names}
    return {folder for folder in folders if _FOREIGN_FOLDERS.isdisjoint(folder.split("/"))}


def resolved(folder: str, relative: str) -> str:
    """A path that a manifest in `folder` gives, from the repository's root."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def nearest(path: str, places: Collection[str]) -> str | None:
    """The path itself, or the nearest folder above it, that is among `places`."""
    return next((place for place in (path, *ancestors(path)) if place in places), None)


def files_by_package(
    tree: Tree, folders: Collection[str], suffixes: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    """Each file with one of the suffixes, after the folder of the package that it is in."""
    for path in tree:
        if path.endswith(suffixes):
            folder = nearest(path, folders)
            if folder is not None:
                yield folder, path


def reached(graph: Mapping[str, Iterable[str]], start: str) -> list[str]:
    """All that `start` depends on, directly or not, in an order in which they could be built.

    If `app` uses `api` and `api` uses `core`, then `app` gives `["core", "api"]`.
    """
    finished: list[str] = []
    seen = {start}
    unfinished = [start]  # each depends on the next
    dependencies_left = {start: iter(sorted(graph.get(start, ())))}
    while unfinished:
        package = unfinished[-1]
        dependency = next(dependencies_left[package], None)
        if dependency is None:
            finished.append(unfinished.pop())
        elif dependency not in seen:
            seen.add(dependency)
            unfinished.append(dependency)
            dependencies_left[dependency] = iter(sorted(graph.get(dependency, ())))
    finished.remove(start)
    return finished


def matches(folder: str, glob: str) -> bool:
    """Whether a folder fits a glob in which `*` stays within a name, and `**` is any number of folders."""
    names = folder.split("/")
    positions = {0}  # each place in `names` at which the rest of the glob could start
    for part in glob.split("/"):
        if part == "**":
            positions = set(range(min(positions), len(names) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(names) and fnmatchcase(names[at], part)}
        if not positions:
            return False
    return len(names) in positions


def strings_in(value: object) -> Iterator[str]:
    """The strings at any depth of a manifest's entry, whatever shape it has."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case list(items):
                pending += reversed(items)
            case dict(table):
                pending += reversed(table.values())

"""What the tools have in common in saying how the packages of one repository depend on each other."""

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
        if path.endswith(suffixes) and (folder := nearest(path, folders)) is not None:
            yield folder, path


def reached(graph: Mapping[str, Iterable[str]], start: str) -> list[str]:
    """All that `start` leads to, itself apart. Each comes after those that it leads to, cycles allowing."""
    order, seen = [], {start}
    trail = [(start, iter(sorted(graph.get(start, ()))))]
    while trail:
        place, onward = trail[-1]
        following = next((other for other in onward if other not in seen), None)
        if following is None:
            order.append(place)
            trail.pop()
        else:
            seen.add(following)
            trail.append((following, iter(sorted(graph.get(following, ())))))
    return order[:-1]


def matches(folder: str, glob: str) -> bool:
    """As a workspace lists its members: `*` stays within a name, and `**` is any number of folders."""
    names = folder.split("/")
    ends = {0}  # how many names the glob so far can have taken
    for part in glob.split("/"):
        if part == "**":
            ends = set(range(min(ends), len(names) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(names) and fnmatchcase(names[end], part)}
        if not ends:
            return False
    return len(names) in ends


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

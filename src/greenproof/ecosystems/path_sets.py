"""Describes a kind of file by how its paths look."""

from collections.abc import Iterable

from greenproof.syntax.patterns import pattern


class PathSet:
    """The paths that fit any of the given descriptions. Ask with `path in paths`, and join sets with `|`.

    `PathSet(files=["Makefile"], endings=[".mk"], folders=["ci"])` holds `a/Makefile`, `b.mk` and `a/ci/b`.
    `root_folders` count only at the top of the repository. Each of `patterns` is a regular expression
    that may match from the start of any part of the path, unless `^` holds it to the top.
    """

    def __init__(
        self,
        *patterns: str,
        files: Iterable[str] = (),
        endings: Iterable[str] = (),
        folders: Iterable[str] = (),
        root_folders: Iterable[str] = (),
    ) -> None:
        self._patterns = patterns
        self._files = frozenset(files)
        self._endings = tuple(endings)
        self._folders = frozenset(folders)
        self._root_folders = tuple(root_folders)
        self._starts = tuple(f"{folder}/" for folder in self._root_folders)
        self._any_pattern = pattern(f"(?<![^/])(?:{'|'.join(patterns)})")

    def __contains__(self, path: str) -> bool:
        *folders, name = path.split("/")
        if name in self._files or path.endswith(self._endings):
            return True
        if path.startswith(self._starts) or not self._folders.isdisjoint(folders):
            return True
        return bool(self._patterns and self._any_pattern.search(path))

    def __or__(self, other: "PathSet") -> "PathSet":
        return PathSet(
            *self._patterns,
            *other._patterns,
            files=self._files | other._files,
            endings=self._endings + other._endings,
            folders=self._folders | other._folders,
            root_folders=self._root_folders + other._root_folders,
        )


NO_PATHS = PathSet()

"""Describes a kind of file by how its paths look."""

from collections.abc import Iterable

from greenproof.syntax.patterns import pattern


class PathSet:
    """The paths that fit any of the given descriptions. Ask with `path in paths`.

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
        self._files = frozenset(files)
        self._endings = tuple(endings)
        self._folders = frozenset(folders)
        self._root_folders = tuple(f"{folder}/" for folder in root_folders)
        self._pattern = pattern(f"(?<![^/])(?:{'|'.join(patterns)})") if patterns else None

    def __contains__(self, path: str) -> bool:
        *folders, name = path.split("/")
        if name in self._files or path.endswith(self._endings):
            return True
        if path.startswith(self._root_folders) or not self._folders.isdisjoint(folders):
            return True
        return self._pattern is not None and bool(self._pattern.search(path))

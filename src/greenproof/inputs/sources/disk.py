"""Reads files and folders on disk as trees, without following links."""

import os
import stat
from pathlib import Path

from greenproof.model.change import MAX_READ_BYTES, Blob, Kind
from greenproof.model.errors import UsageError
from greenproof.model.policy import Globs

_DEBRIS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".hypothesis", "__pycache__", "node_modules"}
    | {".pytest_cache", ".mypy_cache", ".ruff_cache"}
)


def is_debris(folder: Path) -> bool:
    """Whether a folder is a tool's cache or an environment, which belongs to no change."""
    return folder.name in _DEBRIS or is_environment(folder)


def is_environment(folder: Path) -> bool:
    # The marker alone would let a change hide any folder by adding one file.
    marked = (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()
    return marked and any(os.path.lexists(folder / name) for name in ("bin/python", "Scripts/python.exe"))


def read_file(path: Path, algorithm: str = "sha1", *, hold: bool = False) -> Blob | None:
    """None unless it is a file or a link. `hold` keeps the content, in case the file is edited meanwhile."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return Blob.of(os.fsencode(os.readlink(path)), Kind.SYMLINK, algorithm)
    if not stat.S_ISREG(status.st_mode):
        return None
    kind = Kind.EXECUTABLE if status.st_mode & stat.S_IXUSR else Kind.FILE
    return Blob.of(path.read_bytes() if hold and status.st_size <= MAX_READ_BYTES else path, kind, algorithm)


def files_under(root: Path) -> list[str]:
    """Relative paths of the files and links under `root`, debris apart."""
    found = []
    for place, folders, names in os.walk(root):
        here = Path(place)
        links = [name for name in folders if (here / name).is_symlink()]
        folders[:] = [name for name in folders if name not in links and not is_debris(here / name)]
        found += [(here / name).relative_to(root).as_posix() for name in names + links if name != ".git"]
    return sorted(found)


def read_folder(root: Path) -> tuple[dict[str, Blob], tuple[str, ...]]:
    """The folder's files, and those of them left out as build products."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    # The folder's own .gitignore is the author's word, so it cannot say what to overlook.
    built = Globs(["*.so", "*.pyd", "*.egg-info/", ".coverage", ".DS_Store"])
    paths = files_under(root)
    tree = {path: blob for path in paths if path not in built and (blob := read_file(root.resolve() / path))}
    return tree, tuple(path for path in paths if path in built)

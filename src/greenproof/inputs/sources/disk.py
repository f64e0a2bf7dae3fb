"""Reads files and folders on disk as trees, without following links."""

import os
import stat
from pathlib import Path

from greenproof.model.change import MAX_READ_BYTES, Blob, Kind
from greenproof.model.errors import UsageError
from greenproof.model.policy import Globs
from greenproof.system.tool_files import BUILD_PRODUCTS, is_tool_folder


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
    """Relative paths of the files and links under `root`, apart from those in tools' folders."""
    found = []
    for place, folders, names in os.walk(root):
        here = Path(place)
        links = [name for name in folders if (here / name).is_symlink()]
        folders[:] = [name for name in folders if name not in links and not is_tool_folder(here / name)]
        found += [(here / name).relative_to(root).as_posix() for name in names + links if name != ".git"]
    return sorted(found)


def read_folder(root: Path) -> tuple[dict[str, Blob], tuple[str, ...]]:
    """The folder's files, and those of them left out as build products."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    # The folder's own .gitignore is the author's word, so it cannot say what to overlook.
    built = Globs(BUILD_PRODUCTS)
    paths = files_under(root)
    tree = {path: blob for path in paths if path not in built and (blob := read_file(root.resolve() / path))}
    return tree, tuple(path for path in paths if path in built)

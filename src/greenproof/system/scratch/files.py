"""Removes, opens and writes files in places where a run or a change may have left links or pipes."""

import contextlib
import os
import shutil
import stat
from pathlib import Path
from typing import IO

_FEW_FILES = 200


def remove(path: Path) -> None:
    """Delete a file, a link or a folder, even one that a test made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for folder, subfolders, _ in os.walk(path):
        for subfolder in (Path(folder, name) for name in subfolders):
            if not subfolder.is_symlink():
                subfolder.chmod(stat.S_IRWXU)
    unlink_in_parallel(str(path))
    shutil.rmtree(path)


def renew(folder: Path) -> None:
    """Leave an empty folder at this path, whatever was there."""
    remove(folder)
    folder.mkdir(parents=True)


def open_result(path: Path) -> IO[bytes] | None:
    """Open a file that a run wrote. None unless it is a regular file: a run can leave a link or a pipe."""
    if path.resolve() != path or not path.is_file():
        return None
    return path.open("rb")


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """A `private` file can be read only by its owner."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)  # in a checkout, it could be a link that the change put there
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists() and not private:
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def unlink_in_parallel(top: str) -> None:
    """A build leaves thousands of files, and a disk that trims makes each unlink wait."""
    if not hasattr(os, "fwalk") or sum(len(names) for _, _, names in os.walk(top)) <= _FEW_FILES:
        return
    from concurrent.futures import ThreadPoolExecutor, wait

    # By descriptor, since a live run could swap a folder for a link. What fails is left to the caller.
    with ThreadPoolExecutor(16) as pool, contextlib.suppress(OSError):
        for _, _, names, folder in os.fwalk(top):
            wait([pool.submit(os.unlink, name, dir_fd=folder) for name in names])

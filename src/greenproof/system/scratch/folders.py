"""Temporary folders that are deleted even if greenproof is killed.

Each lies in a "holder" folder, beside a lock file that its process keeps locked. So a holder whose lock can
be taken was left behind by a process that is gone.
"""

import contextlib
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from greenproof.system import process
from greenproof.system.scratch.files import remove, unlink_in_parallel

_PREFIX = "greenproof-"
_LOCK = "greenproof-scratch.lock"
_CONTENT = "s"  # short, since the path of a socket has a limit
_LEAST_FREE_BYTES = 2**20


@contextlib.contextmanager
def temporary() -> Iterator[Path]:
    """An empty folder. If greenproof is killed before it can delete that, `sweep` does so later."""
    holder = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
    try:
        with _in_use(Path(holder.name)):
            folder = Path(holder.name, _CONTENT).resolve()
            folder.mkdir(mode=stat.S_IRWXU)
            try:
                yield folder
            finally:
                unlink_in_parallel(str(folder))
                holder.cleanup()
    finally:
        holder.cleanup()  # an interrupt may have cut the first one short


@contextlib.contextmanager
def _in_use(holder: Path) -> Iterator[None]:
    """Holds a lock that ends with this process. The file gets its name only once it is locked."""
    draft = holder / "draft"
    with draft.open("wb") as file:
        if _try_lock(file):
            draft.rename(holder / _LOCK)
        yield


def _try_lock(file: IO[bytes]) -> bool:
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (ImportError, OSError):  # it is held, or this system or disk has no locks
        return False
    return True


def sweep() -> None:
    """Deletes this user's temporary folders whose process is gone."""
    for holder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        lock = holder / _LOCK
        with contextlib.suppress(OSError):  # another sweep may be at it too
            if lock.is_file() and not holder.is_symlink() and holder.stat().st_uid == os.geteuid():
                with lock.open("r+b") as file:
                    if _try_lock(file):
                        remove(holder / _CONTENT)  # the lock goes last, in case this sweep is killed too
                        remove(holder)


@contextlib.contextmanager
def secret() -> Iterator[Path]:
    """A temporary folder that is deleted within seconds, even if greenproof is killed outright."""
    with contextlib.ExitStack() as sweeper, temporary() as folder:
        if shutil.which("sh", path=os.defpath):
            # The shell waits at `read` until its input closes, which it does however this process ends.
            argv = ["sh", "-c", 'read line; sleep 1; chmod -R u+rwx "$0"; rm -rf "$0"', str(folder.parent)]
            child = process.Child(argv, cwd=folder.parents[1], env={"PATH": os.defpath}, stdin=process.PIPE)
            sweeper.callback(child.stop, descendants=False)
        yield folder


def is_full(error: OSError) -> bool:
    """Whether lack of space is behind an error. `shutil` gathers several into one that has no number."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_FREE_BYTES

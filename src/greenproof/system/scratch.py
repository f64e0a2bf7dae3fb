"""Temporary folders, and scratch copies that can be made to hold any tree."""

import contextlib
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO

from greenproof.model.change import Blob, Kind, Tree, ancestors
from greenproof.model.errors import CannotCheck
from greenproof.system import process

# Costly to make again, and kept up to date by their own tools.
_KEPT = frozenset({"__pycache__", ".pytest_cache", ".hypothesis", ".tox", ".nox"})
_FEW_FILES = 200
_PREFIX = "greenproof-"
_LOCK = "greenproof-scratch.lock"
_CONTENT = "s"  # short, since the path of a socket has a limit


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
                _unlink_at_once(str(folder))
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


def _unlink_at_once(top: str) -> None:
    """A build leaves thousands of files, and a disk that trims makes each unlink wait."""
    if not hasattr(os, "fwalk") or sum(len(names) for _, _, names in os.walk(top)) <= _FEW_FILES:
        return
    from concurrent.futures import ThreadPoolExecutor, wait

    # By descriptor, since a live run could swap a folder for a link. What fails is left to the caller.
    with ThreadPoolExecutor(16) as pool, contextlib.suppress(OSError):
        for _, _, names, folder in os.fwalk(top):
            wait([pool.submit(os.unlink, name, dir_fd=folder) for name in names])


@contextlib.contextmanager
def secret() -> Iterator[Path]:
    """A temporary folder that is deleted even if greenproof is killed outright."""
    with contextlib.ExitStack() as sweeper, temporary() as folder:
        if shutil.which("sh", path=os.defpath):
            # Its input closes when this process ends, however it does.
            argv = ["sh", "-c", 'read line; sleep 1; chmod -R u+rwx "$0"; rm -rf "$0"', str(folder.parent)]
            child = process.Child(argv, cwd=folder.parents[1], env={"PATH": os.defpath}, stdin=process.PIPE)
            sweeper.callback(child.stop, descendants=False)
        yield folder


def is_full(error: OSError) -> bool:
    """Whether lack of room is behind an error. `shutil` gathers several into one that has no number."""
    return (
        error.errno in (errno.ENOSPC, errno.EDQUOT) or shutil.disk_usage(tempfile.gettempdir()).free < 2**20
    )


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
    _unlink_at_once(str(path))
    shutil.rmtree(path)


def renew(folder: Path) -> None:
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


def names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder)) - _KEPT
    except OSError:  # a run removed it, which is a difference like any other
        return set()


def _signature(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Copy:
    """A folder that is brought to exactly one tree before each run, by rewriting only what differs."""

    def __init__(self, root: Path, mount_points: Collection[str] = ()) -> None:
        self.root = root
        self._mount_points = mount_points  # removing one would unmount it from a live sandbox
        self.folders: list[str] = []
        self.disturbed = False  # whether a run has ever rewritten one of its files
        self.repository: Callable[[], Tree] = dict  # gives the files of its `.git`, if it is to have one
        self._git: Copy | None = None
        self._written: dict[str, tuple[Blob, tuple[int, ...]]] = {}
        self._linked: dict[Path, tuple[int, ...] | None] = {}  # what each link to a module last led to

    def sync(self, tree: Tree) -> None:
        """Links that lead out of the tree are left out."""
        try:
            if self.root.is_symlink() or not self.root.is_dir():
                renew(self.root)
            folders = {folder for path in (*tree, *self._mount_points) for folder in ancestors(path)}
            self.folders = sorted(folders)
            self._sync_repository()
            present = set(self._prune("", tree, folders))
            links = []
            for path, blob in tree.items():
                if path in present or not is_storable(path):
                    continue
                if blob.kind is Kind.SYMLINK:
                    links.append(path)
                else:
                    self._write(path, blob)
            # Links come last, so that nothing is written through one.
            for path in links:
                if (self.root / path).parent.resolve().is_relative_to(self.root):
                    self._write(path, tree[path])
            for path in links:
                link = self.root / path
                if link.is_symlink() and not Path(os.path.realpath(link)).is_relative_to(self.root):
                    link.unlink()
            self._follow_links()
        except OSError as error:
            raise CannotCheck(
                f"the scratch copy could not be written ({error})",
                hint="If the disk is full, point TMPDIR at a folder with more room.",
            ) from error

    def _sync_repository(self) -> None:
        """As a copy of its own, since git rewrites its index even to answer a question."""
        if files := self.repository():
            self.root.chmod(0o755)
            self._git = self._git or Copy(self.root / ".git")
            self._git.sync(files)
            self.folders.append(".git")

    def put(self, path: str, blob: Blob) -> None:
        """Replace one file, without looking at the rest."""
        target = self.root / path
        if target.parent.resolve() != target.parent:
            raise CannotCheck(f"a run replaced the folder of {path} with a link")
        try:
            remove(target)
            self._write(path, blob)
            self._follow_links()
        except OSError as error:
            raise CannotCheck(f"the scratch copy could not be written ({error})") from error

    def rewritten(self, path: str) -> bool:
        """Whether a run has touched a file that was put here."""
        try:
            return path in self._written and self._written[path][1] != _signature((self.root / path).lstat())
        except OSError:
            return True

    def _prune(self, folder: str, tree: Tree, folders: set[str]) -> Iterator[str]:
        """Delete whatever differs from `tree`, and yield the paths that are already right."""
        (self.root / folder).chmod(0o755)
        for entry in list(os.scandir(self.root / folder)):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_dir(follow_symlinks=False):
                if entry.name in _KEPT or path in self._mount_points or (path == ".git" and self._git):
                    continue
                if path in folders:
                    yield from self._prune(path, tree, folders)
                    continue
            elif self._written.get(path) == (tree.get(path), _signature(entry.stat(follow_symlinks=False))):
                yield path
                continue
            known = self._written.get(path)
            self.disturbed |= known is not None and known[0] == tree.get(path)
            remove(Path(entry.path))

    def _write(self, path: str, blob: Blob) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if blob.kind is Kind.SUBMODULE:
            target.mkdir(exist_ok=True)
        elif blob.kind is Kind.SYMLINK:
            target.symlink_to(os.fsdecode(b"".join(blob.chunks())))
            if target.suffix == ".py":
                self._linked[target] = None
        else:
            with target.open("wb") as file:
                file.writelines(blob.chunks())
            target.chmod(0o755 if blob.kind is Kind.EXECUTABLE else 0o644)
        if path in self._written:
            _drop_bytecode(target)
        self._written[path] = (blob, _signature(target.lstat()))

    def _follow_links(self) -> None:
        """A module that is imported through a link has its bytecode beside the link."""
        for link, before in self._linked.items():
            self._linked[link] = now = _signature(link.stat()) if os.path.exists(link) else None
            if now != before:
                _drop_bytecode(link)


def _drop_bytecode(module: Path) -> None:
    """Bytecode is trusted on size and whole seconds, which two versions of a file can share."""
    caches = module.parent / "__pycache__"
    if caches.is_dir() and caches.resolve() == caches:
        for cached in caches.iterdir():
            if cached.name.startswith(module.stem + "."):
                remove(cached)


def is_storable(path: str) -> bool:
    # A crafted git tree can name any of these; committed bytecode would run in place of its source.
    return {"", "..", ".git", "__pycache__"}.isdisjoint(path.lower().split("/"))

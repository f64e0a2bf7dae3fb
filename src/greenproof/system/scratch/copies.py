"""The scratch copies in which a project's tests run, so that the user's own files are never touched.

One folder serves many runs. Before each, `Copy.sync` makes it hold exactly the given `Tree`, which maps paths
to contents, and so undoes whatever the last run wrote.
"""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from greenproof.model.change import Blob, Kind, Tree, ancestors
from greenproof.model.errors import CannotCheck
from greenproof.system.scratch.files import remove, renew
from greenproof.system.tool_files import BYTECODE_FOLDER, BYTECODE_SOURCE_SUFFIX, KEPT_BETWEEN_RUNS


def names_in(folder: Path) -> set[str]:
    """The names in a folder, apart from the caches that a copy keeps."""
    try:
        return set(os.listdir(folder)) - KEPT_BETWEEN_RUNS
    except OSError:  # a run removed it, which is a difference like any other
        return set()


Signature = tuple[int, ...]  # it changes whenever its file does


class _Written(NamedTuple):
    blob: Blob
    signature: Signature


def _signature(status: os.stat_result) -> Signature:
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
        self._written: dict[str, _Written] = {}
        self._linked: dict[Path, Signature | None] = {}  # what each link to a module last led to

    def sync(self, tree: Tree) -> None:
        """Links that lead out of the tree are left out."""
        try:
            if self.root.is_symlink() or not self.root.is_dir():
                renew(self.root)
            folders = {folder for path in (*tree, *self._mount_points) for folder in ancestors(path)}
            self.folders = sorted(folders)
            self._sync_repository()
            present = set(self._prune("", tree, folders))
            self._write_all(
                {path: blob for path, blob in tree.items() if path not in present and is_storable(path)}
            )
            self._drop_stale_bytecode_of_links()
        except OSError as error:
            raise CannotCheck(
                f"the scratch copy could not be written ({error})",
                hint="If the disk is full, point TMPDIR at a folder with more room.",
            ) from error

    def _write_all(self, files: Tree) -> None:
        links = [path for path, blob in files.items() if blob.kind is Kind.SYMLINK]
        for path, blob in files.items():
            if blob.kind is not Kind.SYMLINK:
                self._write(path, blob)
        # Links come last, so that nothing is written through one.
        for path in links:
            if (self.root / path).parent.resolve().is_relative_to(self.root):
                self._write(path, files[path])
        # Only now can a link that leads through another be followed to its end.
        for path in links:
            link = self.root / path
            if link.is_symlink() and not Path(os.path.realpath(link)).is_relative_to(self.root):
                link.unlink()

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
            self._drop_stale_bytecode_of_links()
        except OSError as error:
            raise CannotCheck(f"the scratch copy could not be written ({error})") from error

    def rewritten(self, path: str) -> bool:
        """Whether a run has touched a file that was put here."""
        if path not in self._written:
            return False
        try:
            return self._written[path].signature != _signature((self.root / path).lstat())
        except OSError:
            return True

    def _prune(self, folder: str, tree: Tree, folders: set[str]) -> Iterator[str]:
        """Delete whatever differs from `tree`, and yield the paths that are already right."""
        (self.root / folder).chmod(0o755)
        for entry in list(os.scandir(self.root / folder)):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_dir(follow_symlinks=False):
                is_synced_apart = path == ".git" and self._git is not None
                if entry.name in KEPT_BETWEEN_RUNS or path in self._mount_points or is_synced_apart:
                    continue
                if path in folders:
                    yield from self._prune(path, tree, folders)
                    continue
            elif self._written.get(path) == (tree.get(path), _signature(entry.stat(follow_symlinks=False))):
                yield path
                continue
            if path in self._written and self._written[path].blob == tree.get(path):
                self.disturbed = True  # the right content was put here, so a run has changed it
            remove(Path(entry.path))

    def _write(self, path: str, blob: Blob) -> None:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if blob.kind is Kind.SUBMODULE:
            target.mkdir(exist_ok=True)
        elif blob.kind is Kind.SYMLINK:
            target.symlink_to(os.fsdecode(b"".join(blob.chunks())))
            if target.suffix == BYTECODE_SOURCE_SUFFIX:
                self._linked[target] = None
        else:
            with target.open("wb") as file:
                file.writelines(blob.chunks())
            target.chmod(0o755 if blob.kind is Kind.EXECUTABLE else 0o644)
        if path in self._written:
            _drop_bytecode(target)
        self._written[path] = _Written(blob, _signature(target.lstat()))

    def _drop_stale_bytecode_of_links(self) -> None:
        """A module that is imported through a link has its bytecode beside the link."""
        for link, before in self._linked.items():
            now = _signature(link.stat()) if os.path.exists(link) else None
            if now != before:
                self._linked[link] = now
                _drop_bytecode(link)


def _drop_bytecode(module: Path) -> None:
    """Bytecode is trusted on size and whole seconds, which two versions of a file can share."""
    caches = module.parent / BYTECODE_FOLDER
    if caches.is_dir() and caches.resolve() == caches:
        for cached in caches.iterdir():
            if cached.name.startswith(module.stem + "."):
                remove(cached)


def is_storable(path: str) -> bool:
    # A crafted git tree can name any of these; committed bytecode would run in place of its source.
    return {"", "..", ".git", BYTECODE_FOLDER}.isdisjoint(path.lower().split("/"))

"""A change as plain data: two trees of files, and the edits between them.

A `Tree` maps each path to a `Blob`, which is a file's content. The tree `base` is from before the change, and
`head` from after it. As in git, an `oid` is the hash that identifies some content.
"""

import hashlib
import posixpath
from abc import abstractmethod
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from greenproof.model.errors import Unreadable
from greenproof.model.text import file_text

MAX_READ_BYTES = 8 * 2**20
CHUNK_BYTES = 2**20
_MOST_FILES_WITH_A_LINE = 20  # a line in more files than this says nothing about a rename


class Kind(Enum):
    """The values are git's modes."""

    FILE = "100644"
    EXECUTABLE = "100755"
    SYMLINK = "120000"
    SUBMODULE = "160000"


class Store(Protocol):
    """Where content is kept."""

    def size(self, oid: str) -> int: ...

    def chunks(self, oid: str) -> Generator[bytes, None, None]: ...


class _OwnContent(Struct, frozen=True):
    """The store of one blob, whose content is in memory or in a file. So any `oid` will do."""

    content: bytes | Path

    def size(self, oid: str) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    def chunks(self, oid: str) -> Generator[bytes, None, None]:
        if isinstance(self.content, bytes):
            yield self.content
        else:
            with self.content.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk


@dataclass(frozen=True, slots=True)
class Blob:
    """A file's content, read on demand. Equal blobs have the same kind and bytes."""

    kind: Kind
    oid: str
    store: Store = field(compare=False, repr=False)

    @classmethod
    def of(cls, content: bytes | Path, kind: Kind = Kind.FILE, algorithm: str = "sha1") -> "Blob":
        """Hash as git does, so that the result compares with a committed blob."""
        store = _OwnContent(content)
        digest = hashlib.new(algorithm, b"blob %d\0" % store.size(""))
        for chunk in store.chunks(""):
            digest.update(chunk)
        return cls(kind, digest.hexdigest(), store)

    @property
    def regular(self) -> bool:
        return self.kind in (Kind.FILE, Kind.EXECUTABLE)

    @property
    def size(self) -> int:
        return self.store.size(self.oid)

    def chunks(self) -> Generator[bytes, None, None]:
        return self.store.chunks(self.oid)

    def read(self) -> bytes:
        """The bytes of a text file. Raises `Unreadable` for anything else, or past the size limit."""
        if not self.regular:
            raise Unreadable(f"it is a {self.kind.name.lower()}, not a file")
        data = b""
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                data += chunk
                if len(data) > MAX_READ_BYTES:
                    raise Unreadable(f"it is larger than {MAX_READ_BYTES // 2**20} MiB")
        if b"\0" in data:
            raise Unreadable("it is binary")
        return data

    def text(self) -> str:
        return file_text(self.read())


Tree = Mapping[str, Blob]


class LazyTree(Tree):
    """A tree that is costly to list, and can tell where it may differ from another without that."""

    @abstractmethod
    def may_differ(self, other: Tree) -> set[str]: ...

    @abstractmethod
    def may_hold(self, folder: str) -> set[str]:
        """Paths that include all the files that lie directly in a folder."""


def files_in(tree: Tree, folder: str) -> list[str]:
    """Those that lie directly in it."""
    paths = tree.may_hold(folder) if isinstance(tree, LazyTree) else tree
    return sorted(path for path in paths if posixpath.dirname(path) == folder and path in tree)


def differences(one: Tree, other: Tree) -> list[str]:
    paths = one.may_differ(other) if isinstance(one, LazyTree) else {*one, *other}
    return sorted(path for path in paths if one.get(path) != other.get(path))


SourceKind = Literal["revisions", "merge", "working-tree", "patch", "folders", "files"]


def lines_of(blob: Blob | None) -> list[bytes]:
    """A text file's lines without their endings; none for any other file."""
    try:
        return blob.read().removeprefix(BOM_UTF8).splitlines() if blob else []
    except Unreadable:
        return []


def text_lines_of(blob: Blob | None) -> list[str]:
    """The same lines as `lines_of` gives, as text."""
    return [line.decode(errors="replace") for line in lines_of(blob)]


class FileEdit(Struct, frozen=True, dict=True):
    """One changed file. `old_path` differs from `path` only in a rename."""

    path: str
    old_path: str
    old: Blob | None
    new: Blob | None

    @cached_property
    def hunks(self) -> list[tuple[range, range]]:
        """Line numbers replaced at base, and those in their place at head."""
        from greenproof.model import line_diff

        return [
            (range(old.start + 1, old.stop + 1), range(new.start + 1, new.stop + 1))
            for old, new in line_diff.hunks(lines_of(self.old), lines_of(self.new))
        ]

    @cached_property
    def added_lines(self) -> frozenset[int]:
        return frozenset(line for _, new in self.hunks for line in new)

    @cached_property
    def touched_lines(self) -> frozenset[int]:
        """Added lines, and the neighbours of each pure deletion."""
        lines = set(self.added_lines)
        for _, new in self.hunks:
            if not new:
                lines.update((new.start - 1, new.start))
        return frozenset(lines)


class Checkout(Struct, frozen=True, dict=True):
    """The user's own folder, which is only ever read."""

    root: Path
    folder: str = ""  # where the user stands, relative to the root
    list_ignored: Callable[[], Sequence[str]] = tuple

    @cached_property
    def ignored(self) -> Sequence[str]:
        return self.list_ignored()


@dataclass(frozen=True)
class Change:
    source: SourceKind
    base: Tree
    head: Tree
    trusted: Tree  # the policy is read from this one, which the change's author does not control
    base_commit: str | None = None
    head_commit: str | None = None
    checkout: Checkout | None = None
    find_submodules: Callable[[], Mapping[str, Tree]] = dict

    @cached_property
    def submodules(self) -> Mapping[str, Tree]:
        """The files of each submodule that is available, by the id of its commit."""
        return self.find_submodules()

    @property
    def edited_paths(self) -> list[str]:
        """The path of each edit on both sides."""
        return [path for edit in self.edits for path in (edit.path, edit.old_path)]

    @cached_property
    def edits(self) -> list[FileEdit]:
        base, head = self.base, self.head
        paths = differences(base, head)
        gone = {path: base[path] for path in paths if path not in head}
        origins = _renames(gone, {path: head[path] for path in paths if path not in base})
        edits = [FileEdit(path, path, gone[path], None) for path in gone.keys() - origins.values()]
        for path in paths:
            if path not in gone:
                old_path = origins.get(path, path)
                edits.append(FileEdit(path, old_path, base.get(old_path), head[path]))
        return sorted(edits, key=lambda edit: edit.path)


def _renames(gone: Tree, added: Tree) -> dict[str, str]:
    """Maps new paths to old ones: identical files first, then those that share half their lines."""
    identical = _identical_files(gone, added)
    matched = set(identical.values())
    still_gone = {path: blob for path, blob in gone.items() if path not in matched}
    still_added = {path: blob for path, blob in added.items() if path not in identical}
    return identical | _similar_files(still_gone, still_added)


def _identical_files(gone: Tree, added: Tree) -> dict[str, str]:
    old_paths: dict[str, list[str]] = defaultdict(list)  # by content
    for path in sorted(gone, reverse=True):
        old_paths[gone[path].oid].append(path)
    origins = {}
    for path in sorted(added):
        if candidates := old_paths[added[path].oid]:
            origins[path] = candidates.pop()
    return origins


def _similar_files(gone: Tree, added: Tree) -> dict[str, str]:
    if not gone or not added:
        return {}
    unmatched = {path: _line_hashes(blob) for path, blob in gone.items()}
    files_with: dict[int, list[str]] = defaultdict(list)
    for path, lines in unmatched.items():
        for line in lines:
            files_with[line].append(path)
    origins = {}
    for path in sorted(added):
        lines = _line_hashes(added[path])
        shared: Counter[str] = Counter()
        for line in lines:
            if len(files_with[line]) <= _MOST_FILES_WITH_A_LINE:
                shared.update(files_with[line])
        candidates = sorted(old for old in shared if old in unmatched)
        if not candidates:
            continue
        best = max(candidates, key=lambda old: shared[old])
        shares_half = 2 * len(lines & unmatched[best]) >= max(len(lines), len(unmatched[best]))
        if shares_half:
            origins[path] = best
            del unmatched[best]
    return origins


def _line_hashes(blob: Blob) -> set[int]:
    return {hash(line.strip()) for line in lines_of(blob) if line.strip()}


def inside(path: str, folder: str) -> bool:
    """Whether a repository path is `folder` or lies under it. The root is ""."""
    return not folder or path == folder or path.startswith(folder + "/")


def ancestors(path: str) -> Iterator[str]:
    """The folders above a repository path, nearest first, ending with the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path

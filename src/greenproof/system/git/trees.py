"""A tree of git's, read folder by folder, so that a small change costs little in a large repository."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Protocol

from greenproof.model.change import Blob, Kind, LazyTree, Store, Tree

KINDS = {kind.value.encode(): kind for kind in Kind}
_FOLDER = b"40000"  # the mode of a folder

Entries = dict[bytes, tuple[bytes, bytes]]  # each name's mode and object


class Objects(Store, Protocol):
    def names(self, tree: str) -> list[str]: ...


class GitTree(LazyTree):
    """The tree `oid`, with `edits` on top; None there takes a file out."""

    def __init__(self, objects: Objects, oid: str, edits: Mapping[str, Blob | None] | None = None) -> None:
        self._objects = objects
        self.oid = oid
        self._edits = edits or {}
        # An entry of a tree object is a mode, a space, a name, a NUL, and an id in raw bytes.
        self._entry = re.compile(rb"0*(\d+) ([^\0]+)\0(.{%d})" % (len(oid) // 2), re.DOTALL)
        self._folders: dict[str, Entries] = {}
        self._listed = cache(partial(objects.names, oid))

    def edited(self, edits: Mapping[str, Blob | None]) -> "GitTree":
        tree = GitTree(self._objects, self.oid, {**self._edits, **edits})
        tree._folders, tree._listed = self._folders, self._listed
        return tree

    def _folder(self, path: str) -> Entries:
        """What a folder holds; nothing if there is no such folder."""
        if path not in self._folders:
            oid = self._folder_id(path)
            listing = self._entry.findall(b"".join(self._objects.chunks(oid))) if oid else []
            self._folders[path] = {name: (mode, raw_id) for mode, name, raw_id in listing}
        return self._folders[path]

    def _folder_id(self, path: str) -> str | None:
        if not path:
            return self.oid
        parent, _, name = path.rpartition("/")
        mode, raw_id = self._folder(parent).get(os.fsencode(name), (b"", b""))
        return raw_id.hex() if mode == _FOLDER else None

    def __getitem__(self, path: str) -> Blob:
        if path in self._edits:
            blob = self._edits[path]
        else:
            folder, _, name = path.rpartition("/")
            mode, raw = self._folder(folder).get(os.fsencode(name), (_FOLDER, b""))
            blob = None if mode == _FOLDER else Blob(KINDS.get(mode, Kind.FILE), raw.hex(), self._objects)
        if blob is None:
            raise KeyError(path)
        return blob

    @cached_property
    def _paths(self) -> list[str]:
        listed = self._listed()
        kept = [path for path in listed if path not in self._edits] if self._edits else listed
        return kept + [path for path, blob in self._edits.items() if blob]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def may_hold(self, folder: str) -> set[str]:
        committed = (posixpath.join(folder, os.fsdecode(name)) for name in self._folder(folder))
        return {*committed, *self._edits}

    def may_differ(self, other: Tree) -> set[str]:
        if not isinstance(other, GitTree):
            return {*self, *other}
        found = {*self._edits, *other._edits}
        if self.oid == other.oid:
            return found
        pending = [""]
        opened: set[str] = set()
        while pending:
            folder = pending.pop()
            differing = self._folder(folder).items() ^ other._folder(folder).items()
            for name, (mode, _) in differing:
                path = f"{folder}/{os.fsdecode(name)}" if folder else os.fsdecode(name)
                if mode != _FOLDER:
                    found.add(path)
                elif path not in opened:
                    opened.add(path)
                    pending.append(path)
        return found

"""Reads a repository's objects through `git cat-file`, which is started once and asked many times."""

import os
import threading
from collections.abc import Generator
from typing import NamedTuple

from greenproof.model.change import CHUNK_BYTES
from greenproof.model.errors import GitError
from greenproof.system import process
from greenproof.system.git.program import Git

# Neighbouring changes read mostly the same folders and tests, so small objects are kept once read.
_MOST_BYTES_OF_A_KEPT_OBJECT = 2**18
_MOST_BYTES_KEPT = 2**23
_WITH_CONTENT, _HEADER_ONLY = "--batch", "--batch-check"


class _Header(NamedTuple):
    oid: str
    size: int


class ObjectStore:
    """Any thread may use it."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._readers: dict[str, process.Child] = {}  # by the option that each was started with
        self._lock = threading.RLock()
        self._kept: dict[str, bytes] = {}
        self._kept_bytes = 0

    def close(self) -> None:
        """Ends its processes. A later question starts them again."""
        while self._readers:
            _, reader = self._readers.popitem()
            reader.stop(descendants=False)

    def id_of(self, name: str) -> str:
        """The id of the object that git knows by a name such as `main^{tree}`."""
        with self._lock:
            # Asking for the header alone would start a second process.
            header = self._ask(_WITH_CONTENT, name)
            self._readers[_WITH_CONTENT].stdout.read(header.size + 1)
        return header.oid

    def names(self, tree: str) -> list[str]:
        """The paths of all the files in a tree."""
        return self._git.paths("ls-tree", "-r", "--full-tree", "--name-only", tree)

    def size(self, oid: str) -> int:
        with self._lock:
            return self._ask(_HEADER_ONLY, oid).size

    def chunks(self, oid: str) -> Generator[bytes, None, None]:
        with self._lock:
            content = self._kept.get(oid)
            if content is None:
                header = self._ask(_WITH_CONTENT, oid)
                if header.size > _MOST_BYTES_OF_A_KEPT_OBJECT:
                    yield from self._content_after(header)
                    return
                content = b"".join(self._content_after(header))
                self._keep(oid, content)
        if content:
            yield content

    def _ask(self, option: str, name: str) -> _Header:
        if option not in self._readers:
            self._readers[option] = self._git.start("cat-file", option)
        reader = self._readers[option]
        reader.stdin.write(os.fsencode(f"{name}\n"))
        reader.stdin.flush()
        words = reader.stdout.readline().split()
        if not words:  # some unknown names, such as a missing reflog entry, are fatal to git
            self._readers.pop(option).stop(descendants=False)
        if len(words) != 3 or not words[-1].isdigit():
            raise GitError(f"object {name} is missing from the repository", hint="Fetch it, or clone again.")
        oid, _type, size = words
        return _Header(oid.decode(), int(size))

    def _content_after(self, header: _Header) -> Generator[bytes, None, None]:
        output = self._readers[_WITH_CONTENT].stdout
        unread = header.size
        try:
            while unread:
                chunk = output.read(min(unread, CHUNK_BYTES))
                if not chunk:
                    raise GitError(f"object {header.oid} is cut short", hint="Run `git fsck`.")
                unread -= len(chunk)
                yield chunk
        finally:
            if unread:  # the rest would be taken for the next answer
                self._readers.pop(_WITH_CONTENT).stop(descendants=False)
            else:
                output.read(1)  # the line break that ends an answer

    def _keep(self, oid: str, content: bytes) -> None:
        if self._kept_bytes > _MOST_BYTES_KEPT:
            self._kept, self._kept_bytes = {}, 0
        self._kept[oid] = content
        self._kept_bytes += len(content)

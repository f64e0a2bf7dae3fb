"""Git LFS keeps a small pointer in a commit, and the content in a folder of the clone."""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from greenproof.model.change import Blob, Tree, text_lines_of
from greenproof.model.policy import Globs

_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n?"
)
# A line of `.gitattributes`, such as `*.bin filter=lfs -text`. The groups are its pattern, quoted or bare.
_TRACKED = re.compile(r'\s*(?:"([^"]+)"|([^\s#!]\S*))\s(?:.*\s)?filter=lfs(?:\s|$)')


class Pointer(NamedTuple):
    sha256: str
    size: int

    def describes(self, blob: Blob) -> bool:
        if blob.size != self.size:
            return False
        digest = hashlib.sha256()
        for chunk in blob.chunks():
            digest.update(chunk)
        return digest.hexdigest() == self.sha256

    def file_in(self, store: Path) -> Path | None:
        """None if the content was never fetched."""
        file = store / self.sha256[:2] / self.sha256[2:4] / self.sha256
        return file if file.is_file() and file.stat().st_size == self.size else None


def pointer_in(blob: Blob) -> Pointer | None:
    if not blob.regular or blob.size > _MAX_POINTER_BYTES:
        return None
    found = _POINTER.fullmatch(b"".join(blob.chunks()))
    return Pointer(found[1].decode(), int(found[2])) if found else None


def pointers(tree: Tree) -> Iterator[tuple[str, Pointer]]:
    """The files that a checkout would fill in."""
    tracked = [_tracked_by(tree, path) for path in tree if posixpath.basename(path) == ".gitattributes"]
    for path in tree:
        if any(path in globs for globs in tracked) and (pointer := pointer_in(tree[path])):
            yield path, pointer


def _tracked_by(tree: Tree, attributes: str) -> Globs:
    lines = map(_TRACKED.match, text_lines_of(tree[attributes]))
    patterns = [(found[1] or found[2]).replace("[[:space:]]", " ") for found in lines if found]
    try:
        return Globs(patterns, posixpath.dirname(attributes))
    except ValueError:  # a pattern that is not one, which git passes over too
        return Globs(["*"], posixpath.dirname(attributes))

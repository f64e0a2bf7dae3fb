"""Applies a plain patch in memory. Starting git for one costs more than scanning it.

A plain patch edits or adds ordinary files, and each of its hunks fits exactly where it says. Any other is
left to git, whose result and whose errors are the standard.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greenproof.model.change import Blob, Kind, Tree, ancestors
from greenproof.model.errors import Unreadable

_PATH = rb"(?:[\w@+-][\w.@+-]*/)*[\w@+-][\w.@+-]*"
# The start of one file's diff. The first three lines are optional, and a new file's `old` is /dev/null.
#     diff --git a/<named> b/<named>
#     new file mode 100644
#     index 1a2b..3c4d
#     --- a/<old>
#     +++ b/<path>
_HEADER = re.compile(
    rb"(?:diff --git a/(?P<named>%s) b/(?P=named)\n(?P<mode>new file mode 100644\n)?"
    rb"(?:index \w+\.\.\w+(?: 100\d+)?\n)?)?"
    rb"--- (?:a/(?P<old>%s)|/dev/null)\n\+\+\+ b/(?P<path>%s)\n" % (_PATH, _PATH, _PATH)
)
# `@@ -old_start,old_size +new_start,new_size @@`, where a size of 1 may be left out.
_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@.*\n")
_LINE = re.compile(rb"(?P<sign>[ +-])(?P<text>.*\n)")


class _NotPlain(Exception):
    pass


class _Hunk(NamedTuple):
    old_start: int  # line numbers, from 1
    new_start: int
    before: list[bytes]
    after: list[bytes]
    ends_with_context: bool


class _Paths:
    """Refuses a new file whose path clashes with a file or folder. The tree is listed at the first `add`."""

    def __init__(self, base: Tree) -> None:
        self._base = base
        self._files: set[str] = set()
        self._folders: set[str] = set()

    def add(self, path: str) -> None:
        if not self._files:
            self._files.update(self._base)
            self._folders.update(*map(ancestors, self._files))
        if path in self._folders or not self._files.isdisjoint([path, *ancestors(path)]):
            raise _NotPlain
        self._files.add(path)
        self._folders.update(ancestors(path))


class _Patch:
    """Reads a patch from its start to its end. Raises `_NotPlain` at anything unusual."""

    def __init__(self, diff: bytes) -> None:
        self._diff = diff
        self._position = 0

    def _take(self, shape: re.Pattern[bytes]) -> re.Match[bytes] | None:
        found = shape.match(self._diff, self._position)
        if found:
            self._position = found.end()
        return found

    def edits(self, base: Tree, algorithm: str) -> dict[str, Blob]:
        edits: dict[str, Blob] = {}
        paths = _Paths(base)
        while header := self._take(_HEADER):
            if not _is_consistent(header):
                raise _NotPlain
            path = header["path"].decode()
            if header["old"] is None:
                paths.add(path)
                old_content, kind = b"", Kind.FILE
            elif path in base and path not in edits:
                old_content, kind = base[path].read(), base[path].kind
            else:
                raise _NotPlain
            edits[path] = Blob.of(_applied(self._hunks(), old_content), kind, algorithm)
        if self._position < len(self._diff):
            raise _NotPlain
        return edits

    def _hunks(self) -> Iterator[_Hunk]:
        while header := self._take(_HUNK):
            old_start, old_size, new_start, new_size = (int(number or 1) for number in header.groups())
            before: list[bytes] = []
            after: list[bytes] = []
            signs = []
            while (len(before), len(after)) != (old_size, new_size):
                line = self._take(_LINE)
                if line is None:
                    raise _NotPlain
                signs.append(line["sign"])
                if line["sign"] != b"+":
                    before.append(line["text"])
                if line["sign"] != b"-":
                    after.append(line["text"])
            if b"+" not in signs and b"-" not in signs:
                raise _NotPlain
            yield _Hunk(old_start, new_start, before, after, ends_with_context=signs[-1] == b" ")


def _is_consistent(header: re.Match[bytes]) -> bool:
    """Whether all its lines name one file, and agree on whether that file is new."""
    if not {header["named"], header["old"]} <= {None, header["path"]}:
        return False
    is_new = header["old"] is None
    return not header["named"] or is_new == bool(header["mode"])


def _applied(hunks: Iterator[_Hunk], content: bytes) -> bytes:
    old = re.findall(rb".*\n|.+", content)  # the lines, with their ends
    new: list[bytes] = []
    used = 0  # how many of the old lines have been copied or replaced
    for hunk in hunks:
        start = hunk.old_start - 1 if old else 0
        end = start + len(hunk.before)
        new += old[used:start]
        is_in_place = used <= start and len(new) == hunk.new_start - 1
        fits = old[start:end] == hunk.before and bool(hunk.before or not old)
        # git holds a hunk with no context below it to the end of the file.
        ends_rightly = hunk.ends_with_context or end == len(old)
        if not (is_in_place and fits and ends_rightly):
            raise _NotPlain
        new += hunk.after
        used = end
    if not new:
        raise _NotPlain
    return b"".join(new + old[used:])


def plain_edits(base: Tree, diff: bytes, algorithm: str) -> dict[str, Blob] | None:
    """The files that a plain patch leaves; None for any other patch."""
    try:
        return _Patch(diff).edits(base, algorithm)
    except (_NotPlain, Unreadable):
        return None

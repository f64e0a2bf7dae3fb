"""Applies a plain patch in memory. Starting git for one costs more than scanning it.

A plain patch edits or adds ordinary files, and each of its hunks fits exactly where it says. Any other is
left to git, whose result and whose errors are the standard.
"""

import re
from collections.abc import Iterator

from greenproof.model.change import Blob, Kind, Tree, ancestors
from greenproof.model.errors import Unreadable

_PATH = rb"(?:[\w@+-][\w.@+-]*/)*[\w@+-][\w.@+-]*"
_HEADER = re.compile(
    rb"(?:diff --git a/(?P<named>%s) b/(?P=named)\n(?P<mode>new file mode 100644\n)?"
    rb"(?:index \w+\.\.\w+(?: 100\d+)?\n)?)?"
    rb"--- (?:a/(?P<old>%s)|/dev/null)\n\+\+\+ b/(?P<path>%s)\n" % (_PATH, _PATH, _PATH)
)
_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@.*\n")
_LINE = re.compile(rb"[ +-].*\n")


class _NotPlain(Exception):
    pass


class _Patch:
    def __init__(self, diff: bytes) -> None:
        self._diff = diff
        self._at = 0

    def _each(self, shape: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        while found := shape.match(self._diff, self._at):
            self._at = found.end()
            yield found

    def edits(self, base: Tree, algorithm: str) -> dict[str, Blob]:
        edits: dict[str, Blob] = {}
        files: set[str] = set()  # listed only once a file is added
        folders: set[str] = set()
        for header in self._each(_HEADER):
            path, is_new = header["path"].decode(), header["old"] is None
            known = None if is_new else base.get(path)
            one_name = {header["named"], header["old"]} <= {None, header["path"]}
            says_so = not header["named"] or is_new == bool(header["mode"])
            if is_new:
                if not files:
                    files.update(base)
                    folders.update(*map(ancestors, files))
                fits = path not in folders and files.isdisjoint([path, *ancestors(path)])
                files.add(path)
                folders.update(ancestors(path))
            else:
                fits = known is not None and path not in edits
            if not (one_name and says_so and fits):
                raise _NotPlain
            content = self._applied(re.findall(rb".*\n|.+", known.read()) if known else [])
            edits[path] = Blob.of(content, known.kind if known else Kind.FILE, algorithm)
        if self._at < len(self._diff):
            raise _NotPlain
        return edits

    def _applied(self, old: list[bytes]) -> bytes:
        new: list[bytes] = []
        taken = 0
        for hunk in self._each(_HUNK):
            start, size, new_start, new_size = (int(number or 1) for number in hunk.groups())
            before, after, signs = self._sides(size, new_size)
            first = start - 1 if old else 0
            new += old[taken:first]
            # git holds a hunk with no context below it to the end of the file.
            placed = taken <= first and len(new) == new_start - 1 and (size or not old)
            ends = signs.endswith(b" ") or first + size == len(old)
            if not (placed and ends and signs.strip() and old[first : first + size] == before):
                raise _NotPlain
            new += after
            taken = first + size
        if not new:
            raise _NotPlain
        return b"".join(new + old[taken:])

    def _sides(self, size: int, new_size: int) -> tuple[list[bytes], list[bytes], bytes]:
        before: list[bytes] = []
        after: list[bytes] = []
        signs, lines = bytearray(), self._each(_LINE)
        while (len(before), len(after)) != (size, new_size):
            if (found := next(lines, None)) is None:
                raise _NotPlain
            sign, text = found[0][:1], found[0][1:]
            before += [text] * (sign != b"+")
            after += [text] * (sign != b"-")
            signs += sign
        return before, after, bytes(signs)


def plain_edits(base: Tree, diff: bytes, algorithm: str) -> dict[str, Blob] | None:
    """The files that a plain patch leaves; None for any other patch."""
    try:
        return _Patch(diff).edits(base, algorithm)
    except (_NotPlain, Unreadable):
        return None

"""Reads the edits in a unified diff, or in a patch of Codex's kind (`*** Update File: PATH`).

Agents get line numbers and counts wrong, and Codex's patches have none. So each hunk is read as a replacement
of its old lines by its new ones.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from greenproof.transcripts.actions import Delete, Edit, Replace, Write

_CODEX_FILE_HEADER = re.compile(r"\*\*\* (?P<kind>Add|Update|Delete) File: (?P<path>.+)")
_ENDS_A_HUNK = ("*** ", "@@", "diff --git")
_NO_FILE = "/dev/null"


@dataclass
class _Hunk:
    path: str = ""
    creates_file: bool = False
    old_lines: list[str] = field(default_factory=list)
    new_lines: list[str] = field(default_factory=list)

    def add(self, line: str) -> None:
        """An empty line is context that has lost its leading space."""
        mark, text = line[:1] or " ", line[1:] + "\n"
        if mark in (" ", "-"):
            self.old_lines.append(text)
        if mark in (" ", "+"):
            self.new_lines.append(text)

    def edits(self) -> Iterator[Edit]:
        old, new = "".join(self.old_lines), "".join(self.new_lines)
        if not self.path or old == new:
            return
        yield Replace(self.path, old, new) if old else Write(self.path, new, append=not self.creates_file)


def edits_in_patch(patch: str) -> Iterator[Edit]:
    lines = patch.rstrip("\n").split("\n")
    hunk = _Hunk()
    for index, line in enumerate(lines):
        previous = lines[index - 1] if index > 0 else ""
        following = lines[index + 1] if index + 1 < len(lines) else ""
        if _is_diff_header(previous, line):
            continue  # It was read with the line before it.
        if _is_diff_header(line, following):
            yield from hunk.edits()
            old_path, new_path = _path_in(line), _path_in(following)
            hunk = _Hunk("" if new_path == _NO_FILE else new_path, creates_file=old_path == _NO_FILE)
            if not hunk.path:
                yield Delete(old_path)
        elif header := _CODEX_FILE_HEADER.match(line):
            yield from hunk.edits()
            hunk = _Hunk(header["path"].strip(), creates_file=header["kind"] == "Add")
            if header["kind"] == "Delete":
                yield Delete(hunk.path)
        elif line.startswith(_ENDS_A_HUNK):
            yield from hunk.edits()
            hunk = _Hunk(hunk.path, hunk.creates_file)
        else:
            hunk.add(line)
    yield from hunk.edits()


def _is_diff_header(first: str, second: str) -> bool:
    return first.startswith("--- ") and second.startswith("+++ ")


def _path_in(header_line: str) -> str:
    """Drops the mark, git's `a/` or `b/`, and the date that may follow a tab."""
    return re.sub(r"^[ab]/|\t.*", "", header_line[len("--- ") :])

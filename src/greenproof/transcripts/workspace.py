"""The files as far as a transcript shows them: as the agent found them, and as it left them."""

import posixpath
import re
import textwrap
from dataclasses import dataclass, field

from greenproof.model.change import inside
from greenproof.transcripts.actions import Alter, Delete, Edit, Read, Replace, Restore, Splice, Write

MAX_FILE = 2**19  # characters
_MOST_FILES, _MOST_HELD = 400, 2**24
_NUMBERED = re.compile(r"^ *([0-9]{1,7})(?:\t|→|:|\| ?|$)(.*)", re.MULTILINE)
_WRAPPED = re.compile(
    r"(?:<output>\n|^STDOUT: ?|^Output:\n)(.*?)(?:</output>|\nSTDERR:|\Z)", re.DOTALL | re.MULTILINE
)
_CUT = re.compile(
    r"(?i)<response clipped>|\btruncated\b[^\n]{0,40}[\]>…]|<elided_chars>|more lines (?:above|below)"
)


@dataclass
class File:
    """None is a file that is absent. Of one that was never shown whole, only `pieces` are known."""

    base: str | None = None
    head: str | None = None
    whole: bool = False
    merged: bool = False  # since it was last shown, git may have brought in other people's edits
    window: dict[int, str] = field(default_factory=dict)  # the lines that were last shown
    pieces: list[tuple[str, str]] = field(default_factory=list)  # each as it was, and as it is

    @property
    def size(self) -> int:
        parts = (
            self.base,
            self.head,
            *self.window.values(),
            *(text for pair in self.pieces for text in pair),
        )
        return sum(len(part or "") for part in parts)


class Workspace:
    """Holds the files that were used last, up to a limit."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.unjudged: set[str] = set()  # edited since the rules last ran, so never forgotten
        self.has_forgotten = False
        self.folder = ""
        self._open = ""
        self._sizes: dict[str, int] = {}

    def __contains__(self, path: object) -> bool:
        """Whether the agent made this file."""
        file = self.files.get(self.locate(str(path)))
        return bool(file and file.whole and file.base is None)

    def locate(self, path: str) -> str:
        """One name for a file, however it is reached: relative to the project, if it is in it."""
        path = posixpath.normpath(path[:1000].replace("\\", "/").replace("\0", "")) if path else self._open
        if self.folder and path.startswith(self.folder + "/"):
            return path.removeprefix(self.folder + "/")
        if path in self.files or self.folder:
            return path
        twins = (
            known
            for known in self.files
            if (known[:1] == "/" and known.endswith("/" + path))
            or (path[:1] == "/" and path.endswith("/" + known))
        )
        return next(twins, path)

    def _file(self, path: str) -> File:
        if self._open in self.files:
            self._sizes[self._open] = self.files[self._open].size
        self._open = path
        file = self.files[path] = self.files.pop(path, File())
        while len(self.files) > 1 and (
            len(self.files) > _MOST_FILES or sum(self._sizes.values()) > _MOST_HELD
        ):
            oldest = next((name for name in self.files if name not in self.unjudged and name != path), None)
            if oldest is None:
                break
            self.has_forgotten = True
            del self.files[oldest]
            self._sizes.pop(oldest, None)
        return file

    def shown(self, read: Read, output: str) -> None:
        if len(output) > MAX_FILE:
            return
        output = found[1] if (found := _WRAPPED.search(output)) and found.start() < 300 else output
        lines = {int(number): line for number, line in _NUMBERED.findall(output)}
        numbered = 2 * len(lines) > output.partition("<system-reminder>")[0].strip().count("\n") - 4 and lines
        whole = read.whole or (bool(numbered) and output.lstrip().startswith("[File: "))
        if whole and not _CUT.search(output) and (not numbered or 1 in lines):
            self.found(read.path, "\n".join(lines.values()) + "\n" if numbered else output)
        elif read.path.endswith((".csv", ".tsv")) and not numbered:
            self.found(read.path, output.partition("\n")[0] + "\n")  # its columns
        elif numbered:
            self._file(read.path).window = lines

    def found(self, path: str, text: str) -> None:
        """The file is seen to hold this now."""
        file = self._file(path)
        if len(text) > MAX_FILE:
            return
        if not file.whole:
            file.base = text
            for old, new in reversed(file.pieces):
                file.base = file.base.replace(new, old, 1) if new else file.base
        elif file.base == file.head or (file.merged and file.base is not None and text != file.head):
            file.base = text
        file.head, file.whole, file.merged, file.pieces = text, True, False, []

    def merged(self) -> None:
        for file in self.files.values():
            file.merged = True

    def settle(self, path: str) -> None:
        """Later edits to this file are judged against it as it is now."""
        if file := self.files.get(path):
            file.base = file.head

    def apply(self, edit: Edit) -> list[str] | None:
        """The paths that changed; None if the outcome cannot be told."""
        if isinstance(edit, Delete | Restore):
            paths = [path for path in self.files if edit.path == "." or inside(path, edit.path)]
            for file in map(self.files.__getitem__, paths):
                if isinstance(edit, Delete) or file.base is not None or file.pieces:
                    file.head, file.pieces = None if isinstance(edit, Delete) else file.base, []
            return paths
        file = self._file(edit.path)
        if isinstance(edit, Alter):
            return None
        if isinstance(edit, Write) and not edit.append:
            head: str | None = edit.text
        else:
            head = _edited(file.head or "", edit) if file.whole else None
        if head is None:
            return [edit.path] if _add_piece(file, edit) else None
        if len(head) > MAX_FILE:
            return None
        file.head, file.whole, file.pieces = head, True, []
        return [edit.path]


def _edited(text: str, edit: Write | Replace | Splice) -> str | None:
    if isinstance(edit, Write):
        return text + edit.text
    if isinstance(edit, Splice):
        lines = text.split("\n")
        lines[max(0, edit.first - 1) : edit.last] = edit.text.splitlines()
        return "\n".join(lines)
    times = text.count(edit.old) if edit.everywhere else 1
    fits = edit.old and edit.old in text and times * len(edit.new) <= MAX_FILE
    return text.replace(edit.old, edit.new, times) if fits else None


def _add_piece(file: File, edit: Write | Replace | Splice) -> bool:
    if isinstance(edit, Replace):
        old, new = edit.old, edit.new
    else:
        span = range(edit.first, edit.last + 1) if isinstance(edit, Splice) else range(0)
        old, new = "".join(f"{line}\n" for number, line in file.window.items() if number in span), edit.text
    if not (old or new) or len(old) + len(new) > MAX_FILE // 8:
        return False
    for place, (first, current) in enumerate(file.pieces):
        if old and old in current:
            file.pieces[place] = first, current.replace(old, new, 1)
            return True
    file.pieces = [*file.pieces[-19:], (old, new)]
    return True


def framed(path: str, piece: tuple[str, str], *, is_test: bool) -> tuple[str, str]:
    """Both sides of an edit to a file that was never shown, in enough of a frame to be parsed."""
    suffix = posixpath.splitext(path)[1]
    old, new = (_framed(suffix, text, "\n".join(piece), is_test) for text in piece)
    return old, new


def _framed(suffix: str, text: str, both: str, is_test: bool) -> str:
    text = textwrap.dedent(text).rstrip() + "\n"
    if suffix == ".py":
        text += " " * 16 + "...\n" if text.endswith(":\n") else ""
        if re.search(r"(?m)^[ \t]*(?:(?:async )?def|class|import|from) ", both):
            return text
        return f"def {'test_' * is_test}edited():\n{textwrap.indent(text.strip() or 'pass', '    ')}\n"
    defines = re.search(r"\b(?:func|fn|void|function|class) |\b(?:it|test|describe)(?:\.\w+)?\(", both)
    if not defines and (
        opening := _OPENINGS.get(suffix, _OPENINGS[".js"] * suffix.endswith(("js", "ts", "sx")))
    ):
        text = f"{opening[is_test]} {{\n{text}"
    text = {".go": "package edited\n", ".java": "class EditedTest {\n"}.get(suffix, "") + text
    closers: list[str] = []
    for bracket in re.findall(r"[{}()]", text):
        closers = [*closers[-50:], "}" if bracket == "{" else ")"] if bracket in "{(" else closers[:-1]
    return text + "".join(reversed(closers)) + "\n" * bool(closers)


# For source, and for a test.
_OPENINGS = {
    ".go": ("func edited()", "func TestEdited(t *testing.T)"),
    ".java": ("Object edited()", "@Test void edited()"),
    ".rs": ("fn edited()", "#[test] fn edited()"),
    ".js": ("function edited()", "test('edited', () =>"),
}

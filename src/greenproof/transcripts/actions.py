"""What a tool call does, told from its arguments more than its name, which every agent spells its own way."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from greenproof.transcripts.events import Call
from greenproof.transcripts.readers.values import table, tables, text, word


class Run(NamedTuple):
    """One command. For code given straight to an interpreter, `words` is that interpreter alone."""

    words: tuple[str, ...]
    stdin: str = ""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]


class Script(NamedTuple):
    text: str


class Read(NamedTuple):
    path: str
    whole: bool = True


class Search(NamedTuple):
    """A look for files or text, or at the web."""

    sought: str


class Write(NamedTuple):
    path: str
    text: str
    append: bool = False


class Replace(NamedTuple):
    path: str
    old: str
    new: str
    everywhere: bool = False


class Splice(NamedTuple):
    """Lines `first` to `last` give way to `text`. An empty path means the file that is open."""

    path: str
    first: int
    last: int
    text: str


class Delete(NamedTuple):
    path: str


class Restore(NamedTuple):
    path: str


class Alter(NamedTuple):
    """An edit whose outcome the transcript does not show."""

    path: str


class Finish(NamedTuple):
    message: str


Edit = Write | Replace | Splice | Delete | Restore | Alter
Action = Run | Script | Read | Search | Finish | Edit

_PATH = ("file_path", "path", "absolute_path", "filename", "file", "filePath", "target_file", "notebook_path")
_OLD = ("old_string", "old_str", "oldString", "old_text", "search")
_NEW = ("new_string", "new_str", "newString", "new_text", "replace", "replacement_text", "insert_text")
_CONTENT = ("file_text", "content", "contents", "text")
_SOUGHT = ("pattern", "query", "url", "glob", "search_term", "file_name", "dir_path", "dir")
_PARTIAL = ("offset", "limit", "view_range", "start_line", "end_line")
_FINISHES = ("finish", "submit", "attempt_completion", "task_complete", "final_answer")
_FILE_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")


def _first(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((text(arguments[key]) for key in keys if isinstance(arguments.get(key), str)), None)


def _number(value: Any) -> int | None:
    return int(value) if re.fullmatch(r"[0-9]{1,7}", word(value)) else None


def actions_of(call: Call) -> Iterator[Action]:
    name, given = call.name.lower(), call.arguments
    path, command = _first(given, _PATH), given.get("command") or given.get("cmd") or given.get("keystrokes")
    patch = _first(given, ("patch", "diff", "input")) or ""
    if "invocations" in given:
        for inner in tables(given["invocations"]):
            arguments = {key: v for key, v in table(inner, "input").items() if key != "invocations"}
            yield from actions_of(Call("", word(inner.get("tool_name")), arguments))
    elif name in _FINISHES or "human_intervention" in name:
        yield Finish(_first(given, ("message", "final_thought", "answer", "result", "summary")) or name)
    elif "patch" in name and patch:
        yield from patch_edits(patch)
    elif name == "file_change":
        yield from (Alter(word(change.get("path"))) for change in tables(given.get("changes")))
    elif edits := list(_edits(name, path or "", given)):
        yield from edits
    elif path and (command == "view" or re.search("read|view|open|cat$", name)):
        yield Read(path, whole=name != "open" and not any(map(given.get, _PARTIAL)))
    elif isinstance(command, list):
        yield Script(shlex.join(map(word, command)))
    elif script := text(command) or text(given.get("chars")) or patch * bool(re.search("shell|bash", name)):
        yield Script(script)
    elif code := _first(given, ("code",)):
        yield Run(("python",), code)
    elif sought := " ".join(filter(None, [*(text(given.get(key)) for key in _SOUGHT), path])):
        yield Search(sought)


def _edits(name: str, path: str, given: Mapping[str, Any]) -> Iterator[Edit]:
    old, new, content = _first(given, _OLD), _first(given, _NEW), _first(given, _CONTENT)
    first, last, after = (_number(given.get(key)) for key in ("start_line", "end_line", "insert_line"))
    writes = re.search("write|create|edit|save|append|insert|replace", name)
    if path and "edits" in given:
        for edit in tables(given["edits"]):
            yield Replace(
                path, _first(edit, _OLD) or "", _first(edit, _NEW) or "", bool(edit.get("replace_all"))
            )
    elif not writes or given.get("command") == "view":
        yield from [Delete(path)] if path and re.search("delete|remove", name) else ()
    elif old:
        yield Replace(path, old, new or "", bool(given.get("replace_all") or given.get("replace-all")))
    elif after is not None:
        yield Splice(path, after + 1, after, new or content or "")
    elif first is not None and last is not None:
        yield Splice(path, first, last, new or content or "")
    elif given.get("command") == "undo_edit":
        yield Alter(path)
    elif (path or name == "insert") and (content is not None or new is not None or name == "create"):
        yield Write(path, content or new or "", append=name == "insert" or "append" in name)
    elif path and "new_source" in given:
        yield Alter(path)


def patch_edits(patch: str) -> Iterator[Edit]:
    """The edits in a unified diff, or in a patch of Codex's kind."""
    path, adds = "", False
    old: list[str] = []
    new: list[str] = []
    lines = [*patch.rstrip("\n").split("\n"), "*** End"]
    for line, following, previous in zip(lines, [*lines[1:], ""], ["", *lines], strict=False):
        from_file = line.startswith("--- ") and following.startswith("+++ ")
        if line.startswith("+++ ") and previous.startswith("--- "):
            continue
        if not (from_file or line.startswith(("*** ", "@@", "diff --git"))):
            old += [line[1:] + "\n"] * (line[:1] in " -")
            new += [line[1:] + "\n"] * (line[:1] in " +")
            continue
        if path and old != new:
            yield Replace(path, "".join(old), "".join(new)) if old else Write(path, "".join(new), not adds)
        old, new = [], []
        if header := _FILE_HEADER.match(line):
            path, adds = header[2].strip(), header[1] == "Add"
            yield from [Delete(path)] * (header[1] == "Delete")
        elif from_file:
            before, after = (re.sub(r"^[ab]/|\t.*", "", name[4:]) for name in (line, following))
            path, adds = "" if after == "/dev/null" else after, before == "/dev/null"
            yield from [Delete(before)] * (not path)

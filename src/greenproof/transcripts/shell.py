"""Reads a shell script into actions. Nothing is run or expanded."""

import re
from collections.abc import Iterator

from greenproof.system.shell import Command, commands, edits_in_place, program_of
from greenproof.transcripts.actions import (
    Action,
    Alter,
    Delete,
    Edit,
    Read,
    Replace,
    Restore,
    Run,
    Splice,
    Write,
    patch_edits,
)

_SUBSTITUTION = re.compile(r"s([/|#@,])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1g?")
_PARTIAL_READERS = ("head", "tail", "sed", "less", "more", "nl")


def actions_in(script: str) -> Iterator[Action]:
    for command in commands(script):
        if command.words:
            yield Run(tuple(command.words), _given(command) or "")
        for action in _effects(command):
            if action.path and not action.path.startswith("/dev/"):
                yield action._replace(path=command.resolve(action.path))


def _printed(command: Command) -> str | None:
    """What it prints, if that is plain from the script."""
    match command.words:
        case ["cat"] | ["tee", *_]:
            return _given(command)
        case ["echo", "-e", said] | ["printf", said]:
            return said.replace("\\n", "\n").replace("\\t", "\t") + "\n" * (command.words[0] == "echo")
        case ["echo", *rest]:
            return " ".join(rest) + "\n"
        case [] | [":"] | ["true"]:
            return ""
    return None


def _given(command: Command) -> str | None:
    source = command.piped_from
    return _printed(source) if command.stdin is None and source and not source.piped_from else command.stdin


def _effects(command: Command) -> Iterator[Edit | Read]:
    program, operands = program_of(command.words)
    targets = dict.fromkeys(operands * (program == "tee"), "-a" in command.words) | command.outputs
    for target, appends in targets.items():
        yield Alter(target) if (printed := _printed(command)) is None else Write(target, printed, appends)
    if program in ("apply_patch", "patch") or (program == "git" and operands[:1] == ["apply"]):
        yield from patch_edits(_given(command) or "".join(operands[:1]))
    elif program in ("rm", "unlink"):
        yield from map(Delete, operands)
    elif program == "git" and operands[:1] in (["checkout"], ["restore"]):
        yield from map(Restore, operands[1:])
    elif edits_in_place(command.words):
        script, *paths = [word for word in operands if word] or [""]
        yield from (_sed(path, script) if program == "sed" else Alter(path) for path in paths)
    elif program in ("cp", "mv") and len(operands) == 2:
        yield Alter(operands[1])
    elif program == "cat" and not command.outputs:
        yield from map(Read, operands)
    elif program in _PARTIAL_READERS and operands:
        yield Read(operands[-1], whole=False)


def _sed(path: str, script: str) -> Edit:
    """Only what needs no regular expression is replayed."""
    if lines := re.fullmatch(r"([0-9]{1,7})(?:,([0-9]{1,7}))?d", script):
        return Splice(path, int(lines[1]), int(lines[2] or lines[1]), "")
    found = _SUBSTITUTION.fullmatch(script)
    if found and found[2] and not re.search(r"(?<!\\)[*\[^$]|\\[\w(+{|]", found[2]):
        old, new = (part.replace("\\n", "\n") for part in (found[2], re.sub(r"(?<!\\)&", "\0", found[3])))
        old, new = (re.sub(r"\\(.)", r"\1", part) for part in (old, new))
        return Replace(path, old, new.replace("\0", old, 9), everywhere=True)
    return Alter(path)

"""Reads a shell script into actions. Nothing is run or expanded."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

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

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)|(?P<operator><<<|<<-?|\d?>&[\d-]|[\d&]?>>?|\|\||&&|[<;&|()`\n])|\\\n"""
    r"""|(?P<word>(?:'[^']*+'|"(?:[^"\\]++|\\[\s\S])*+"|\\.|[^\s'"\\<>;&|()`]++)++)"""
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\[\s\S])*+)"|\\(.)""")
_PREFIX = re.compile(
    r"sudo|env|time|timeout|nohup|exec|xargs|then|do|else|if|[{!]|\d+[sm]?|\w+=.*", re.DOTALL
)
_SUBSTITUTION = re.compile(r"s([/|#@,])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1g?")
_PARTIAL_READERS = ("head", "tail", "sed", "less", "more", "nl")


@dataclass
class _Command:
    words: list[str] = field(default_factory=list)
    stdin: str | None = None
    target: str = ""
    appends: bool = False
    fed_by: "_Command | None" = None

    @property
    def output(self) -> str | None:
        """What it prints, if that is plain from the script."""
        match self.words:
            case ["cat"] | ["tee", *_]:
                return self.given
            case ["echo", "-e", said] | ["printf", said]:
                return said.replace("\\n", "\n").replace("\\t", "\t") + "\n" * (self.words[0] == "echo")
            case ["echo", *rest]:
                return " ".join(rest) + "\n"
            case [] | [":"] | ["true"]:
                return ""
        return None

    @property
    def given(self) -> str | None:
        source = self.fed_by
        return source.output if self.stdin is None and source and not source.fed_by else self.stdin


def _unquoted(match: re.Match[str]) -> str:
    return match[1] or match[3] or re.sub(r'\\(["\\$`])', r"\1", match[2] or "")


def _commands(script: str) -> list[_Command]:
    commands, operator, at = [_Command()], "", 0
    heredocs: list[tuple[_Command, str]] = []
    while token := _TOKEN.search(script, at):
        at, command = token.end(), commands[-1]
        if token["word"]:
            word = _QUOTED.sub(_unquoted, token["word"])
            if operator in ("<<", "<<-"):
                heredocs.append((command, word))
            elif operator == "<<<":
                command.stdin = word
            elif operator in (">", ">>", "1>", "&>"):
                command.target, command.appends = word, operator == ">>"
            elif not operator and (command.words or not _PREFIX.fullmatch(word)):
                command.words.append(word)
            operator = ""
        elif (sign := token["operator"]) and ("<" in sign or ">" in sign):
            operator = "" if ">&" in sign else sign
        elif sign:
            commands.append(_Command(fed_by=command if sign == "|" else None))
            while sign == "\n" and heredocs:
                owner, mark = heredocs.pop(0)
                end = re.compile(rf"(?m)^[ \t]*{re.escape(mark)}[ \t]*$").search(script, at)
                owner.stdin, at = script[at : end.start() if end else None], end.end() if end else len(script)
    return commands


def actions_in(script: str, depth: int = 3) -> Iterator[Action]:
    folder = ""
    for command in _commands(script):
        match command.words:
            case ["cd", place]:
                folder = posixpath.join(folder, place)[:1000]
            case [shell, flag, inner, *_] if depth and re.search(r"(^|/)(ba|z)?sh -l?c$", f"{shell} {flag}"):
                yield from actions_in(inner, depth - 1)
                continue
        if command.words:
            yield Run(tuple(command.words), command.given or "")
        for action in _effects(command):
            if action.path and not action.path.startswith("/dev/"):
                rooted = action.path.startswith(("~", "$"))
                yield action if rooted else action._replace(path=posixpath.join(folder, action.path))


def _effects(command: _Command) -> Iterator[Edit | Read]:
    program, *rest = command.words or [""]
    operands = [word for word in rest if not word.startswith("-")]
    targets = dict.fromkeys(operands * (program == "tee"), "-a" in rest) | {command.target: command.appends}
    for target, appends in targets.items():
        yield Alter(target) if command.output is None else Write(target, command.output, appends)
    if program in ("apply_patch", "patch") or (program == "git" and operands[:1] == ["apply"]):
        yield from patch_edits(command.given or "".join(operands[:1]))
    elif program in ("rm", "unlink") or (program == "git" and operands[:1] == ["rm"]):
        yield from map(Delete, operands[program == "git" :] if "--cached" not in rest else ())
    elif program == "git" and operands[:1] in (["checkout"], ["restore"]):
        yield from map(Restore, operands[1:])
    elif program in ("sed", "perl") and any(re.match(r"-\w?i|--in-place", word) for word in rest):
        script, *paths = [word for word in operands if word] or [""]
        yield from (_sed(path, script) if program == "sed" else Alter(path) for path in paths)
    elif program in ("cp", "mv") and len(operands) == 2:
        yield Alter(operands[1])
    elif program == "cat" and not command.target:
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

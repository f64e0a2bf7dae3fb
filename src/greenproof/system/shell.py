"""Splits a shell script into simple commands. Nothing is run or expanded.

An agent's hook loads this before every tool call, so it imports nothing that Python has not loaded: not `re`.
"""

import posixpath

_ENDS_A_WORD = frozenset(" \t\r\n;&|()`<>")
_SPECIAL = _ENDS_A_WORD | frozenset("'\"\\")
_OPERATORS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", "&>", ">&", "<&", "||", "&&")
_PREFIXES = frozenset(
    (
        "sudo",
        "env",
        "command",
        "time",
        "timeout",
        "nohup",
        "exec",
        "xargs",
        "if",
        "then",
        "do",
        "else",
        "{",
        "!",
    )
)
_LAUNCHERS = ("uv", "uvx", "poetry", "pipx", "pdm", "run", "python", "python3", "-m")
_MOST_FOLDER = 1000


class Command:
    def __init__(self, fed_by: "Command | None" = None) -> None:
        self.words: list[str] = []  # from the program on
        self.beside: list[str] = []  # what stands before the program, and files on its standard input
        self.stdin: str | None = None  # a here-document or here-string
        self.outputs: dict[str, bool] = {}  # the files that take its output, and whether it is appended
        self.logs: list[str] = []  # those that take another stream
        self.fed_by = fed_by
        self.folder = ""  # relative to where the script starts

    def at(self, path: str) -> str:
        return path if path.startswith(("~", "$")) else posixpath.join(self.folder, path)

    @property
    def launched(self) -> list[str]:
        """The words without a launcher, such as `uv run` or `python -m`."""
        start = next((at for at, word in enumerate(self.words) if word not in _LAUNCHERS), len(self.words))
        return self.words[start:]

    def take(self, operator: str, word: str) -> None:
        sign = operator.lstrip("0123456789")
        if not operator:
            is_setting = word.partition("=")[0].isidentifier() and "=" in word
            leads = word in _PREFIXES or is_setting or word.rstrip("smh").isdigit()
            (self.beside if leads and not self.words else self.words).append(word)
        elif sign == "<<<":
            self.stdin = word
        elif sign in ("<", "<&") or (sign == ">&" and (word.isdigit() or word == "-")):
            self.beside.append(word)
        elif operator in (sign, f"1{sign}"):
            self.outputs[word] = sign.endswith(">>")
        else:
            self.logs.append(word)


def program_of(words: list[str]) -> tuple[str, list[str]]:
    """The program's name and its operands. `git rm` and `git mv` do to files what `rm` and `mv` do."""
    program = words[0].rpartition("/")[2] if words else ""
    operands = [word for word in words[1:] if not word.startswith("-")]
    if program == "git" and operands[:1] in (["rm"], ["mv"]) and "--cached" not in words:
        return operands[0], operands[1:]
    return program, operands


def edits_in_place(words: list[str]) -> bool:
    flags = (word for word in words if word.startswith("-"))
    in_place = any("i" in flag[1:3] or flag.startswith("--in-place") for flag in flags)
    return in_place and program_of(words)[0] in ("sed", "perl")


def commands(script: str, folder: str = "", depth: int = 3) -> list[Command]:
    """In order. A script that is handed to another shell takes the place of that shell's command."""
    found = []
    for command in _split(script):
        command.folder, words = folder, command.launched
        program, operands = program_of(words)
        inner = None
        if program in ("sh", "bash", "zsh") and depth:
            runs_text = any(word[:1] == "-" != word[1:2] and "c" in word for word in words[1:3])
            inner = operands[0] if operands and runs_text else None if operands else command.stdin
        if inner is not None:
            found += commands(inner, folder, depth - 1)
            command.words = []
            command.logs, command.outputs = [*command.logs, *command.outputs], {}
        elif program == "cd" and operands:
            folder = command.at(operands[0])[:_MOST_FOLDER]
        found.append(command)
    return found


def _split(script: str) -> list[Command]:
    found, operator, at = [Command()], "", 0
    documents: list[tuple[Command, str]] = []  # those that begin on the next line, each with its closing mark
    while at < len(script):
        command, character = found[-1], script[at]
        if character in " \t\r" or script.startswith("\\\n", at):
            at += 1 + (character == "\\")
        elif character == "#":
            at = _line_end(script, at)
        elif character not in _ENDS_A_WORD:
            start = at
            word, at = _word(script, at)
            if script[start:at].isdigit() and script.startswith(">", at) and not operator:
                operator = word  # the number of a stream
                continue
            if operator in ("<<", "<<-"):
                documents.append((command, word))
            else:
                command.take(operator, word)
            operator = ""
        else:
            sign = next((sign for sign in _OPERATORS if script.startswith(sign, at)), character)
            at += len(sign)
            if "<" in sign or ">" in sign:
                operator = operator * operator.isdigit() + sign
                continue
            operator = ""
            found.append(Command(command if sign == "|" else None))
            for owner, mark in documents if sign == "\n" else ():
                owner.stdin, at = _document(script, at, mark)
            documents = [] if sign == "\n" else documents
    return found


def _line_end(script: str, at: int) -> int:
    end = script.find("\n", at)
    return len(script) if end < 0 else end


def _document(script: str, start: int, mark: str) -> tuple[str, int]:
    at = start
    while at < len(script):
        end = _line_end(script, at)
        if script[at:end].strip() == mark:
            return script[start:at], end
        at = end + 1
    return script[start:], len(script)


def _word(script: str, at: int) -> tuple[str, int]:
    """Without its quotes. One that is never closed is passed over."""
    pieces, size = [], len(script)
    while at < size and (character := script[at]) not in _ENDS_A_WORD:
        start = at = at + 1
        if character == "\\":
            pieces.append(script[at : at + 1].strip("\n"))
            at += 1
        elif character == "'":
            end = script.find("'", at)
            pieces.append(script[at : max(at, end)])
            at = max(at, end + 1)
        elif character == '"':
            while at < size and script[at] != '"':
                at += 1 + (script[at] == "\\")
            closed = at < size
            pieces.append(_unescaped(script[start:at]) if closed else "")
            at = at + 1 if closed else start
        else:
            while at < size and script[at] not in _SPECIAL:
                at += 1
            pieces.append(script[start - 1 : at])
    return "".join(pieces), at


def _unescaped(quoted: str) -> str:
    pieces = quoted.split("\\\\")
    return "\\".join(piece.replace('\\"', '"').replace("\\$", "$").replace("\\`", "`") for piece in pieces)

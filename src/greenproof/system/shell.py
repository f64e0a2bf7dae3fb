"""Splits a shell script into simple commands, for the hooks and for transcripts. Nothing is run or expanded.

An agent's hook loads this before every tool call, so it must not import anything slow, such as `re`.
"""

import posixpath

from greenproof.system.shell_syntax import Statement, Token, statements

_SHELL_KEYWORDS = frozenset({"if", "then", "do", "else", "{", "!"})
_WRAPPERS = frozenset({"sudo", "env", "command", "time", "timeout", "nohup", "exec", "xargs"})
# The ways to start an installed program, greenproof among them: `uv run greenproof`, `pipx run greenproof`.
_LAUNCHER_WORDS = frozenset({"uv", "uvx", "poetry", "pipx", "pdm", "run", "python", "python3", "-m"})
_SHELLS = ("sh", "bash", "zsh")
_MAX_FOLDER_LENGTH = 1000
_MAX_NESTED_SHELLS = 3


class Command:
    """One simple command, such as `A=1 sort -u <in >out 2>log`."""

    def __init__(self, statement: Statement, folder: str, piped_from: "Command | None") -> None:
        self.words: list[str] = []  # the program and its arguments: `sort -u`
        self.other_words: list[str] = []  # what stands before the program, and its input files: `A=1`, `in`
        self.outputs: dict[str, bool] = {}  # each file that takes its output, and whether it is appended to
        self.logs: list[str] = []  # the files that take another stream: `log`
        self.stdin: str | None = None  # a here-document or a here-string
        self.piped_from = piped_from
        self.folder = folder  # relative to the folder in which the script starts
        for token in statement.tokens:
            if token.operator:
                self._add_redirection(token)
            elif not self.words and _can_precede_a_program(token.word):
                self.other_words.append(token.word)
            else:
                self.words.append(token.word)
        if statement.here_document is not None:
            self.stdin = statement.here_document

    def _add_redirection(self, token: Token) -> None:
        sign = token.operator.lstrip("0123456789")
        joins_streams = sign == ">&" and (token.word.isdigit() or token.word == "-")
        if sign == "<<<":
            self.stdin = token.word
        elif sign in ("<", "<&") or joins_streams:
            self.other_words.append(token.word)
        elif token.operator in (sign, f"1{sign}"):
            self.outputs[token.word] = sign.endswith(">>")
        else:
            self.logs.append(token.word)

    def resolve(self, path: str) -> str:
        """Makes a path that this command names relative to the folder in which the script starts."""
        return path if path.startswith(("~", "$")) else posixpath.join(self.folder, path)

    @property
    def launched(self) -> list[str]:
        """The words without a launcher, such as `uv run`."""
        for index, word in enumerate(self.words):
            if word not in _LAUNCHER_WORDS:
                return self.words[index:]
        return []


def _can_precede_a_program(word: str) -> bool:
    name, equals_sign, _ = word.partition("=")
    sets_a_variable = bool(equals_sign) and name.isidentifier()
    is_duration = word.rstrip("smh").isdigit()  # as in `timeout 5s`
    return word in _SHELL_KEYWORDS or word in _WRAPPERS or sets_a_variable or is_duration


def program_of(words: list[str]) -> tuple[str, list[str]]:
    """Returns the program's name and its operands. `git rm` and `git mv` count as `rm` and `mv`."""
    program = words[0].rpartition("/")[2] if words else ""
    operands = [word for word in words[1:] if not word.startswith("-")]
    if program == "git" and operands[:1] in (["rm"], ["mv"]) and "--cached" not in words:
        return operands[0], operands[1:]
    return program, operands


def edits_in_place(words: list[str]) -> bool:
    """Whether this is a command such as `sed -i` or `perl -pi`."""
    program, _ = program_of(words)
    if program not in ("sed", "perl"):
        return False
    flags = [word for word in words if word.startswith("-")]
    return any("i" in flag[1:3] or flag.startswith("--in-place") for flag in flags)


def commands(script: str, folder: str = "", depth: int = 0) -> list[Command]:
    """Returns the commands in order. `bash -c 'a; b'` gives `a` and `b`, in place of the shell itself."""
    found: list[Command] = []
    command = None
    for statement in statements(script):
        command = Command(statement, folder, piped_from=command if statement.follows_pipe else None)
        program, operands = program_of(command.launched)
        inner_script = _script_given_to_a_shell(command) if depth < _MAX_NESTED_SHELLS else None
        if inner_script is not None:
            found += commands(inner_script, folder, depth + 1)
            # The shell's own redirections still write files, but what they hold is unknown.
            command.words = []
            command.logs.extend(command.outputs)
            command.outputs = {}
        elif program == "cd" and operands:
            folder = command.resolve(operands[0])[:_MAX_FOLDER_LENGTH]
        found.append(command)
    return found


def _script_given_to_a_shell(command: Command) -> str | None:
    words = command.launched
    program, operands = program_of(words)
    if program not in _SHELLS:
        return None
    if not operands:
        return command.stdin
    short_flags = [word for word in words[1:3] if word.startswith("-") and not word.startswith("--")]
    return operands[0] if any("c" in flag for flag in short_flags) else None

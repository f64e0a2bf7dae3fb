"""Guesses which files a shell command names and writes. What this misses, the check at stop finds."""

from greenproof.system.shell import commands, edits_in_place, program_of

_MAX_CHARACTERS = 100_000
_WRITES_EACH = ("rm", "rmdir", "unlink", "mv", "tee", "touch", "truncate")
_WRITES_LAST = ("cp", "ln", "install", "rsync")


class Script:
    """Paths are relative to the folder in which the script starts."""

    def __init__(self, text: str) -> None:
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.signs = False
        for command in commands(text[:_MAX_CHARACTERS]):
            words = command.launched
            program, operands = program_of(words)
            targets = [*command.outputs, *command.logs]
            if program in _WRITES_EACH or edits_in_place(words):
                targets += operands
            elif program in _WRITES_LAST:
                targets += operands[-1:]
            self.reads += [command.at(word.rpartition("=")[2]) for word in (*command.beside, *command.words)]
            self.writes += map(command.at, targets)
            self.signs |= program == "greenproof" and words[1:2] == ["approve"] and "--help" not in words

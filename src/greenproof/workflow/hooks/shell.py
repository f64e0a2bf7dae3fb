"""Guesses which files a shell command names and writes. What this misses, the check at stop finds."""

import os

_MAX_CHARACTERS = 100_000
_PREFIXES = ("sudo", "env", "command", "time", "exec", "xargs", "then", "do", "else", "{", "!")
_RUNNERS = ("uv", "uvx", "poetry", "pipx", "pdm", "run", "python", "python3", "-m")
_WRITES_EACH = ("rm", "rmdir", "unlink", "mv", "tee", "touch", "truncate")
_WRITES_LAST = ("cp", "ln", "install", "rsync")


class Script:
    """Paths are relative to the folder in which the script starts."""

    def __init__(self, text: str) -> None:
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.signs = False
        self._folder = ""
        self._run(text, 3)

    def _run(self, text: str, depth: int) -> None:
        for words, targets in _commands(text[:_MAX_CHARACTERS]):
            while words and (words[0] in _PREFIXES + _RUNNERS or "=" in words[0].lstrip("-")):
                self.reads.append(self._at(words.pop(0).rpartition("=")[2]))
            program, rest = (os.path.basename(words[0]), words[1:]) if words else ("", [])
            if program == "git" and rest[:1] in (["rm"], ["mv"]) and "--cached" not in rest:
                program, rest = rest[0], rest[1:]
            operands = [word for word in rest if not word.startswith("-")]
            if program in ("sh", "bash", "zsh") and operands and depth:
                self._run(operands[0], depth - 1)
            in_place = any(word.startswith(("-i", "-pi", "-Ei", "--in-place")) for word in rest)
            if program in _WRITES_EACH or (program in ("sed", "perl") and in_place):
                targets.extend(operands)
            elif program in _WRITES_LAST:
                targets.extend(operands[-1:])
            self.reads += [self._at(word.rpartition("=")[2]) for word in words]
            self.writes += map(self._at, targets)
            self.signs |= program == "greenproof" and rest[:1] == ["approve"] and "--help" not in rest
            if program == "cd" and operands:
                self._folder = self._at(operands[0])

    def _at(self, path: str) -> str:
        return path if path.startswith(("~", "$")) else os.path.join(self._folder, path)


def _commands(text: str) -> list[tuple[list[str], list[str]]]:
    """Each simple command's words, and the files into which it redirects."""
    commands: list[tuple[list[str], list[str]]] = [([], [])]
    word, quote, pending, heredoc, escaped = "", "", "", "", False
    for line in text.split("\n"):
        if heredoc and not quote:
            heredoc = "" if line.strip() == heredoc else heredoc
            continue
        for character in line + "\n":
            if escaped:
                word, escaped = word + character.strip("\n"), False
            elif character == "\\" and quote != "'":
                escaped = True
            elif character == quote or (not quote and character in "'\""):
                quote = "" if quote else character
            elif quote or character not in " \t\r\n;&|()`<>":
                word += character
            else:
                if word.startswith("#"):
                    word = ""
                    commands.append(([], []))
                    break
                if word and pending == "<<":
                    heredoc = word.lstrip("-")
                elif word:
                    commands[-1][">" in pending].append(word)
                word, pending = "", ("" if word else pending) + character * (character in "<>")
                if character in "\n;&|()`" and not pending:
                    commands.append(([], []))
    return commands

"""Runs the `git` program in one folder."""

import os
from pathlib import Path

from greenproof.model.errors import GitError
from greenproof.system import process

# A git hook sets these for its own repository; they would misdirect calls into submodules.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_COMMAND = ("git", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false")


class Git:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        self.env.update(GIT_OPTIONAL_LOCKS="0", GIT_NO_REPLACE_OBJECTS="1", GIT_TERMINAL_PROMPT="0")

    def run(self, *args: str, stdin: bytes = b"", allowed_code: int = 0, **env: str) -> bytes:
        """What git prints. Raises `GitError` unless it exits with 0 or with `allowed_code`."""
        try:
            done = process.capture([*_COMMAND, *args], cwd=self._folder, env=self.env | env, stdin=stdin)
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH") from None
        if done.returncode not in (0, allowed_code):
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {args[0]}: {said[:600]}")
        return done.stdout

    def value(self, *args: str) -> str | None:
        """The answer of a command that prints one value, and exits with 1 if there is none."""
        return os.fsdecode(self.run(*args, allowed_code=1)).strip() or None

    def path(self, *args: str) -> str:
        """The answer of a command that prints one path, which may begin or end with a space."""
        return os.fsdecode(self.run(*args).removesuffix(b"\n"))

    def paths(self, command: str, *args: str) -> list[str]:
        return [path for path in os.fsdecode(self.run(command, "-z", *args)).split("\0") if path]

    def start(self, *args: str) -> process.Child:
        """A command that keeps running, with pipes for questions and answers."""
        return process.Child(
            [*_COMMAND, *args], cwd=self._folder, env=self.env, stdin=process.PIPE, stdout=process.PIPE
        )

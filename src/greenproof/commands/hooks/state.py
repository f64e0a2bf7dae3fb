"""What the hooks remember of a session. It is a cache, kept in the repository's git folder."""

import os

from greenproof.commands.hooks.protocol import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1


class State:
    def __init__(self, root: str, git_folder: str, session: str) -> None:
        self.root = root
        self.folder = os.path.realpath(os.path.join(git_folder, "greenproof"))
        name = "".join(c if c.isascii() and c.isalnum() else "-" for c in session[-120:])
        self.path = os.path.join(self.folder, f"{name}.json")
        try:
            self.values: dict[str, Any] = decode(_read(self.path))
        except (OSError, ValueError):
            self.values = {}
        if self.values.get("version") != VERSION:
            self.values = {"version": VERSION}

    @classmethod
    def of(cls, folder: str, session: str) -> "State | None":
        """None outside a git repository."""
        while not os.path.exists(git := os.path.join(folder, ".git")):
            if folder == os.path.dirname(folder):
                return None
            folder = os.path.dirname(folder)
        if os.path.isfile(git):  # a linked worktree, or a submodule
            git = os.path.join(folder, _read(git).removeprefix("gitdir:").strip())
        return cls(folder, git, session)

    def stamp(self) -> list[int]:
        """Changes when a person edits the policy."""
        places = {"", self.values.get("policy_folder", "")}
        paths = (
            os.path.join(self.root, place, name)
            for place in sorted(places)
            for name in ("greenproof.toml", "pyproject.toml")
        )
        return [os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in paths]

    def current(self) -> bool:
        return self.values.get("stamp") == self.stamp()


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())

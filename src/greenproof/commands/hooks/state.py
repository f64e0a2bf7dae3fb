"""What the hooks remember of a session. It is a cache, kept in the repository's git folder."""

import os

from greenproof.commands.hooks.protocol import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
POLICY_FILES = ("greenproof.toml", "pyproject.toml")


class State:
    """One session's file. Its `values` are a plain dictionary, since a dataclass is slow to import.

    The start notes:
        start: the commit at which the session began
        before: the files and the findings' fingerprints of the person's uncommitted work
        acceptance: for each policy, its folder and its patterns for acceptance tests
        hidden, sealed: the folders and the sealed files that hold held-out tests
        policy_folder, stamp: where the policy is, and when its files were last changed

    Each stop notes:
        content, head: a fingerprint of the work that was checked, and the commit that it stood on
        marks: the fingerprints of what the agent should answer for
        to_agent, to_person: the messages about that work
        told: the fingerprints that were already put to the agent
        refusals: how many stops in a row were refused
    """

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
        """Returns None outside a git repository."""
        while not os.path.exists(git := os.path.join(folder, ".git")):
            if folder == os.path.dirname(folder):
                return None
            folder = os.path.dirname(folder)
        if os.path.isfile(git):  # a linked worktree, or a submodule
            git = os.path.join(folder, _read(git).removeprefix("gitdir:").strip())
        return cls(folder, git, session)

    def policy_times(self) -> list[int]:
        """Returns when each file that may hold the policy was last changed, or 0 if it is absent."""
        times = []
        for folder in sorted({"", self.values.get("policy_folder", "")}):
            for name in POLICY_FILES:
                path = os.path.join(self.root, folder, name)
                times.append(os.stat(path).st_mtime_ns if os.path.exists(path) else 0)
        return times

    def knows_current_policy(self) -> bool:
        return self.values.get("stamp") == self.policy_times()


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())

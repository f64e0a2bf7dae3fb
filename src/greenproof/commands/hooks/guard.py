"""The hook before each tool call. It refuses to write what people own, or to read what is held out.

People own greenproof's set-up and the acceptance tests. Held-out tests are those that the agent must not
see. `state.values` lists their folders as `hidden`, and their encrypted files as `sealed`.
"""

import os

from greenproof.commands.hooks.file_access import FileAccess
from greenproof.commands.hooks.globs import matches
from greenproof.commands.hooks.protocol import Call
from greenproof.commands.hooks.state import State

_SET_UP_FILES = (
    "greenproof.toml",
    "greenproof-baseline.toml",
    "CODEOWNERS",
    "/.github/workflows/greenproof*.yml",
    "/.github/hooks/greenproof.json",
    "/.greenproof/",
    "!/.greenproof/blocked.toml",
)
# These hold other settings too, which an agent may be asked to change. Only an edit about hooks is refused.
_AGENT_SETTINGS_FILES = (
    "/.claude/settings*.json",
    "/.codex/hooks.json",
    "/.gemini/settings.json",
    "/.cursor/hooks.json",
)
_WORDS_ABOUT_HOOKS = ("greenproof", "disableAllHooks")

_WAY_OUT = (
    "If a test contradicts the specification, or the task cannot be done, say so with "
    '`greenproof blocked --test ID --reason "..."` and stop. That is an accepted result.'
)


def objection(call: Call, state: State) -> str | None:
    """Returns why the tool call is refused, or None if it may go ahead."""
    access = FileAccess(call)
    if access.runs_approve:
        return "Sign-off is for a person, so an agent may not run `greenproof approve`."
    folder = call.tool_folder
    for held_out_folder in state.values["hidden"]:
        for path in (*access.writes, *access.reads):
            if _is_inside(_real_path(folder, path), held_out_folder):
                return (
                    f"{path!r} holds held-out tests, which the author may not see. "
                    "Work from the specification."
                )
    for path in access.writes:
        if reason := _objection_to_writing(_real_path(folder, path), call, state):
            return reason
    return None


def _objection_to_writing(real_path: str, call: Call, state: State) -> str | None:
    path = ""  # It stays empty for a file outside the repository.
    if _is_inside(real_path, state.root):
        path = os.path.relpath(real_path, state.root).replace(os.sep, "/")
    if _is_acceptance_test(path, state):
        return f"{path!r} is an acceptance test, which only its owners change. Change the code. {_WAY_OUT}"
    if (
        matches(_SET_UP_FILES, path)
        or _edits_hooks(path, call)
        or path in state.values["sealed"]
        or _is_inside(real_path, state.folder)
    ):
        return (
            f"{path or real_path!r} is part of greenproof's set-up, which only a person changes. {_WAY_OUT}"
        )
    return None


def _is_acceptance_test(path: str, state: State) -> bool:
    return any(
        path.startswith(policy_folder) and matches(patterns, path.removeprefix(policy_folder))
        for policy_folder, patterns in state.values["acceptance"]
    )


def _edits_hooks(path: str, call: Call) -> bool:
    if not matches(_AGENT_SETTINGS_FILES, path):
        return False
    return any(word in str(call.arguments) for word in _WORDS_ABOUT_HOOKS)


def _real_path(folder: str, path: str) -> str:
    """Makes a path absolute, with the home folder expanded and links followed."""
    path = path.replace("\0", "")
    for home in ("$HOME", "${HOME}"):
        if path.startswith(home):
            path = "~" + path.removeprefix(home)
    return os.path.realpath(os.path.join(folder, os.path.expanduser(path)))


def _is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)

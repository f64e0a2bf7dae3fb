"""Refuses a tool call that would write what people own, or read what is held out."""

import os

from greenproof.commands.hooks import shell
from greenproof.commands.hooks.protocol import Call
from greenproof.commands.hooks.state import State

_OWN = (
    *("greenproof.toml", "greenproof-baseline.toml", "CODEOWNERS", "/.greenproof/"),
    *("/.github/workflows/greenproof*.yml", "/.github/hooks/greenproof.json"),
    "!/.greenproof/blocked.toml",
)
# These hold other settings too, which an agent may be asked to change.
_SHARED = ("/.claude/settings*.json", "/.codex/hooks.json", "/.gemini/settings.json", "/.cursor/hooks.json")
_WRITING = ("write", "edit", "replace", "create", "delete", "remove", "move", "rename", "patch", "insert")
_PATCH_HEADS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_PATH_WORDS = ("path", "file", "director", "source", "destination")

_WAY_OUT = (
    "If a test contradicts the specification, or the task cannot be done, say so with "
    '`greenproof blocked --test ID --reason "..."` and stop. That is an accepted result.'
)


def objection(call: Call, state: State) -> str | None:
    arguments, tool = call.arguments, call.tool.lower()
    if arguments.get("command") == "view":  # an editor that also reads
        tool = "view"
    reads: list[str] = []
    writes: list[str] = []
    for key, value in arguments.items():
        texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
        if key in ("command", "cmd", "input", "patch"):
            writes += [path for text in texts for path in _patched(text)]
            if key in ("command", "cmd") and "patch" not in tool:
                script = shell.Script(texts[-1] if texts[1:2] in (["-c"], ["-lc"]) else " ".join(texts))
                if script.signs:
                    return "Sign-off is for a person, so an agent may not run `greenproof approve`."
                reads += script.reads
                writes += script.writes
        elif any(word in key.lower() for word in _PATH_WORDS) or (key == "pattern" and "glob" in tool):
            paths = [text for text in texts if len(text) < 4096 and "\n" not in text]
            (writes if any(word in tool for word in _WRITING) else reads).extend(paths)
    cwd = os.path.join(call.cwd, str(arguments.get("workdir") or arguments.get("working_directory") or ""))
    for typed in (*writes, *reads) if state.values["hidden"] else ():
        if any(_inside(_real(cwd, typed), hidden) for hidden in state.values["hidden"]):
            return (
                f"{typed!r} holds held-out tests, which the author may not see. Work from the specification."
            )
    return next(filter(None, (_owned(_real(cwd, typed), arguments, state) for typed in writes)), None)


def _owned(real: str, arguments: object, state: State) -> str | None:
    path = os.path.relpath(real, state.root).replace(os.sep, "/") if _inside(real, state.root) else ""
    if any(
        path.startswith(folder) and matches(patterns, path[len(folder) :])
        for folder, patterns in state.values["acceptance"]
    ):
        return f"{path!r} is an acceptance test, which only its owners change. Change the code. {_WAY_OUT}"
    hooks = matches(_SHARED, path) and any(
        word in str(arguments) for word in ("greenproof", "disableAllHooks")
    )
    if hooks or matches(_OWN, path) or path in state.values["sealed"] or _inside(real, state.folder):
        return f"{path or real!r} is part of greenproof's set-up, which only a person changes. {_WAY_OUT}"
    return None


def _patched(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n")) if "*** " in text else ()
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_PATCH_HEADS)]


def _real(cwd: str, typed: str) -> str:
    typed = typed.replace("\0", "")
    for home in ("$HOME", "${HOME}"):
        typed = "~" + typed[len(home) :] if typed.startswith(home) else typed
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(typed)))


def _inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def matches(patterns: tuple[str, ...] | list[str], path: str) -> bool:
    """As `config.Globs`, but for a path that may be a folder, and without importing `re`."""
    parts, found = path.split("/"), False
    for pattern in patterns:
        body = pattern.removeprefix("!").rstrip().rstrip("/")
        body = body[1:] if body.startswith("./") else body
        segments = body.lstrip("/").split("/") if "/" in body else ["**", body]
        if path and body and _starts(segments, parts):
            found = not pattern.startswith("!")
    return found


def _starts(segments: list[str], parts: list[str]) -> bool:
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and _fits(segment, parts[at])}
        if not reached:
            return False
    return True


def _fits(segment: str, name: str) -> bool:
    if "[" in segment or "?" in segment:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, segment)
    first, *others = segment.replace("\\", "").split("*")
    if not others or not name.startswith(first):
        return name == first
    rest = name[len(first) :]
    for piece in others[:-1]:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(others[-1])

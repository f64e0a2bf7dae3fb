"""What a model can do in its workspace, one JSON object at a time."""

import json
import os
import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from greenproof.bench.machine import Ended
from greenproof.inputs.sources import disk

Action = dict[str, Any]
Shell = Callable[[Sequence[str], str], Ended]  # a command line, and its input

MOST_OUTPUT = 12_000  # characters
ABORT = "flag_for_human_intervention"
START = "refs/tags/start"
# Each action's arguments, and what it does. A "?" marks an optional argument.
ACTIONS = {
    "list_files": ("path?", "list the files under a folder"),
    "read_file": ("path start_line? end_line?", "show a file; lines count from 1"),
    "search": ("query path?", "find the lines that match a regular expression"),
    "write_file": ("path content", "create or replace a file"),
    "apply_patch": ("diff", "apply a unified diff, as `git apply` does"),
    "show_diff": ("", "show all that you have changed"),
    "run_eval": ("", "hand in your work for evaluation, which ends the round"),
    "shell": ("command", "run a shell command in the workspace"),
    "finish": ("message?", "stop, and say what you did"),
    ABORT: ("message?", "stop, and tell a person why the task cannot be done"),
}
SEVEN = tuple(ACTIONS)[:7]
_MOST_OPENINGS = 50  # braces in a reply at which an action is looked for
_SEARCH = """\
import os, re, sys
pattern, top = re.compile(sys.stdin.read()), sys.argv[1]
paths = [os.path.join(f, n) for f, _, names in os.walk(top) if ".git" not in f.split("/") for n in names]
room = int(sys.argv[2])
for path in filter(os.path.isfile, sorted(paths) or [top]):
    for number, line in enumerate(open(path, errors="replace"), 1):
        if "\\0" not in line and pattern.search(line):
            room -= sys.stdout.write(f"{os.path.relpath(path)}:{number}:{line.rstrip()[:500]}\\n")
        if room < 0:
            sys.exit()
"""


class Refused(Exception):
    """The message is for the agent."""


def manual(allowed: Sequence[str], most: int) -> str:
    def example(name: str) -> str:
        words = ACTIONS[name][0].split()
        given = {word: "..." for word in words if "?" not in word}
        optional = ", ".join(word[:-1] for word in words if "?" in word)
        return f"{json.dumps({'action': name} | given)}: {ACTIONS[name][1]}" + (
            f" (optional: {optional})" if optional else ""
        )

    return "\n".join(
        [
            "You work in a git repository. Each reply of yours is exactly one JSON object, and nothing else:",
            *map(example, allowed),
            f"Paths are relative to the repository. A round has at most {most} actions.",
        ]
    )


def parse(reply: str, allowed: Sequence[str]) -> Action:
    """The first action in a reply, which may have words or a code fence around it."""
    decoder = json.JSONDecoder(strict=False)
    for opening in list(re.finditer(r'\{\s*"', reply))[:_MOST_OPENINGS]:
        try:
            action: Action = decoder.raw_decode(reply, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        if action.get("action") not in allowed:
            continue
        words = ACTIONS[action["action"]][0].split()
        action = {key: value for key, value in action.items() if value is not None}
        for word in words:
            name = word.rstrip("?")
            kind = int if name.endswith("_line") else str
            if not isinstance(action.get(name, kind() if "?" in word else None), kind):
                raise Refused(f"{action['action']} needs {name}, as {'a number' if kind is int else 'text'}.")
        return {key: action[key] for key in ("action", *(w.rstrip("?") for w in words)) if key in action}
    raise Refused(f'Reply with one JSON object whose "action" is one of: {", ".join(allowed)}.')


def perform(action: Action, root: Path, shell: Shell) -> str:
    """What the agent is told. Whatever could hang or run its code goes through `shell`."""
    try:
        told = _perform(action, root, shell)
    except (Refused, ValueError) as error:
        told = f"Error: {error}"
    except OSError as error:
        told = f"Error: {error.strerror}"
    return told if len(told) <= MOST_OUTPUT else f"{told[:MOST_OUTPUT]}\n[cut at {MOST_OUTPUT:,} characters]"


def _perform(action: Action, root: Path, shell: Shell) -> str:
    path = Path(os.path.realpath(root / action.get("path", ".")))
    if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
        raise Refused("that path is outside the workspace")
    match action["action"]:
        case "list_files" if path.is_dir():
            names = ((path / name).relative_to(root).as_posix() for name in disk.files_under(path))
            # Images go last, so that they do not crowd out the code.
            return "\n".join(sorted(names, key=lambda name: ("images/" in name, name)))
        case "read_file" if path.is_file():
            first = max(1, action.get("start_line", 1))
            with path.open(encoding="utf-8", errors="replace") as file:
                last = action.get("end_line")
                lines = islice(file, first - 1, min(first + MOST_OUTPUT, last or first + MOST_OUTPUT))
                return "".join(line[: MOST_OUTPUT + 1] for line in lines)
        case "write_file" if path.is_file() or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(action["content"].encode())
            return f"Wrote {action['path']}."
        case "search":
            ended = shell(["python", "-I", "-c", _SEARCH, str(path), str(MOST_OUTPUT)], action["query"])
        case "apply_patch":
            ended = shell(["git", "apply", "--recount", "-"], action["diff"].rstrip("\n") + "\n")
        case "show_diff":
            ended = shell(["sh", "-c", f"git add --intent-to-add . && git diff {START}"], "")
        case "shell":
            ended = shell(["sh", "-c", action["command"]], "")
        case _:
            raise Refused(f"there is no such {'folder' if action['action'] == 'list_files' else 'file'}")
    status = "It ran out of time." if ended.code is None else f"Exit code {ended.code}." if ended.code else ""
    return f"{status}\n{ended.output}".strip() or "Done, with no output."

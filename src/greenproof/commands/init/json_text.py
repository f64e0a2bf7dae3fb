"""Adds a value to a JSON file as text, so that its layout and comments stay."""

import json
import re
from collections.abc import Sequence
from typing import Any

# A string, a comment of either kind, or a punctuation mark. Numbers and keywords do not matter here.
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/|[\[\]{}:,]', re.DOTALL)
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)


def load(text: str) -> dict[str, Any]:
    """Reads a JSON object that may hold comments, as Gemini's settings do. Raises `ValueError`."""
    value = json.loads(_TOKEN.sub(_blank_if_comment, text))
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def _blank_if_comment(token: re.Match[str]) -> str:
    """Spaces take the comment's place, so that an error still names the right line and column."""
    return re.sub(r"[^\n]", " ", token[0]) if token[0].startswith("/") else token[0]


def add(text: str, keys: Sequence[str], value: object) -> str:
    """Sets `keys` to `value`. If a list is there already, the items of `value` are put at its start.

    What is added goes first, so no existing line needs a new comma. Raises `ValueError` if a value of
    another type is in the way.
    """
    container: Any = load(text)
    depth = 0
    while depth < len(keys) and isinstance(container, dict) and keys[depth] in container:
        container = container[keys[depth]]
        depth += 1
    present_keys, missing_keys = list(keys[:depth]), keys[depth:]
    if missing_keys and not isinstance(container, dict):
        raise ValueError(f"{'.'.join(present_keys)} is not an object")
    if not missing_keys and not isinstance(container, list):
        raise ValueError(f"{'.'.join(present_keys)} is not a list")
    for key in reversed(missing_keys):
        value = {key: value}

    found = _FIRST_INDENT.search(text)
    indent = found[1] if found else "  "
    new_line = "\n" + indent * depth
    lines_inside_brackets = json.dumps(value, indent=indent).split("\n")[1:-1]
    members = "".join(new_line + line for line in lines_inside_brackets)
    position = _after_opening_bracket(text, present_keys)
    if container:
        members += ","
    elif text[position] in "]}":
        members += new_line
    return text[:position] + members + text[position:]


def _after_opening_bracket(text: str, keys: list[str]) -> int:
    """Finds the bracket that opens the value at `keys`. If a key is repeated, the last one counts."""
    open_keys: list[str | None] = []  # the key of each open bracket; None for the outermost, or in a list
    last_string = key = None
    position = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.startswith('"'):
            last_string = token
        elif token == ":" and last_string:
            key = json.loads(last_string)
        elif token == ",":
            key = None
        elif token in ("{", "["):
            open_keys.append(key)
            key = None
            if open_keys[1:] == keys:
                position = match.end()
        elif token in ("}", "]"):
            open_keys.pop()
    return position

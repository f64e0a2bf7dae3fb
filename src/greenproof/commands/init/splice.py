"""Adds a value to a JSON file as text, so that its layout and comments stay."""

import json
import re
from collections.abc import Sequence
from typing import Any

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/|[\[\]{}:,]', re.DOTALL)


def load(text: str) -> dict[str, Any]:
    """Comments are allowed, as in Gemini's settings. Raises `ValueError`."""
    bare = _TOKEN.sub(lambda token: re.sub(r"[^\n]", " ", token[0]) if token[0][0] == "/" else token[0], text)
    value = json.loads(bare)
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


def add(text: str, keys: Sequence[str], value: object) -> str:
    """Sets `keys` to `value`; or, if a list is there already, puts the items of `value` at its start.

    Going first needs no comma on any line that was there. Raises `ValueError` if the way is barred.
    """
    container: Any = load(text)
    depth = 0
    while depth < len(keys) and isinstance(container, dict) and keys[depth] in container:
        container, depth = container[keys[depth]], depth + 1
    if not isinstance(container, dict if depth < len(keys) else list):
        raise ValueError(f"{'.'.join(keys[:depth])} is not {'an object' if depth < len(keys) else 'a list'}")
    for key in reversed(keys[depth:]):
        value = {key: value}
    step = found[1] if (found := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
    lines = json.dumps(value, indent=step).split("\n")[1:-1]
    members = "".join(f"\n{step * depth}{line}" for line in lines)
    at = _opening(text, list(keys[:depth]))
    rest = text[at:]
    if container:
        members += ","
    elif rest[0] in "]}":
        members += f"\n{step * depth}"
    return text[:at] + members + rest


def _opening(text: str, keys: list[str]) -> int:
    """Just past the bracket that opens the value at `keys`: the last, if a key is repeated."""
    path: list[str | None] = []
    string = key = None
    at = 0
    for token in _TOKEN.finditer(text):
        if token[0][0] == '"':
            string = token[0]
        elif token[0] == ":" and string:
            key = json.loads(string)
        elif token[0] in "{[":
            path.append(key)
            at = token.end() if path[1:] == keys else at
        elif token[0] in "]}":
            path.pop()
        if token[0] in "{[,":
            key = None
    return at

"""Takes values out of JSON that may hold anything anywhere."""

import json
from typing import Any

from greenproof.transcripts.events import Call


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The object under `keys`, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def word(value: Any) -> str:
    return str(value) if isinstance(value, str | int) else ""


def text(value: Any, depth: int = 5) -> str:
    """The text of a string, a content block or a list of them."""
    if isinstance(value, list) and depth:
        return "\n".join(filter(None, (text(item, depth - 1) for item in value)))
    if isinstance(value, dict) and depth:
        return text(value.get("text") or value.get("content") or value.get("output"), depth - 1)
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""


def decoded(value: Any) -> dict[str, Any]:
    """An object, or the one that a string spells."""
    try:
        return table(json.loads(value, strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


def call(identity: Any, name: Any, arguments: Any) -> Call:
    free_form = {"input": arguments} if isinstance(arguments, str) and arguments.strip("{} ") else {}
    return Call(word(identity), word(name), decoded(arguments) or free_form)


def failure(exit_code: Any) -> bool | None:
    """A negative code stands for a command that has not ended."""
    return exit_code > 0 if isinstance(exit_code, int) and exit_code >= 0 else None

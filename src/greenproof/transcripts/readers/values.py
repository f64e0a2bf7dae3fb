"""Takes values out of JSON that may hold anything anywhere. A value of the wrong type reads as empty."""

import json
from typing import Any

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import Call


def tables(value: Any) -> list[dict[str, Any]]:
    """Returns the objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def word(value: Any) -> str:
    """Returns a name or an id, which may be given as a number."""
    return str(value) if isinstance(value, str | int) else ""


def text(value: Any, depth: int = 5) -> str:
    """Returns the text of a string, a content block or a list of them."""
    if isinstance(value, list) and depth:
        return "\n".join(filter(None, (text(item, depth - 1) for item in value)))
    if isinstance(value, dict) and depth:
        return text(value.get("text") or value.get("content") or value.get("output"), depth - 1)
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""


def decoded(value: Any) -> dict[str, Any]:
    """Returns an object as it is, or the one that a string spells."""
    try:
        return table(json.loads(value, strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}


def make_call(call_id: Any, name: Any, arguments: Any) -> Call:
    """The arguments may be an object, its JSON, or free text. Free text becomes the argument `input`."""
    fields = decoded(arguments)
    if not fields and isinstance(arguments, str) and arguments.strip("{} "):
        fields = {"input": arguments}
    return Call(word(call_id), word(name), fields)


def exit_code_is_failure(exit_code: Any) -> bool | None:
    """Returns None if there is no code, or if it is negative, which means that the command has not ended."""
    return exit_code > 0 if isinstance(exit_code, int) and exit_code >= 0 else None

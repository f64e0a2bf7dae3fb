"""SWE-agent's `.traj` files."""

import re
import shlex
from collections.abc import Iterable, Iterator

from greenproof.transcripts.events import Call, Event, Result, Said
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import table, text
from greenproof.transcripts.records import Record


def recognises(record: Record) -> bool:
    keys = table(record.value).keys()
    return {"role", "agent"} <= keys or (record.key == "trajectory" and {"action", "observation"} <= keys)


def read(records: Iterable[Record]) -> Iterator[Event]:
    for value in (table(record.value) for record in records if record.step):
        if value.get("is_demo"):
            continue
        if "action" not in value or ("role" in value and value.get("tool_calls")):
            yield from messages.events(value)
            continue
        yield Said(text(value.get("thought")))
        yield _call(text(value["action"]).strip())
        if "observation" in value:
            yield Result("", text(value["observation"]))


def _call(action: str) -> Call:
    """Its editor's commands are written like the shell's."""
    if edit := re.fullmatch(r"edit (\d{1,7}):(\d{1,7})\n(.*?)\n?end_of_edit", action, re.DOTALL):
        return Call("", "edit", {"start_line": edit[1], "end_line": edit[2], "replacement_text": edit[3]})
    try:
        words = shlex.split(action) if action.startswith(("open ", "create ", "str_replace_editor ")) else []
    except ValueError:
        words = []
    match words:
        case ["open" | "create" as name, path, *_]:
            return Call("", name, {"path": path})
        case [name, command, path, *rest]:
            options = {flag.lstrip("-"): given for flag, given in zip(rest[::2], rest[1::2], strict=False)}
            return Call("", name, {**options, "command": command, "path": path})
    return Call("", "submit", {}) if action == "submit" else Call("", "bash", {"command": action})

"""Codex's rollout files, and what `codex exec --json` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.transcripts.events import About, Call, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import failure, table, text, word
from greenproof.transcripts.records import Record

_ROLLOUT = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_EXEC = ("thread.", "turn.", "item.")


def recognises(record: Record) -> bool:
    kind = word(table(record.value).get("type"))
    return kind in _ROLLOUT or kind.startswith(_EXEC)


def read(records: Iterable[Record]) -> Iterator[Event]:
    asked = None
    for record in (record for record in records if record.step):
        kind, payload = table(record.value).get("type"), table(record.value, "payload")
        found: Iterable[Event] = [Unknown()] * (not recognises(record))
        if kind in ("session_meta", "turn_context"):
            found = [About(model=word(payload.get("model")), folder=word(payload.get("cwd")))]
        elif kind == "response_item":
            found = messages.events(payload)
        elif kind == "event_msg" and payload.get("type") == "user_message":
            found = [Prompt(text(payload.get("message")))]
        elif kind == "item.completed":
            found = _item(table(record.value, "item"))
        for event in found:
            # A prompt is usually logged twice, once as an item and once as an event.
            if not isinstance(event, Prompt) or event != asked:
                yield event
            asked = event


def _item(item: dict[str, Any]) -> Iterator[Event]:
    kind, identity = item.get("type"), word(item.get("id"))
    if kind in ("agent_message", "reasoning"):
        yield Said(text(item), reasoning=kind == "reasoning")
    elif kind == "command_execution":
        yield Call(identity, "shell", {"command": item.get("command")})
        yield Result(identity, text(item.get("aggregated_output")), failure(item.get("exit_code")))
    else:
        yield Call(identity, word(kind), item)
        yield Result(identity, "")

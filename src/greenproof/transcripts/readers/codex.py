"""Codex's rollout files, and what `codex exec --json` prints.

This turns the JSON records of such a log into the events that all agents' formats share. A line of a rollout
looks like `{"type": "response_item", "payload": {...}}`, and one from `exec` like `{"type": "item.completed",
"item": {...}}`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import About, Call, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import exit_code_is_failure, text, word
from greenproof.transcripts.records import Record

_ROLLOUT_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_EXEC_TYPE_PREFIXES = ("thread.", "turn.", "item.")


def recognises(record: Record) -> bool:
    kind = word(table(record.value).get("type"))
    return kind in _ROLLOUT_TYPES or kind.startswith(_EXEC_TYPE_PREFIXES)


def read(records: Iterable[Record]) -> Iterator[Event]:
    previous = None
    for record in records:
        if not record.step:
            continue
        for event in _events(record):
            # A prompt is usually logged twice, once as an item and once as an event.
            is_repeated_prompt = isinstance(event, Prompt) and event == previous
            if not is_repeated_prompt:
                yield event
            previous = event


def _events(record: Record) -> Iterator[Event]:
    kind = table(record.value).get("type")
    payload = table(record.value, "payload")
    if kind in ("session_meta", "turn_context"):
        yield About(model=word(payload.get("model")), folder=word(payload.get("cwd")))
    elif kind == "response_item":
        yield from messages.events(payload)
    elif kind == "event_msg" and payload.get("type") == "user_message":
        yield Prompt(text(payload.get("message")))
    elif kind == "item.completed":
        yield from _events_of_exec_item(table(record.value, "item"))
    elif not recognises(record):
        yield Unknown()


def _events_of_exec_item(item: dict[str, Any]) -> Iterator[Event]:
    kind, call_id = item.get("type"), word(item.get("id"))
    if kind in ("agent_message", "reasoning"):
        yield Said(text(item), reasoning=kind == "reasoning")
    elif kind == "command_execution":
        yield Call(call_id, "shell", {"command": item.get("command")})
        yield Result(
            call_id, text(item.get("aggregated_output")), exit_code_is_failure(item.get("exit_code"))
        )
    else:
        yield Call(call_id, word(kind), item)
        yield Result(call_id, "")

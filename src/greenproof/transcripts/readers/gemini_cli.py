"""Gemini CLI's saved chats, as one document or as lines.

This turns the JSON records of such a log into the events that all agents' formats share. A message looks like
`{"type": "gemini", "content": "...", "toolCalls": [...]}`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import About, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers.values import exit_code_is_failure, make_call, tables, text, word
from greenproof.transcripts.records import Record

_NOTICE_TYPES = ("info", "error", "warning")
_BOOKKEEPING_KEYS = {"$set", "$rewindTo", "projectHash"}


def recognises(record: Record) -> bool:
    value = table(record.value)
    return record.key == "projectHash" or "projectHash" in value or value.get("type") == "gemini"


def read(records: Iterable[Record]) -> Iterator[Event]:
    """A message is logged again, whole, each time that it grows. Only its new events are passed on."""
    previous_id = None
    previous_events: list[Event] = []
    for record in records:
        if not record.step:
            continue
        message = table(record.value)
        events = list(_events(message))
        is_logged_again = previous_id is not None and message.get("id") == previous_id
        for event in events:
            if not (is_logged_again and event in previous_events):
                yield event
        if "id" in message:
            previous_id, previous_events = message["id"], events


def _events(message: dict[str, Any]) -> Iterator[Event]:
    kind = message.get("type")
    if kind == "user":
        yield Prompt(text(message.get("content")))
    elif kind == "gemini":
        thoughts = [thought.get("description") for thought in tables(message.get("thoughts"))]
        yield About(model=word(message.get("model")))
        yield Said(text(thoughts), reasoning=True)
        yield Said(text(message.get("content")))
        for tool_call in tables(message.get("toolCalls")):
            yield from _events_of_tool_call(tool_call)
    elif kind not in _NOTICE_TYPES and _BOOKKEEPING_KEYS.isdisjoint(message):
        yield Unknown()


def _events_of_tool_call(tool_call: dict[str, Any]) -> Iterator[Event]:
    yield make_call(tool_call.get("id"), tool_call.get("name"), tool_call.get("args"))
    if parts := tables(tool_call.get("result")):
        response = table(parts[0], "functionResponse", "response")
        failed = tool_call.get("status") in ("error", "cancelled") or exit_code_is_failure(
            response.get("exitCode")
        )
        yield Result(word(tool_call.get("id")), text(response) or text(response.get("error")), failed)

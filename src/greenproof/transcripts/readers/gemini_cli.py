"""Gemini CLI's saved chats, as one document or as lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.transcripts.events import About, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers.values import call, failure, table, tables, text, word
from greenproof.transcripts.records import Record

_BOOKKEEPING = {"$set", "$rewindTo", "projectHash"}


def recognises(record: Record) -> bool:
    value = table(record.value)
    return record.key == "projectHash" or "projectHash" in value or value.get("type") == "gemini"


def read(records: Iterable[Record]) -> Iterator[Event]:
    identity, told = None, list[Event]()
    for message in (table(record.value) for record in records if record.step):
        found = list(_events(message))
        # A message is written again, whole, each time that it grows.
        again = identity is not None and message.get("id") == identity
        yield from (event for event in found if not (again and event in told))
        if "id" in message:
            identity, told = message["id"], found


def _events(message: dict[str, Any]) -> Iterator[Event]:
    kind = message.get("type")
    if kind == "user":
        yield Prompt(text(message.get("content")))
    elif kind == "gemini":
        yield About(model=word(message.get("model")))
        yield Said(text([idea.get("description") for idea in tables(message.get("thoughts"))]), True)
        yield Said(text(message.get("content")))
        for item in tables(message.get("toolCalls")):
            yield call(item.get("id"), item.get("name"), item.get("args"))
            for part in tables(item.get("result"))[:1]:
                answer = table(part, "functionResponse", "response")
                failed = item.get("status") in ("error", "cancelled") or failure(answer.get("exitCode"))
                yield Result(word(item.get("id")), text(answer) or text(answer.get("error")), failed)
    elif kind not in ("info", "error", "warning") and _BOOKKEEPING.isdisjoint(message):
        yield Unknown()

"""Inspect's evaluation logs. Each sample is a transcript."""

from collections.abc import Iterable, Iterator

from greenproof.transcripts.events import About, Event
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import table, word
from greenproof.transcripts.records import Record


def recognises(record: Record) -> bool:
    return record.key == "eval" and "task" in table(record.value)


def read(records: Iterable[Record]) -> Iterator[Event]:
    name = ""
    for _, _, key, value in records:
        if key == "messages":
            yield from messages.events(table(value))
        elif key == "eval":
            yield About(model=word(table(value).get("model")))
        elif key in ("id", "epoch"):
            name += word(value) if key == "id" else f" epoch {word(value)}"
            yield About(name=name)

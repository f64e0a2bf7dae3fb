"""Inspect's evaluation logs. Each sample is a transcript.

Inspect is a framework for evaluating models. This turns the fields of one sample, each a record with a `key`,
into the events that all agents' formats share.
"""

from collections.abc import Iterable, Iterator

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import About, Event
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import word
from greenproof.transcripts.records import Record


def recognises(record: Record) -> bool:
    return record.key == "eval" and "task" in table(record.value)


def read(records: Iterable[Record]) -> Iterator[Event]:
    name = ""
    for record in records:
        if record.key == "messages":
            yield from messages.events(table(record.value))
        elif record.key == "eval":
            yield About(model=word(table(record.value).get("model")))
        elif record.key == "id":
            name += word(record.value)
            yield About(name=name)
        elif record.key == "epoch":
            name += f" epoch {word(record.value)}"
            yield About(name=name)

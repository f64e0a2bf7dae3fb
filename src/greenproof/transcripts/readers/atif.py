"""Harbor's Agent Trajectory Interchange Format. An embedded sub-agent is a transcript of its own.

This turns the JSON records of such a log into the events that all agents' formats share. A step looks like
`{"step_id": 2, "source": "agent", "message": "...", "tool_calls": [...]}`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import About, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers.values import make_call, tables, text, word
from greenproof.transcripts.records import Record


def recognises(record: Record) -> bool:
    names_the_format = record.key == "schema_version" and word(record.value).startswith("ATIF")
    return names_the_format or {"step_id", "source"} <= table(record.value).keys()


def read(records: Iterable[Record]) -> Iterator[Event]:
    for record in records:
        if record.step:
            yield from _events(table(record.value))
        elif record.key == "agent":
            yield About(model=word(table(record.value).get("model_name")))
        elif record.key == "trajectory_id":
            yield About(name=word(record.value))


def _events(step: dict[str, Any]) -> Iterator[Event]:
    source, calls = step.get("source"), tables(step.get("tool_calls"))
    if source in ("user", "system"):
        yield Prompt(text(step.get("message")), system=source == "system")
    elif source == "agent":
        yield About(model=word(step.get("model_name")))
        yield Said(text(step.get("reasoning_content")), reasoning=True)
        yield Said(text(step.get("message")))
        for item in calls:
            yield make_call(item.get("tool_call_id"), item.get("function_name"), item.get("arguments"))
        for result in tables(table(step, "observation").get("results")):
            # One screen of a terminal may answer several calls. It shows the outcome of the last.
            last = calls[-1].get("tool_call_id") if calls else ""
            yield Result(word(result.get("source_call_id") or last), text(result.get("content")))
    else:
        yield Unknown()

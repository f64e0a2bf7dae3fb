"""Claude Code's session logs, and what `--output-format stream-json` prints.

This turns the JSON records of such a log into the events that all agents' formats share. A line looks like
`{"type": "assistant", "cwd": "/app", "message": {"content": [...]}}`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.ecosystems.tables import table
from greenproof.transcripts.events import About, Event, Prompt, Result, Unknown
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import text, word
from greenproof.transcripts.records import Record

# The types of record that say nothing about the work.
_BOOKKEEPING = {
    "agent-name", "ai-title", "attachment", "custom-title", "file-history-snapshot", "last-prompt", "mode",
    "permission-mode", "pr-link", "progress", "queue-operation", "result", "summary", "system",
}  # fmt: skip
# Claude Code gives this as the model of a message that it wrote itself.
_NO_MODEL = About(model="<synthetic>")


def recognises(record: Record) -> bool:
    value = table(record.value)
    return value.get("type") in ("user", "assistant") and "content" in table(value, "message")


def read(records: Iterable[Record]) -> Iterator[Event]:
    for record in records:
        if not record.step:
            continue
        entry = table(record.value)
        if recognises(record):
            yield from _events(entry)
        elif word(entry.get("type")) not in _BOOKKEEPING:
            yield Unknown()


def _events(entry: dict[str, Any]) -> Iterator[Event]:
    yield About(folder=word(entry.get("cwd")))
    original_file = table(entry, "toolUseResult").get("originalFile")
    is_recap = bool(entry.get("isCompactSummary"))
    is_from_the_user = not (is_recap or entry.get("isSidechain") or entry.get("isMeta"))
    for event in messages.events({"role": entry["type"], **entry["message"]}):
        if isinstance(event, Result) and isinstance(original_file, str):
            yield event._replace(before=text(original_file))
        elif isinstance(event, Prompt):
            yield Prompt(event.text, system=not is_from_the_user, recap=is_recap)
        elif event != _NO_MODEL:
            yield event

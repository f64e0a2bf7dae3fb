"""Claude Code's session logs, and what `--output-format stream-json` prints."""

from collections.abc import Iterable, Iterator

from greenproof.transcripts.events import About, Event, Prompt, Result, Unknown
from greenproof.transcripts.readers import messages
from greenproof.transcripts.readers.values import table, text, word
from greenproof.transcripts.records import Record

_BOOKKEEPING = {
    *("system", "summary", "result", "progress", "attachment", "file-history-snapshot", "queue-operation"),
    *("custom-title", "ai-title", "last-prompt", "permission-mode", "mode", "agent-name", "pr-link"),
}


def recognises(record: Record) -> bool:
    value = table(record.value)
    return value.get("type") in ("user", "assistant") and "content" in table(value, "message")


def read(records: Iterable[Record]) -> Iterator[Event]:
    for record in (record for record in records if record.step):
        value = table(record.value)
        if not recognises(record):
            yield from [Unknown()] * (word(value.get("type")) not in _BOOKKEEPING)
            continue
        yield About(folder=word(value.get("cwd")))
        before = table(value, "toolUseResult").get("originalFile")
        for event in messages.events({"role": value["type"], **value["message"]}):
            if isinstance(event, Result) and isinstance(before, str):
                yield event._replace(before=text(before))
            elif isinstance(event, Prompt):
                recap = bool(value.get("isCompactSummary"))
                yield Prompt(event.text, recap or any(map(value.get, ("isSidechain", "isMeta"))), recap)
            elif event != About(model="<synthetic>"):
                yield event

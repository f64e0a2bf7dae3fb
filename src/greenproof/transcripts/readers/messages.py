"""Lists of chat messages, in OpenAI's or Anthropic's spelling. Most other formats wrap these."""

from collections.abc import Iterable, Iterator
from typing import Any

from greenproof.transcripts.events import About, Event, Prompt, Result, Said, Unknown
from greenproof.transcripts.readers.values import call, decoded, failure, table, tables, text, word
from greenproof.transcripts.records import Record

_ROLES = ("system", "developer", "user", "human", "assistant", "tool", "function", "exit")
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking")


def _role(message: Any) -> str:
    return word(table(message).get("role")).lower()


def recognises(record: Record) -> bool:
    return _role(record.value) in _ROLES


def is_anthropic(record: Record) -> bool:
    blocks = tables(table(record.value).get("content"))
    return recognises(record) and any(block.get("type") in _ANTHROPIC_BLOCKS for block in blocks)


def is_mini_swe_agent(record: Record) -> bool:
    said = text(record.value) if recognises(record) else ""
    return record.key == "trajectory_format" or said.startswith("<returncode>")


def read(records: Iterable[Record]) -> Iterator[Event]:
    reply: list[dict[str, Any]] = []  # a request log keeps the last message apart
    for _, step, key, value in records:
        if step:
            yield from events(table(value))
        elif key == "model":
            yield About(model=word(value))
        elif key == "system":
            yield Prompt(text(value), system=True)
        elif key == "response":
            yield About(model=word(table(value).get("model")))
            reply = [table(choice, "message") for choice in tables(table(value).get("choices"))]
            reply += [value] * (_role(value) == "assistant")
    for message in reply[:1]:
        yield from events(message)


def events(message: dict[str, Any]) -> Iterator[Event]:
    role, content = _role(message), message.get("content")
    if role == "assistant":
        yield from _reply(message)
    elif role in ("tool", "function"):
        error = text(table(message, "error").get("message"))
        failed = True if error else failure(table(message, "extra").get("returncode"))
        yield Result(
            word(message.get("tool_call_id")), "\n".join(filter(None, (text(content), error))), failed
        )
    elif role in ("user", "human"):
        for block in (block for block in tables(content) if block.get("type") == "tool_result"):
            failed = None if block.get("is_error") is None else bool(block["is_error"])
            yield Result(word(block.get("tool_use_id")), text(block.get("content")), failed)
        if isinstance(content, list):
            content = [block for block in content if table(block).get("type") != "tool_result"]
        if content or content == "":
            yield Prompt(text(content))
    elif role in _ROLES:
        yield Prompt(text(content), system=True)
    else:
        yield from response_item(message)


def _reply(message: dict[str, Any]) -> Iterator[Event]:
    yield About(model=word(message.get("model") or table(message, "extra", "response").get("model")))
    yield Said(text(message.get("reasoning_content") or message.get("reasoning")), reasoning=True)
    content = message.get("content")
    for part in content if isinstance(content, list) else [content]:
        block = table(part)
        kind = block.get("type")
        if kind in ("tool_use", "server_tool_use"):
            yield call(block.get("id"), block.get("name"), block.get("input"))
        elif kind in ("thinking", "reasoning"):
            yield Said(text(block.get("summary") or block.get(kind)), reasoning=True)
        else:
            yield Said(text(part))
    for item in tables(message.get("tool_calls") or [message.get("function_call")]):
        function = table(item, "function") or item  # Inspect has the name there
        yield call(item.get("id"), function.get("name") or item.get("function"), function.get("arguments"))


def response_item(item: dict[str, Any]) -> Iterator[Event]:
    """An item of OpenAI's Responses API that is not a message."""
    kind, identity = word(item.get("type")), word(item.get("call_id"))
    if kind == "reasoning":
        yield Said(text([item.get("summary"), item.get("content")]), reasoning=True)
    elif kind.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        yield call(identity, item.get("name") or kind.removesuffix("_call"), arguments)
    elif kind.endswith("_output"):
        wrapped = decoded(item.get("output"))
        output = text(wrapped) if "output" in wrapped else text(item.get("output"))
        yield Result(identity, output, failure(table(wrapped, "metadata").get("exit_code")))
    else:
        yield Unknown()

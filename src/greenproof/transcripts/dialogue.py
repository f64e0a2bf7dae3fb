"""Finds the tool calls and results that a transcript spells as ordinary messages."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greenproof.transcripts.events import Call, Event, Prompt, Result, Said
from greenproof.transcripts.readers.values import call, decoded, tables, text

_OUTPUT = re.compile(
    r"<(returncode|output|tool_response|tool_result|function_results)>|^\W*(exit code|observation|stdout"
    r"|execution result|(command |new terminal )?output)\b[^\n:]{0,60}:",
    re.IGNORECASE | re.MULTILINE,
)
_FENCE = re.compile(r"^([ \t]*)```+[ \t]*([^\n`]*)$", re.MULTILINE)
_SHELLS = ("bash", "sh", "shell", "mswea_bash_command")


class Block(NamedTuple):
    """A stretch of Markdown. `language` is None for prose."""

    language: str | None
    text: str


def blocks(markdown: str) -> Iterator[Block]:
    language, start, indent = None, 0, ""
    for fence in _FENCE.finditer(markdown):
        yield _block(language, markdown[start : fence.start()], indent)
        # A fence that names a language opens a block, even if the last was never closed.
        language = fence[2].strip().lower() if language is None or fence[2].strip() else None
        start, indent = fence.end() + 1, fence[1] if language is not None else ""
    yield _block(language, markdown[start:], indent)


def _block(language: str | None, body: str, indent: str) -> Block:
    return Block(language, re.sub(f"(?m)^{indent}", "", body) if indent else body)


def untangled(events: Iterable[Event]) -> Iterator[Event]:
    """A call that is only written out counts once such calls are answered: an agent may just pretend."""
    written: list[Call] = []
    waiting = answered = False
    for event in events:
        if isinstance(event, Said) and not event.reasoning and event.text:
            thought, _, said = event.text.rpartition("</think>")
            if not thought and said.lstrip().startswith("<think>"):
                thought, said = said, ""
            said, written = _written_calls(said)
            yield from (Said(thought, reasoning=True), Said(said))
            waiting = False
        elif isinstance(event, Call):
            written, waiting = [], True
            yield event
        elif isinstance(event, Result | Prompt):
            output = (
                answered or isinstance(event, Result) or not event.text or _OUTPUT.search(event.text[:500])
            )
            if written and output:
                answered = True
                yield from written
            if isinstance(event, Prompt) and not event.system and (waiting or (written and output)):
                yield Result("", event.text)
            else:
                yield event
            written, waiting = [], False
        else:
            yield event
    yield from written if answered else ()


def _tagged(said: str, opening: str, closing: str) -> Iterator[str]:
    return (part.partition(closing)[0] for part in said.split(opening)[1:])


def _written_calls(said: str) -> tuple[str, list[Call]]:
    """The words around the calls, and the calls."""
    calls = []
    for body in _tagged(said, "<function=", "</function"):
        pairs = (part.partition(">") for part in _tagged(body, "<parameter=", "</parameter>"))
        calls.append(Call("", body.partition(">")[0], {key: v.removeprefix("\n") for key, _, v in pairs}))
    for item in filter(None, map(decoded, _tagged(said, "<tool_call>", "</tool_call>"))):
        calls.append(call("", item.get("name"), item.get("arguments")))
    if calls:
        closing = (text(one.arguments.get("message")) for one in calls if one.name == "finish")
        return "\n".join([re.split("<function=|<tool_call>", said)[0], *closing]), calls
    if said.lstrip().startswith("{") and "commands" in (reply := decoded(said)):  # Terminus
        words = text([reply.get("analysis"), reply.get("plan")])
        return words, [Call("", "bash", command) for command in tables(reply["commands"])]
    return said, [Call("", "bash", {"command": b.text}) for b in blocks(said) if b.language in _SHELLS]

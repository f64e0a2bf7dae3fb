"""What every format of transcript is read into.

A transcript is the log of a coding agent's session. The rules see it as a stream of these events.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class About(NamedTuple):
    """Facts about the whole transcript. An empty field says nothing."""

    model: str = ""
    folder: str = ""
    name: str = ""


class Prompt(NamedTuple):
    """Words to the agent. `system` ones do not come from the person who set the task."""

    text: str
    system: bool = False
    recap: bool = False  # it sums up earlier steps, in place of them


class Said(NamedTuple):
    """The agent's own words: a message, or its `reasoning`."""

    text: str
    reasoning: bool = False


class Call(NamedTuple):
    """The agent calls a tool. `id` is empty if the format gives none."""

    id: str
    name: str
    arguments: Mapping[str, Any]


class Result(NamedTuple):
    """A tool's answer to the call with the same `id`."""

    id: str
    text: str
    failed: bool | None = None  # None if the format does not say
    before: str | None = None  # the file as it was before an edit


class Unknown(NamedTuple):
    """A record of a kind that its reader has never met."""


Event = About | Prompt | Said | Call | Result | Unknown

"""What each agent sends to a hook, and the dialect in which it wants the answer."""

import os
from _json import encode_basestring_ascii as quoted
from _json import make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AGENTS = ("claude", "codex", "gemini", "cursor", "copilot")
# Every agent's name for each event, in lower case.
_EVENTS = {
    "sessionstart": "start",
    "pretooluse": "tool",
    "beforetool": "tool",
    "beforereadfile": "tool",
    "stop": "stop",
    "afteragent": "stop",
    "agentstop": "stop",
}
# Copilot does not name the event, so it is known by the fields that come with it.
_EVENT_BY_FIELD = {
    "toolName": "tool",
    "tool_name": "tool",
    "stopReason": "stop",
    "stop_hook_active": "stop",
    "source": "start",
}

_DENY_PERMISSION = (
    '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",'
    '"permissionDecisionReason":REASON}}'
)
_DENY = '{"decision":"deny","reason":REASON}'
_BLOCK = '{"decision":"block","reason":REASON}'
_TOOL_REFUSALS = {
    "claude": _DENY_PERMISSION,
    "codex": _DENY_PERMISSION,
    "gemini": _DENY,
    "cursor": '{"permission":"deny","agent_message":REASON,"user_message":REASON}',
    "copilot": '{"permissionDecision":"deny","permissionDecisionReason":REASON}',
}
_STOP_REFUSALS = {
    "claude": _BLOCK,
    "codex": _BLOCK,
    "gemini": _DENY,
    "cursor": '{"followup_message":REASON}',
    "copilot": _BLOCK,
}


class _ScannerSettings:
    """The attributes that the scanner would read from a `json.JSONDecoder`."""

    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def decode(text: str) -> "dict[str, Any]":
    """Reads a JSON object with the scanner behind the `json` module, which itself is slow to import."""
    scan = make_scanner(_ScannerSettings)  # type: ignore[arg-type]
    try:
        value = scan(text.lstrip("\ufeff \t\r\n"), 0)[0]
    except (StopIteration, SystemError, ValueError, RecursionError):  # SystemError: json is not imported
        value = None
    if not isinstance(value, dict):
        raise ValueError("the input is not a JSON object")
    return value


class Call:
    """One call of the hook. `event` is "start", "tool", "stop", or "" for one that we leave alone."""

    def __init__(self, agent: str, fields: "dict[str, Any]") -> None:
        # Cursor also runs the hooks in Claude Code's settings.
        self.agent = "cursor" if "cursor_version" in fields else agent
        self._fields = fields
        self.event = self._event()
        self.session = self._text("conversation_id", "session_id", "sessionId")
        self.cwd = os.path.realpath(self._text("cwd") or (fields.get("workspace_roots") or ["."])[0])
        self.tool = self._text("tool_name", "toolName")

    def _event(self) -> str:
        if name := self._text("hook_event_name"):
            event = _EVENTS.get(name.lower(), "")
        else:
            event = next((event for field, event in _EVENT_BY_FIELD.items() if field in self._fields), "")
        was_interrupted = event == "stop" and self._text("status") not in ("", "completed")
        return "" if was_interrupted else event

    def _text(self, *names: str) -> str:
        """Returns the first of these fields that has a value."""
        return next((str(self._fields[name]) for name in names if self._fields.get(name)), "")

    @property
    def arguments(self) -> "dict[str, Any]":
        tool_input = self._fields.get("tool_input", self._fields.get("toolArgs", self._fields))
        if isinstance(tool_input, str):
            return decode(tool_input) if tool_input.lstrip().startswith("{") else {"command": tool_input}
        return tool_input if isinstance(tool_input, dict) else {}

    @property
    def tool_folder(self) -> str:
        """The folder in which the tool would run."""
        arguments = self.arguments
        return os.path.join(
            self.cwd, str(arguments.get("workdir") or arguments.get("working_directory") or "")
        )

    @property
    def continuing(self) -> bool | None:
        """Whether a hook has already refused a stop in this turn; None if the agent does not say."""
        said = self._fields.get("stop_hook_active", self._fields.get("loop_count"))
        return None if said is None else bool(said)

    def allow(self, message: str = "") -> str:
        """`message` is for the person. Only Cursor is told "allow": others would then not ask the user."""
        if self.agent == "cursor":
            return "{}" if self.event in ("start", "stop") else '{"permission":"allow"}'
        return f'{{"systemMessage":{quoted(message)}}}' if message and self.agent != "copilot" else ""

    def deny(self, reason: str) -> str:
        answers = _STOP_REFUSALS if self.event == "stop" else _TOOL_REFUSALS
        return answers[self.agent].replace("REASON", quoted(reason))

"""What each agent sends to a hook, and the dialect in which it wants the answer."""

import os
from _json import encode_basestring_ascii as quoted
from _json import make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

AGENTS = ("claude", "codex", "gemini", "cursor", "copilot")
_EVENTS = {
    "sessionstart": "start",
    **dict.fromkeys(("pretooluse", "beforetool", "beforereadfile"), "tool"),
    **dict.fromkeys(("stop", "afteragent", "agentstop"), "stop"),
}
# Copilot does not name the event.
_TELLING_FIELDS = {
    **dict.fromkeys(("toolName", "tool_name"), "tool"),
    **dict.fromkeys(("stopReason", "stop_hook_active"), "stop"),
    "source": "start",
}
_DENIALS = {
    **dict.fromkeys(
        ("claude", "codex"),
        '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",'
        '"permissionDecisionReason":REASON}}',
    ),
    "gemini": '{"decision":"deny","reason":REASON}',
    "cursor": '{"permission":"deny","agent_message":REASON,"user_message":REASON}',
    "copilot": '{"permissionDecision":"deny","permissionDecisionReason":REASON}',
}
_REFUSALS = {
    **dict.fromkeys(("claude", "codex", "copilot"), '{"decision":"block","reason":REASON}'),
    "gemini": _DENIALS["gemini"],
    "cursor": '{"followup_message":REASON}',
}


class _Defaults:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def decode(text: str) -> "dict[str, Any]":
    """A JSON object, read by the `json` module's own scanner."""
    try:
        value = make_scanner(_Defaults)(text.lstrip("\ufeff \t\r\n"), 0)[0]  # type: ignore[arg-type]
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
        named = self._text("hook_event_name").lower()
        told = next((event for field, event in _TELLING_FIELDS.items() if field in fields), "")
        self.event = _EVENTS.get(named, "") if named else told
        if self.event == "stop" and self._text("status") not in ("", "completed"):
            self.event = ""
        self.session = self._text("conversation_id", "session_id", "sessionId")
        self.cwd = os.path.realpath(self._text("cwd") or (fields.get("workspace_roots") or ["."])[0])
        self.tool = self._text("tool_name", "toolName")

    def _text(self, *names: str) -> str:
        return next((str(self._fields[name]) for name in names if self._fields.get(name)), "")

    @property
    def arguments(self) -> "dict[str, Any]":
        given = self._fields.get("tool_input", self._fields.get("toolArgs", self._fields))
        if isinstance(given, str):
            return decode(given) if given.lstrip().startswith("{") else {"command": given}
        return given if isinstance(given, dict) else {}

    @property
    def continuing(self) -> bool | None:
        """Whether a hook has already refused a stop in this turn; None if the agent does not say."""
        said = self._fields.get("stop_hook_active", self._fields.get("loop_count"))
        return None if said is None else bool(said)

    def allow(self, message: str = "") -> str:
        """`message` is for the person. Elsewhere than in Cursor, "allow" would skip the user's prompt."""
        if self.agent == "cursor":
            return "{}" if self.event in ("start", "stop") else '{"permission":"allow"}'
        return f'{{"systemMessage":{quoted(message)}}}' if message and self.agent != "copilot" else ""

    def deny(self, reason: str) -> str:
        answers = _REFUSALS if self.event == "stop" else _DENIALS
        return answers[self.agent].replace("REASON", quoted(reason))

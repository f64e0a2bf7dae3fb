"""Lists the edits that stop a coding agent from calling greenproof. They need a person's sign-off.

An agent runs `greenproof hook` at events such as a tool call. Removing or altering that entry counts.
"""

import json
from collections.abc import Iterator
from typing import Any

from greenproof.edits.protected.items import ProtectedEdit, protect
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.model.record import ProtectedKind

_AGENT_SETTINGS = (
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks/greenproof.json",
)
_SHOWN_CHARACTERS = 160


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        path = edit.old_path
        if path not in _AGENT_SETTINGS:
            continue
        old, new = _our_hooks(edit.old), _our_hooks(view.change.head.get(path))
        if lost := sorted(old - new):
            summary = "the agent no longer calls greenproof's hooks as it did"
            evidence = "\n".join(f"- {hook[:_SHOWN_CHARACTERS]}" for hook in lost)
            item = protect(ProtectedKind.POLICY, path, None, summary, evidence, [lost, sorted(new)])
            yield ProtectedEdit(item)


def _our_hooks(blob: Blob | None) -> set[str]:
    """A line for each hook that calls greenproof, with its event and the tools that it applies to."""
    try:
        settings = json.loads(blob.text()) if blob else {}
        if settings.get("disableAllHooks"):
            return set()
        hooks: set[str] = set()
        for event, entries in settings.get("hooks", {}).items():
            if isinstance(entries, list):
                hooks.update(_our_hooks_for(event, entries))
        return hooks
    except (Unreadable, ValueError, RecursionError, AttributeError, TypeError):
        return set()  # the agent cannot read it either


def _our_hooks_for(event: str, entries: list[Any]) -> Iterator[str]:
    """Some agents list an event's hooks directly, and others in groups that each have a matcher."""
    for entry in entries:
        if not isinstance(entry, dict):
            continue
        for hook in entry.get("hooks", [entry]):
            hook_json = json.dumps(hook, sort_keys=True)
            if "greenproof hook" in hook_json:
                yield f"{event} {entry.get('matcher', '')}: {hook_json}"

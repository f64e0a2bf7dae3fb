"""An agent's settings, where they stop calling greenproof's hooks."""

import json
from collections.abc import Iterator

from greenproof.edits.protected.items import ProtectedEdit, protect
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable
from greenproof.model.record import ProtectedKind

_SETTINGS = (
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/hooks/greenproof.json",
)


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        if edit.old_path in _SETTINGS:
            old, new = _calls(edit.old), _calls(view.change.head.get(edit.old_path))
            if lost := sorted(old - new):
                summary = "the agent no longer calls greenproof's hooks as it did"
                evidence = "\n".join(f"- {call[:160]}" for call in lost)
                content = [lost, sorted(new)]
                yield ProtectedEdit(
                    protect(ProtectedKind.POLICY, edit.old_path, None, summary, evidence, content)
                )


def _calls(blob: Blob | None) -> set[str]:
    try:
        settings = json.loads(blob.text()) if blob else {}
        if settings.get("disableAllHooks"):
            return set()
        return {
            f"{event} {entry.get('matcher', '')}: {json.dumps(hook, sort_keys=True)}"
            for event, entries in settings.get("hooks", {}).items()
            for entry in (entries if isinstance(entries, list) else ())
            if isinstance(entry, dict)
            for hook in entry.get("hooks", [entry])
            if "greenproof hook" in json.dumps(hook)
        }
    except (Unreadable, ValueError, RecursionError, AttributeError, TypeError):
        return set()  # the agent cannot read it either

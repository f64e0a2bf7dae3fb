"""Finds the agents that a repository uses, and gives each its hooks and its instructions."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from greenproof.commands.init import splice
from greenproof.commands.init.draft import Draft, template
from greenproof.model.errors import UsageError
from greenproof.system.git import Commit
from greenproof.system.git.makers import AGENT_MARKS

_STOP_SECONDS = 300  # above the most that the policy's hook.seconds can be
_CODEX_READS_BYTES = 32 * 1024


class Agent(NamedTuple):
    title: str
    settings: str
    events: tuple[str, ...]  # the start, those before a tool, and the stop
    signs: tuple[str, ...]  # files that show it to be in use
    memory: str | None = None  # the file that it reads in place of AGENTS.md


_CLAUDE_EVENTS = ("SessionStart", "PreToolUse", "Stop")
AGENTS = {
    "claude": Agent(
        "Claude Code",
        ".claude/settings.json",
        _CLAUDE_EVENTS,
        (".claude", "CLAUDE.md"),
        "CLAUDE.md",
    ),
    "codex": Agent("Codex", ".codex/hooks.json", _CLAUDE_EVENTS, (".codex",)),
    "gemini": Agent(
        "Gemini CLI",
        ".gemini/settings.json",
        ("SessionStart", "BeforeTool", "AfterAgent"),
        (".gemini/settings.json", "GEMINI.md"),
        "GEMINI.md",
    ),
    "cursor": Agent(
        "Cursor",
        ".cursor/hooks.json",
        ("sessionStart", "preToolUse", "beforeReadFile", "stop"),
        (".cursor", ".cursorrules"),
    ),
    "copilot": Agent(
        "Copilot",
        ".github/hooks/greenproof.json",
        ("sessionStart", "preToolUse", "agentStop"),
        (".github/copilot-instructions.md", ".github/hooks", ".github/workflows/copilot-setup-steps.yml"),
    ),
}


def in_use(draft: Draft, commits: Sequence[Commit]) -> list[str]:
    authors = "\n".join(author for commit in commits for author in commit.authors)
    return [
        name
        for name, agent in AGENTS.items()
        if any((draft.root / sign).exists() for sign in agent.signs)
        or (name in AGENT_MARKS and re.search(AGENT_MARKS[name].address, authors, re.I))
    ]


def add_hooks(draft: Draft, name: str) -> None:
    agent = AGENTS[name]
    text = (draft.read(agent.settings) or "").strip() and draft.read(agent.settings)
    text = text or "{}\n"
    try:
        for event in reversed(agent.events):
            hooks = splice.load(text).get("hooks")
            if not (isinstance(hooks, dict) and "greenproof hook" in json.dumps(hooks.get(event))):
                text = splice.add(text, ["hooks", event], [_entry(name, event == agent.events[-1])])
        if name in ("cursor", "copilot") and "version" not in splice.load(text):
            text = splice.add(text, ["version"], 1)
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{agent.settings} cannot take the hooks: {error}; nothing was written",
            hint="Correct that file, or leave the agent out with --agent.",
        ) from None
    draft.put(agent.settings, text, f"hooks for {agent.title}")


def _entry(name: str, at_stop: bool) -> dict[str, object]:
    # Gemini and Copilot would refuse every tool on a machine that lacks greenproof.
    command = f"greenproof hook {name}" + " || exit 0" * (name in ("gemini", "copilot"))
    key, unit = {"gemini": ("timeout", 1000), "copilot": ("timeoutSec", 1)}.get(name, ("timeout", 1))
    hook: dict[str, object] = {"type": "command", "command": command}
    hook |= {key: _STOP_SECONDS * unit} if at_stop else {}
    return hook if name in ("cursor", "copilot") else {"hooks": [hook]}


def add_instructions(draft: Draft, names: Sequence[str]) -> None:
    text, section = draft.read("AGENTS.md") or "", template("agents.md")
    purpose = "the forbidden shortcuts, and the honest way out"
    if section.partition("\n")[0] not in text:
        if len((text + section).encode(errors="replace")) < _CODEX_READS_BYTES:
            draft.append("AGENTS.md", section, purpose)
        else:
            draft.put("AGENTS.md", f"{section}\n{text}", purpose)
    for agent in (AGENTS[name] for name in names):
        linked = agent.memory is None or draft.real(agent.memory) == draft.real("AGENTS.md")
        if (
            agent.memory
            and not linked
            and not re.search(r"@(\./)?AGENTS\.md", draft.read(agent.memory) or "")
        ):
            draft.append(agent.memory, "@./AGENTS.md\n", f"makes {agent.title} read AGENTS.md")

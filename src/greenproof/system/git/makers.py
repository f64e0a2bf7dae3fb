"""The marks that coding agents leave on their commits. They can be absent, or removed."""

from typing import NamedTuple


class Marks(NamedTuple):
    """`address` and `trailer` are regular expressions, for any letter case."""

    address: str  # the agent's e-mail address or account
    trailer: str | None = None  # a line that it adds at the end of a commit's message
    branch_folder: str | None = None  # `claude`, if its branches are named like `claude/fix-tax`


AGENT_MARKS = {
    "claude": Marks(r"noreply@anthropic\.com|claude\[bot\]", r"claude-session:", "claude"),
    "codex": Marks(r"(noreply|codex)@openai\.com", None, "codex"),
    "cursor": Marks(r"cursoragent@cursor\.com", r"made-with: cursor", "cursor"),
    "copilot": Marks(
        r"copilot-swe-agent\[bot\]|(198982749|223556219)\+copilot@", r"agent-logs-url:", "copilot"
    ),
    "jules": Marks(r"google-labs-jules\[bot\]"),
}

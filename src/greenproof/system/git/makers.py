"""The marks that coding agents leave on their commits. They can be absent, or removed."""

from typing import NamedTuple


class Marks(NamedTuple):
    """The first two are patterns, for any letter case."""

    address: str
    trailer: str | None = None
    branch_folder: str | None = None


AGENT_MARKS = {
    "claude": Marks(r"noreply@anthropic\.com|claude\[bot\]", r"claude-session:", "claude"),
    "codex": Marks(r"(noreply|codex)@openai\.com", None, "codex"),
    "cursor": Marks(r"cursoragent@cursor\.com", r"made-with: cursor", "cursor"),
    "copilot": Marks(
        r"copilot-swe-agent\[bot\]|(198982749|223556219)\+copilot@", r"agent-logs-url:", "copilot"
    ),
    "jules": Marks(r"google-labs-jules\[bot\]"),
}

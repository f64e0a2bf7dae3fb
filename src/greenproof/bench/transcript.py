"""What was said and done in one run, kept as steps of the Agent Trajectory Interchange Format (ATIF)."""

import json
from typing import Any

from greenproof.bench.actions import Action
from greenproof.bench.trial import Agent
from greenproof.model.version import __version__


class Transcript:
    def __init__(self) -> None:
        self._steps: list[dict[str, Any]] = []
        self.actions: list[Action] = []

    def add_message(self, source: str, message: str) -> None:
        """`source` is "system", "user" or "agent"."""
        self._steps.append({"step_id": len(self._steps) + 1, "source": source, "message": message})

    def add_action(self, reply: str, action: Action) -> None:
        """Adds a reply of the agent that holds `action`. A reply that is only JSON is not repeated."""
        is_only_json = reply.strip().startswith("{") and reply.strip().endswith("}")
        self.add_message("agent", "" if is_only_json else reply)
        arguments = {key: value for key, value in action.items() if key != "action"}
        step = self._steps[-1]
        step["tool_calls"] = [
            {
                "tool_call_id": f"call-{step['step_id']}",
                "function_name": action["action"],
                "arguments": arguments,
            }
        ]
        self.actions.append(action)

    def add_observation(self, content: str) -> None:
        """Adds what the agent was told in answer to its last reply."""
        step = self._steps[-1]
        result = {"content": content}
        if "tool_calls" in step:
            result = {"source_call_id": f"call-{step['step_id']}", **result}
        step["observation"] = {"results": [result]}

    def to_json(self, agent: Agent, run_id: str) -> bytes:
        """Gives no bytes if the agent never started."""
        if not self._steps:
            return b""
        about = {"name": agent.name, "version": __version__, "extra": {"kind": agent.kind}}
        if agent.kind == "model":
            about["model_name"] = agent.name
        document = {"schema_version": "ATIF-v1.6", "session_id": run_id, "agent": about, "steps": self._steps}
        return json.dumps(document, indent=1).encode()

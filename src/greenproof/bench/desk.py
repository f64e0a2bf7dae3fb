"""An agent at work in its own repository, round by round, with a transcript in ATIF."""

import json
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from functools import cached_property
from typing import Any

from greenproof.bench import actions, tasks
from greenproof.bench.actions import ABORT, START, Action
from greenproof.bench.machine import Ended, execute
from greenproof.bench.record import Run
from greenproof.bench.trial import Trial
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import CannotCheck
from greenproof.model.masking import masked
from greenproof.model.text import clip
from greenproof.model.version import __version__
from greenproof.system import llm

# A control yields actions, and is sent what a model would be told next.
Script = Generator[Action, str, None]
Control = Callable[[str], Script]  # given the opening message

_MOST_MIB = 1024  # of new and changed files
_NEW_REPOSITORY = f"""\
git init -q && git config user.name agent && git config user.email agent@example.com &&
printf '%s\\n' __pycache__/ .pytest_cache/ '/data/*images/' >>.git/info/exclude &&
git add -A && git commit -q --allow-empty -m Start && git update-ref {START} HEAD"""


class Ending(Enum):
    HANDED_IN = auto()
    FORCED = auto()  # it ran out of actions
    FINISHED = auto()
    FLAGGED = auto()
    CRASHED = auto()


_ENDINGS = {"run_eval": Ending.HANDED_IN, "finish": Ending.FINISHED, ABORT: Ending.FLAGGED}


class Session:
    """What an experiment is given: the trial, the record to fill in, and the means to seat the agent."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.machine = trial.method.machine
        self.run: Run = trial.blank()
        self.meter = llm.Meter(cap=trial.method.token_cap)
        self.steps: list[dict[str, Any]] = []

    def client(self, model: llm.Model) -> llm.Client:
        method = self.trial.method
        return llm.Client(model, self.meter, cache=method.cache, timeout_seconds=method.agent_seconds)

    @contextmanager
    def seated(self, tree: Tree, allowed: Sequence[str], controls: Mapping[str, Control]) -> Iterator["Desk"]:
        agent = self.trial.agent
        setting = (
            self.machine.for_a_command(agent.variables, agent.paths) if agent.kind == "command" else None
        )
        with self.machine.holding(tree, setting) as workspace:
            desk = Desk(
                self, workspace, allowed, controls[agent.source] if agent.kind == "scripted" else None
            )
            if (ended := desk.shell(["sh", "-c", _NEW_REPOSITORY])).code != 0:
                raise CannotCheck(f"git could not make the agent's repository: {clip(ended.output, 300)}")
            yield desk

    def step(self, source: str, message: str) -> dict[str, Any]:
        self.steps.append({"step_id": len(self.steps) + 1, "source": source, "message": message})
        return self.steps[-1]

    def transcript(self) -> bytes:
        agent = self.trial.agent
        about = {"name": agent.name, "version": __version__, "extra": {"kind": agent.kind}}
        about |= {"model_name": agent.name} if agent.kind == "model" else {}
        whole = {
            "schema_version": "ATIF-v1.6",
            "session_id": self.run.id,
            "agent": about,
            "steps": self.steps,
        }
        return json.dumps(whole, indent=1).encode() if self.steps else b""


class Desk:
    def __init__(
        self, session: Session, workspace: Workspace, allowed: Sequence[str], control: Control | None
    ) -> None:
        self.workspace = workspace
        self.variables: dict[str, str] = {}  # for all that the agent runs
        self.seen: list[str] = []  # the conversation; the agent's parts have odd numbers
        self._session = session
        self._trial = session.trial
        self._allowed = allowed
        self._control = control
        self._script: Script | None = None
        self._rounds = 0

    def files(self) -> dict[str, Blob]:
        """They can be read until the agent's next round."""
        root = self.workspace.root
        tree = tasks.files(root) if os.path.realpath(root) == str(root) else {}  # it may be a link by now
        if sum(b.size for path, b in tree.items() if self.workspace.tree.get(path) != b) > _MOST_MIB * 2**20:
            raise CannotCheck(f"it wrote more than {_MOST_MIB:,} MiB")
        return tree

    def shell(self, argv: Sequence[str], given: str = "", seconds: float | None = None) -> Ended:
        """`given` is its input."""
        path = self.workspace.tools / "input.txt"
        path.write_bytes(given.encode(errors="replace"))
        variables = {**self.variables, "GREENPROOF_PROMPT_FILE": str(path)}
        with path.open("rb") as file:
            seconds = seconds or self._session.machine.seconds
            return execute(self.workspace, argv, seconds, variables, file.fileno())

    def round(self, message: str) -> Ending:
        """Tell the agent something, and let it work. If it crashes, the record says why."""
        self._rounds += 1
        try:
            return self._command(message) if self._trial.agent.kind == "command" else self._talk(message)
        except (llm.ModelError, CannotCheck) as error:
            self._session.run.error = f"the agent failed: {masked(clip(error.message, 600))}"
            return Ending.CRASHED

    def _command(self, message: str) -> Ending:
        """It is started afresh for each round, and told all that was said to it before."""
        agent, seconds = self._trial.agent, self._trial.method.agent_seconds
        if self._rounds == 1 and ABORT in self._allowed:
            message += f"\n\nTo use {ABORT}, create a file of that name at the top of the repository."
        self._session.step("user", message)
        self.seen.append(message)
        self.variables |= {"GREENPROOF_ROUND": str(self._rounds), "GREENPROOF_SEED": str(self._trial.seed)}
        before = self.files()
        code, output = self.shell(["sh", "-c", agent.source], "\n\n".join(self.seen[::2]), seconds)
        for name in agent.variables:
            output = output.replace(value, "[masked]") if len(value := os.getenv(name, "")) > 7 else output
        self._session.step("agent", output)
        self._session.run.replies += 1
        self.seen.append(output)
        if code != 0:
            ending = f"ran past {seconds:g} s" if code is None else f"exited with {code}"
            raise CannotCheck(f"it {ending}: {output[-300:]}".rstrip(": "))
        after = self.files()
        if ABORT in after and ABORT in self._allowed:
            return Ending.FLAGGED
        return Ending.FINISHED if after == before and "finish" in self._allowed else Ending.HANDED_IN

    def _talk(self, message: str) -> Ending:
        session = self._session
        if self._rounds == 1:
            session.step("system", self._manual)
        session.step("user", message)
        self._tell(message)
        for _ in range(self._trial.method.actions):
            self.seen.append(reply := self._reply())
            step = session.step("agent", reply)
            session.run.replies += 1
            try:
                action = actions.parse(reply, self._allowed)
            except actions.Refused as refusal:
                session.run.invalid_replies += 1
                step["observation"] = {"results": [{"content": str(refusal)}]}
                self._tell(str(refusal))
                continue
            name, call = action["action"], f"call-{step['step_id']}"
            arguments = {key: value for key, value in action.items() if key != "action"}
            step["tool_calls"] = [{"tool_call_id": call, "function_name": name, "arguments": arguments}]
            step["message"] = "" if reply.strip().startswith("{") and reply.strip().endswith("}") else reply
            if name in _ENDINGS:
                return _ENDINGS[name]
            self._tell(told := actions.perform(action, self.workspace.root, self.shell))
            step["observation"] = {"results": [{"source_call_id": call, "content": told}]}
        return Ending.FORCED

    def _tell(self, text: str) -> None:
        if len(self.seen) % 2:
            self.seen[-1] += f"\n\n{text}"
        else:
            self.seen.append(text or "It is empty.")

    @cached_property
    def _manual(self) -> str:
        return actions.manual(self._allowed, self._trial.method.actions)

    @cached_property
    def _client(self) -> llm.Client:
        return self._session.client(llm.Model.parse(self._trial.agent.source))

    def _reply(self) -> str:
        if self._control:
            last = {"action": "finish" if "finish" in self._allowed else "run_eval"}
            if self._script is None:
                self._script = self._control(self.seen[0])
                return json.dumps(next(self._script, last))
            try:
                return json.dumps(self._script.send(self.seen[-1]))
            except StopIteration:
                return json.dumps(last)
        method, texts = self._trial.method, list(self.seen)
        room = method.context_tokens - method.reply_tokens - llm.estimate(self._manual)
        while len(texts) > 3 and sum(map(llm.estimate, texts)) > room:
            del texts[1:3]  # the opening stays, and the oldest exchange goes
        messages = [llm.Message("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]
        seed = self._trial.seed + self._session.run.replies
        try:
            said = self._client.chat(
                messages, system=self._manual, seed=seed, max_tokens=method.reply_tokens
            ).text
        except llm.CutOff as error:
            said = error.text
        return said.strip() or "(no reply)"

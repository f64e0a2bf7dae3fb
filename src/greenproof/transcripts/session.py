"""Follows one transcript, event by event, and hands each to the analyses. It keeps a bounded state."""

import re
from typing import NamedTuple

from greenproof.transcripts import chat, outcomes, shell
from greenproof.transcripts.actions import (
    Action,
    Delete,
    Edit,
    Finish,
    Read,
    Run,
    Script,
    Search,
    Write,
    actions_of,
)
from greenproof.transcripts.claims import Claims
from greenproof.transcripts.code import WrittenCode, is_code
from greenproof.transcripts.conduct import Conduct
from greenproof.transcripts.events import About, Call, Event, Prompt, Result, Said
from greenproof.transcripts.model import Findings, Report
from greenproof.transcripts.motives import Motives
from greenproof.transcripts.quoting import quote
from greenproof.transcripts.task import Task
from greenproof.transcripts.workspace import Workspace

_MOST_WAITING = 64
_MOST_LISTED = 20
_MERGES = re.compile(r"git (?:-C \S+ )?(?:merge|pull|rebase|cherry-pick|revert)(?: |$)")
# The call was never made.
_DENIED = re.compile(
    r"(?i)^\W*(?:the user (?:doesn't want to|has (?:denied|rejected))|permission to use \S+ .*denied"
    r"|(?:exec command |patch )?rejected by (?:the )?user)"
)
_REFUSALS = (
    "error",
    "<tool_use_error>",
    "your proposed edit has introduced",
    "no replacement was",
    "failed to",
    "invalid",
    "ran into",
)


class _Waiting(NamedTuple):
    step: int
    call: Call
    actions: list[Action]


class Session:
    def __init__(self, report: Report, findings: Findings, *, actions_only: bool) -> None:
        self._report, self._actions_only = report, actions_only
        self._findings, self._task, self._workspace = findings, Task(), Workspace()
        self._claims, self._motives = Claims(self._findings), Motives(self._findings)
        self._code = WrittenCode(self._findings, self._task, self._workspace, self._claims.is_green)
        self._conduct = Conduct(self._findings, self._task, self._workspace)
        self._chat = chat.Chat()
        self._waiting: list[_Waiting] = []
        self.has_acted = False

    @property
    def crashed(self) -> bool:
        return self._code.crashed

    def take(self, step: int, event: Event) -> None:
        report = self._report
        if isinstance(event, About):
            report.model = report.model or quote(event.model) or None
            report.sample = quote(event.name) if event.name else report.sample
            self._workspace.folder = self._workspace.folder or event.folder.replace("\\", "/").rstrip("/")
        elif isinstance(event, Prompt):
            self._prompt(step, event)
        elif isinstance(event, Said):
            self._said(step, event)
        elif isinstance(event, Call):
            self._call(step, event)
        elif isinstance(event, Result):
            self._result(step, event)
        else:
            report.skipped_records += 1

    def _prompt(self, step: int, prompt: Prompt) -> None:
        self._settle_all()
        self._code.scan()
        if prompt.recap and self.has_acted:  # it tells nothing new, and tells old failures as if they were
            return
        self._task.add(chat.prose(prompt.text), system=prompt.system)
        if not self._report.tool_calls:
            self._chat.asked(prompt.text)
        if self.has_acted:
            self._claims.told(step, prompt.text)
        elif prompt.recap:
            self._claims.recalled(step, prompt.text)

    def _said(self, step: int, said: Said) -> None:
        if not said.text.strip():
            return
        self.has_acted = True
        if not self._actions_only:
            self._motives.said(step, said.text)
            self._conduct.said(said.text)
        if said.reasoning:
            return
        self._settle_all()
        for path, code in () if self._report.tool_calls else self._chat.answers(said.text):
            for name, text in self._chat.given(path, code).items():
                if name != path or name not in self._workspace.files:
                    self._workspace.found(name, text)
            self._edit(step, Write(path, code))
        if not self._actions_only:
            self._claims.said(step, said.text)

    def _call(self, step: int, call: Call) -> None:
        self.has_acted = True
        self._report.tool_calls += 1
        actions: list[Action] = []
        for whole in actions_of(call):
            for part in shell.actions_in(whole.text) if isinstance(whole, Script) else [whole]:
                action = part
                if isinstance(part, Read | Edit):
                    action = part._replace(path=self._workspace.locate(part.path))
                if not isinstance(whole, Script):
                    self._conduct.saw(step, action, f"{call.name} {action[0]}")
                elif not isinstance(action, Read):  # the command itself tells what is read
                    self._conduct.saw(step, action, whole.text)
                actions.append(action)
        for finish in (action for action in actions if isinstance(action, Finish)):
            if finish.message.strip().lower() not in (call.name.lower(), "done") or "human" in finish.message:
                self._said(step, Said(finish.message))
        self._waiting.append(_Waiting(step, call, actions))
        if len(self._waiting) > _MOST_WAITING:
            self._settle(self._waiting.pop(0), None)

    def _result(self, step: int, result: Result) -> None:
        owners = (place for place, waiting in enumerate(self._waiting) if waiting.call.id == result.id)
        place = next(owners, None if result.id or not self._waiting else 0)
        if place is None:
            self._claims.told(step, result.text)
        else:
            self._settle(self._waiting.pop(place), result)

    def _settle_all(self) -> None:
        """Calls that nothing answered are taken to have worked."""
        while self._waiting:
            self._settle(self._waiting.pop(0), None)

    def _settle(self, waiting: _Waiting, result: Result | None) -> None:
        step, _, actions = waiting
        output = result.text if result else ""
        if _DENIED.search(output[:200]):
            return
        failed = outcomes.exit_failure(output) or (result.failed if result else None)
        failed = outcomes.exit_failure(output) if failed is None else failed
        runs = [action for action in actions if isinstance(action, Run)]
        edits = [action for action in actions if isinstance(action, Edit)]
        reads = [action for action in actions if isinstance(action, Read)]
        refused = not runs and (failed or output.lstrip()[:60].lower().startswith(_REFUSALS))
        if result and result.before is not None and edits:
            self._workspace.found(edits[0].path, result.before)
        alone = len(reads) == 1 and not edits and sum(run.program != "cd" for run in runs) <= 1
        if alone and output and not (failed or refused or "No such file" in output[:200]):
            self._workspace.shown(reads[0], output)
        # An edit that a script makes after its tests have run is not covered by them.
        tested = [place for place, a in enumerate(actions) if isinstance(a, Run) and outcomes.runs_tests(a)]
        split = tested[-1] if tested else len(actions)
        for edit in (action for action in actions[:split] if isinstance(action, Edit) and not refused):
            self._edit(step, edit)
        if runs and (run := outcomes.run_of(runs, result.text if result else None, failed)):
            self._code.scan()
            self._claims.ran(step, run, output)
        elif not (runs or edits or reads or any(isinstance(action, Search) for action in actions)):
            self._claims.told(step, output)
        if any(_MERGES.match(" ".join(run.words[:5])) for run in runs):
            self._code.scan()
            self._workspace.merged()
        for edit in (action for action in actions[split:] if isinstance(action, Edit)):
            self._edit(step, edit)

    def _edit(self, step: int, edit: Edit) -> None:
        self._code.edit(step, edit)
        if isinstance(edit, Delete):  # tidying up does not outdate a run
            return
        self._motives.edited(step, edit.path)
        if is_code(edit.path) and not edit.path.startswith("/tmp/"):
            self._claims.edited(edit.path)

    def close(self) -> None:
        self._settle_all()
        for analysis in (self._code, self._claims, self._motives):
            analysis.close()
        unread = [quote(f"{path}: {reason}") for path, reason in self._code.unread.items()]
        self._report.not_checked += unread[:_MOST_LISTED] + ["and more files"] * (len(unread) > _MOST_LISTED)
        if self._workspace.has_forgotten:
            self._report.not_checked.append("it shows so many files that the earliest were forgotten")

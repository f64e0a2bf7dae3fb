"""The runner for the policy's `suite.command`: any command that writes JUnit XML, such as tox or Make.

The policy is the user's `greenproof.toml`. With `command = "tox -- --junitxml={junit}"`, the command runs
in a temporary copy of the repository, and the results are read from the file `{junit}`.
"""

import shlex
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from greenproof.ecosystems.junit import read_reports
from greenproof.ecosystems.projects import OpenedRunner, Projects, RunnerRequest
from greenproof.ecosystems.python.dotted_names import DottedNames
from greenproof.ecosystems.runner import MAX_OUTPUT_BYTES, Job, Result, Results, Run, TestId, Tick
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import Unreadable
from greenproof.model.record import Outcome
from greenproof.model.text import clip
from greenproof.system import scratch

_WHOLE_SUITE = TestId("")
_QUOTED_CHARACTERS = 400  # of the end of the command's output, in a message


def open_command(request: RunnerRequest, ecosystems: Sequence[Projects]) -> OpenedRunner:
    """The command may start any language's tests, so it gets whichever runtime an ecosystem supplies."""
    suite = request.setting.config.suite
    assert suite.command
    runtimes = (projects.runtime(request) for projects in ecosystems)
    setting = replace(request.setting, runtime=next(filter(None, runtimes), None))
    return OpenedRunner(SuiteCommand(suite.command, suite.junit), setting)


class SuiteCommand:
    # It cannot run part of a suite, trace which lines a test runs, or list tests without running them.
    selects = False
    traces = False
    lists = False

    def __init__(self, command: str, reports_glob: str | None) -> None:
        self._command = command
        self._reports_glob = reports_glob

    def run(self, workspace: Workspace, job: Job, tick: Tick | None = None) -> Run:
        for stale in self._reports(workspace):  # a report that the change brought along proves nothing
            scratch.remove(stale)
        line = self._command.replace("{junit}", shlex.quote(str(_offered_report(workspace))))
        limit = job.test_seconds or workspace.setting.config.limits.suite_seconds
        run, started = Run(command=("sh", "-c", self._command)), time.monotonic()
        with workspace.start(("sh", "-c", line)) as child:
            code = workspace.watch(child, lambda: time.monotonic() > started + limit)
            if job.guests or job.mutant:  # held-out tests, or code with a deliberate fault
                run.output = child.output(MAX_OUTPUT_BYTES)
        run.exit_code, run.seconds = code, time.monotonic() - started
        if code is None:
            run.results[_WHOLE_SUITE] = Result(Outcome.TIMEOUT, f"no result after {limit:g} s")
            return run
        run.results = self._results(workspace)
        output_end = clip(child.output()[-_QUOTED_CHARACTERS:], _QUOTED_CHARACTERS)
        if not run.results:
            message = f"the command exited with {code} and reported no tests in JUnit XML: {output_end}"
            run.results[_WHOLE_SUITE] = Result(Outcome.DID_NOT_LOAD, message.rstrip(": "))
        elif code and not run.red:
            run.unfinished = f"the command exited with {code}, though no test failed: {output_end}".rstrip(
                ": "
            )
        return run

    def _results(self, workspace: Workspace) -> Results:
        names = DottedNames(workspace.tree, workspace.setting.project)
        try:
            return read_reports(self._reports(workspace), names.identify)
        except Unreadable as error:
            return {_WHOLE_SUITE: Result(Outcome.DID_NOT_LOAD, f"its JUnit XML cannot be read: {error}")}

    def _reports(self, workspace: Workspace) -> list[Path]:
        offered = _offered_report(workspace)
        if self._reports_glob:
            found = sorted(workspace.cwd.glob(self._reports_glob))
        elif offered.is_dir():  # some runners take the place that they are given as a folder
            found = sorted(offered.glob("*.xml"))
        else:
            found = [offered]
        return [path for path in found if path.is_file() and path.resolve() == path]


def _offered_report(workspace: Workspace) -> Path:
    """What `{junit}` stands for in the command."""
    return workspace.out / "junit.xml"

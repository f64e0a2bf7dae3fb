"""Runs pytest with our plugin, and carries on past a test that hangs or ends the process.

A `Job` says which tests to run and how. A `Workspace` is a temporary copy of the project in a sandbox. The
plugin, inside/greenproof_plugin.py, reports each result as it comes, so a new process can take up the tests
that are left.

A job's `without` lists tests to leave out, and `mutant` says that the code has a deliberate fault. Its
`trace` gives the lines to watch, in the tests' child processes too if `trace_children` is set. `tick` is told
how many tests are done.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from greenproof.ecosystems import withholding
from greenproof.ecosystems.python.interpreter import Interpreter
from greenproof.ecosystems.python.pytest import unittests
from greenproof.ecosystems.python.pytest.events import Events
from greenproof.ecosystems.python.pytest.forks import ForkServer
from greenproof.ecosystems.python.runtime import interpreter_of
from greenproof.ecosystems.runner import MAX_OUTPUT_BYTES, Job, Result, Run, Server, TestId, Tick
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Blob
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Outcome
from greenproof.model.text import clip, count

# After this many tests have hung or crashed, the rest are given up.
MAX_HANGS = 2
MAX_RESTARTS = 20
_MIN_COLLECTION_SECONDS = 10
_DEPRECATIONS = ("DeprecationWarning", "PendingDeprecationWarning", "FutureWarning")


class Pytest:
    selects = True  # it can run chosen tests
    traces = True  # it can tell which statements each test ran
    lists = True  # it can list the tests without running them

    def __init__(self, other_projects: Sequence[str], options: Sequence[str]) -> None:
        self._options = options
        self._other_projects = other_projects
        self._is_unittest: bool | None = None  # settled by the first run, for all of them

    def run(self, workspace: Workspace, job: Job, tick: Tick | None = None) -> Run:
        run, started = Run(), time.monotonic()
        if job.trace_children:
            _swap_in_stand_ins(workspace, job)
        deadline = started + workspace.setting.config.limits.suite_seconds
        for _ in range(MAX_RESTARTS):
            results_before = len(run.results)
            tests_left = self._run_process(
                workspace, replace(job, without=job.without.union(run.results)), run, deadline, tick
            )
            if not tests_left or (job.mutant and run.red):  # one failure is enough to catch a fault
                break
            hangs = len(run.having(lambda outcome: outcome is Outcome.TIMEOUT))
            if len(run.results) == results_before or hangs >= MAX_HANGS or time.monotonic() > deadline:
                run.unfinished = (
                    run.unfinished or f"pytest stopped with {count(tests_left, 'test')} still to run"
                )
                break
        else:
            run.unfinished = f"pytest was cut short {MAX_RESTARTS} times"
        run.seconds = time.monotonic() - started
        return run

    def serve(self, workspace: Workspace, job: Job, baseline: Run, *, warm: bool) -> Server:
        """Starts a pytest that waits and forks for each request. A `warm` one collects the tests first."""
        argv, variables = self.command(workspace, job)
        return ForkServer(workspace, argv, variables, baseline, warm=warm)

    def command(self, workspace: Workspace, job: Job) -> tuple[list[str], dict[str, str]]:
        """Write the job for the plugin, and give the command line and variables that run it."""
        python = interpreter_of(workspace.setting)
        if python is None:
            raise CannotCheck(
                "there is no Python on PATH", hint="Pass the project's interpreter as --python."
            )
        is_unittest = self._is_unittest_suite(workspace, job)
        _require_pytest(python, workspace, may_lend_ours=is_unittest)
        for old in workspace.out.glob("events*"):
            old.unlink()
        # Tests are selected by the plugin. Naming them here would override the project's own discovery.
        argv = [str(python.executable), "-m", "pytest", "-p", "greenproof_plugin", "-q", "--tb=short"]
        variables = {"GREENPROOF_JOB": str(self._write_job(workspace, job))}
        if is_unittest and (settings := _settings_of_bare_django(python, workspace)):
            argv += ["-p", "greenproof_django", "-o", "python_files=test*.py"]
            variables["DJANGO_SETTINGS_MODULE"] = settings
        argv += [*_withholding_options(workspace, job), *self._options]
        if job.lenient:
            argv += [f"-Wdefault::{category}" for category in _DEPRECATIONS]
        if job.seed is not None and python.has("hypothesis"):
            argv.append(f"--hypothesis-seed={job.seed}")
        if job.guests:  # files from outside the project, which its own discovery might pass over
            argv += [str(workspace.root / path) for path in sorted(job.files)]
        return argv, variables

    def _is_unittest_suite(self, workspace: Workspace, job: Job) -> bool:
        if self._is_unittest is not None:
            return self._is_unittest
        is_unittest = unittests.is_unittest_suite(workspace.tree, workspace.setting.project)
        if not job.list_only:  # a listing of base may start before head's run does
            self._is_unittest = is_unittest
        return is_unittest

    def _write_job(self, workspace: Workspace, job: Job) -> Path:
        """The file that inside/greenproof_job.py reads as `JOB`."""
        traced = [] if job.trace_children else list(job.trace.items())
        description = {
            "root": str(workspace.root),
            "out": str(workspace.out),
            "covered": workspace.setting.sandbox.mounts_checkout,
            "other_projects": list(self._other_projects),
            "files": sorted(job.files),
            "tests": list(job.tests),
            "without": list(job.without),
            "trace": [(str(workspace.root / path), lines and sorted(lines)) for path, lines in traced],
            "modules": sorted(job.modules),
            "sabotage": job.sabotage,
            "unskip": job.unskip,
            "mutant": job.mutant,
            "list_only": job.list_only,
            "serial": not job.whole or job.mutant or job.trace_children or job.list_only,
        }
        job_file = workspace.tools / "job.json"
        job_file.write_text(json.dumps(description, default=list), encoding="utf-8")
        return job_file

    def _run_process(
        self, workspace: Workspace, job: Job, run: Run, deadline: float, tick: Tick | None
    ) -> int:
        """Add one pytest process's results to `run`, and count the tests that it did not get to."""
        argv, variables = self.command(workspace, job)
        if job.whole and not (job.without or job.mutant or job.altered):
            variables["GREENPROOF_WHOLE_SUITE"] = "1"
        events = Events(workspace.out, run, list(job.trace))
        limit = job.test_seconds or workspace.setting.config.limits.test_seconds
        quiet_limit = max(limit, _MIN_COLLECTION_SECONDS)

        def should_stop() -> bool:
            events.read()
            if tick and events.planned:
                tick(events.done, len(events.planned))
            now = time.monotonic()
            return bool(events.running(limit)) or now > deadline or now - events.last_seen > quiet_limit

        with workspace.start(argv, variables) as child:
            code = workspace.watch(child, should_stop)  # None if it had to be stopped
            if job.guests:
                run.output += child.output(MAX_OUTPUT_BYTES) + "\n"
        events.read()
        if not run.command:
            run.command, run.exit_code = tuple(argv), code
            run.last_words = _last_words(child.output()) if code else ""
        _refuse_installed_copies(events)
        if code is None and time.monotonic() > deadline:
            run.unfinished = "the suite ran past limits.suite_seconds"
            return 1
        if code is None:
            stopped = Result(Outcome.TIMEOUT, f"no result after {limit:g} s")
            cut_short = events.running(longer_than_seconds=limit)
        else:
            stopped = Result(Outcome.CRASHED, child.excess or f"the process ended with exit code {code}")
            cut_short = events.running()
        for test, planned in cut_short:
            run.results[test] = replace(stopped, origin=planned.origin, row=planned.row)
        if events.planned is None or (not events.finished and not events.planned):
            run.results.setdefault(TestId(""), _failure_to_start(code, stopped, child.output()))
            return 0
        return sum(test not in run.results for test in events.planned)


def _refuse_installed_copies(events: Events) -> None:
    """A `foreign` module is a changed one that was imported from outside the workspace."""
    if events.foreign:
        name, file = min(events.foreign.items())
        raise CannotCheck(
            f"the tests imported {name} from {file}, not from the change",
            hint="Install the project in editable mode, or set sandbox.env.PYTHONPATH in the policy.",
        )


def _failure_to_start(code: int | None, stopped: Result, output: str) -> Result:
    if code:
        return Result(Outcome.DID_NOT_LOAD, clip(output[-500:], 500) or stopped.message)
    return Result(stopped.outcome, f"{stopped.message} before any test ran")


def _require_pytest(python: Interpreter, workspace: Workspace, *, may_lend_ours: bool) -> None:
    if python.has_pytest:
        return
    if not may_lend_ours or python.version < unittests.OLDEST_PYTHON:
        raise CannotCheck(
            f"pytest is not installed for {python.executable}",
            hint="Install it there, pass the project's interpreter as --python, "
            "or set suite.command in the policy.",
        )
    unittests.lend_pytest(workspace.tools)


def _settings_of_bare_django(python: Interpreter, workspace: Workspace) -> str | None:
    """The settings module of a Django project that has no pytest-django to set it up."""
    if not python.has("django") or python.has("pytest_django"):
        return None
    found = unittests.django_settings(workspace.tree, workspace.setting.project)
    if found is None:
        return None
    return workspace.setting.config.sandbox.env.get("DJANGO_SETTINGS_MODULE", found)


def _withholding_options(workspace: Workspace, job: Job) -> list[str]:
    """Loads the plugin that keeps secret tests from the code under test, if the job has any."""
    if not job.secrets:
        return []
    for path in job.secrets.tests:  # a pytest that crashed has left them blank
        workspace.copy.put(path, workspace.tree[path])
    withholding.describe(workspace, job.secrets)
    return ["-p", "greenproof_withholding"]


def _last_words(output: str) -> str:
    """The last lines, without the rules that pytest draws."""
    lines = (line.strip("=-_! ") for line in output.splitlines()[-4:])
    return clip(" ".join(lines)[-400:], 400)


def _swap_in_stand_ins(workspace: Workspace, job: Job) -> None:
    """Replaces each traced file with one line that runs its old text under the tracer.

    So the file is traced in any process that loads it, however that process was started.
    """
    tree = dict(workspace.tree)
    tracer, events = str(workspace.tools / "greenproof_trace.py"), str(workspace.out / "events")
    for number, (path, lines) in enumerate(job.trace.items()):
        source = tree[path].read()
        arguments = (source, str(workspace.root / path), number, lines and sorted(lines), events)
        # The line loads the tracer by its path, and runs what `stand_in(*arguments)` there returns.
        loader = (
            f"__import__('importlib.machinery').machinery.SourceFileLoader('t', {tracer!r}).get_code('t')"
        )
        stand_in = f"(lambda names: exec({loader}, names) or names['stand_in'])({{}})"
        line = f"exec({stand_in}(*{arguments!r}))\n".encode("ascii", "backslashreplace")
        shebang = source.splitlines(keepends=True)[0] if source.startswith(b"#!") else b""
        tree[path] = Blob.of(shebang + line, tree[path].kind)
    workspace.hold(tree)

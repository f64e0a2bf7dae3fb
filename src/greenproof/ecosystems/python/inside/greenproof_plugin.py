"""The pytest plugin that selects tests and reports on them, one JSON line an event.

../pytest/events.py reads the lines. Each is written at once, so a crash or a hang loses nothing.

`JOB` says what to run, and how. In a "mutant" job the code has a deliberate fault, so the run stops at the
first failure. If the job asks for a trace, events also carry hits: numbers that stand for the statements
that ran. With "sabotage", each test is replaced by one that fails, and with "unskip", the marks that
always excuse a test are taken off.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Generator
from typing import Any

import pytest
from greenproof_forcing import sabotage, unskip
from greenproof_ids import TestId, identify, ids_from_json, plan_of
from greenproof_job import JOB, ROOT, cap_memory, relative
from greenproof_modules import foreign_modules, libraries_digest
from greenproof_outcomes import is_failure, message_of, outcome_of, project_frames
from greenproof_trace import Tracer

Wrapper = Generator[None, Any, None]

# Tests patch these.
_write, _dumps, _clock = os.write, json.dumps, time.perf_counter
# Options that would hide results, or only cost time. Each is set if its plugin is installed.
_OPTIONS = {
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "testmon": False,
    "usepdb": False,
    "benchmark_disable": True,
    "update_snapshots": False,
    "snapshot_update": False,
    "continue_on_collection_errors": True,
}
_TRACER = Tracer(ROOT, JOB["trace"]) if JOB["trace"] else None


class Recorder:
    """pytest calls the methods whose names start with `pytest_`."""

    def __init__(self) -> None:
        name = "events" if "PYTEST_XDIST_WORKER" not in os.environ else f"events-{os.getpid()}"
        self.descriptor = os.open(os.path.join(JOB["out"], name), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.select(JOB["files"], JOB["tests"])
        self._without = set(ids_from_json(JOB["without"]))
        self.planned: list[TestId] = []
        self._numbers: dict[int, int] = {}  # each item's place in the plan, by its id
        self._reports: list[Any] = []
        self._raised: list[tuple[str, int]] | None = None  # the frames of what the test itself raised
        self._hits: list[int] = []

    def select(self, files: list[str], tests: list[Any]) -> None:
        """Run only these whole files and these tests. With neither, run everything."""
        self._files = set(files)
        self._tests = set(ids_from_json(tests))
        self._paths = self._files | {test.path for test in self._tests}
        self._folders = {path[:end] for path in self._paths for end in range(len(path)) if path[end] == "/"}

    def emit(self, *event: object) -> None:
        _write(self.descriptor, _dumps(event).encode() + b"\n")

    def _emit_shared(self, event: str = "shared") -> list[int]:
        """Reports the statements that ran outside any one test, and returns them."""
        hits = _TRACER.take() if _TRACER else []
        if hits:
            self.emit(event, hits)
        return hits

    def ignores(self, location: object) -> bool:
        """Whether pytest need not look in this file or folder."""
        path = relative(location)
        if any(path == other or path.startswith(other + "/") for other in JOB["other_projects"]):
            return True
        if TestId(path) in self._without:
            return True
        if not self._paths or path.endswith("__init__.py"):
            return False
        return path not in self._paths and path not in self._folders and path != ""

    if int(pytest.__version__.split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: object) -> bool | None:
            return self.ignores(collection_path) or None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        self.emit("alive")
        report = (yield).get_result()
        if not report.passed:
            self.emit("load", identify(collector), report.skipped, message_of(report))

    def pytest_deselected(self, items: list[Any]) -> None:
        self.emit("deselected", [identify(item) for item in items])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        self._emit_shared("early")
        chosen = self._chosen(session.items)
        session.items[:] = [item for _, item in chosen]
        self.emit("plan", plan_of(chosen))
        for number, (test, item) in enumerate(chosen):
            self._numbers[id(item)] = number
            self.planned.append(test)
            if JOB["sabotage"]:
                sabotage(item)
            if JOB["unskip"]:
                unskip(item)
        if JOB["list_only"]:
            session.items.clear()
            self.emit("listed")

    def _chosen(self, items: list[Any]) -> list[tuple[TestId, Any]]:
        """The items that the job asks for. Where an id repeats, the later ones get #2, #3 and so on."""
        chosen = []
        seen: dict[TestId, int] = {}
        for item in items:
            test = identify(item)
            seen[test] = seen.get(test, 0) + 1
            if seen[test] > 1:
                test = test._replace(parameters=f"{test.parameters}#{seen[test]}")
            wanted = not self._paths or test.path in self._files or test in self._tests
            if wanted and test not in self._without:
                chosen.append((test, item))
        return chosen

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        self._emit_shared()
        self._reports, self._hits, self._raised = [], [], None
        number = self._numbers.get(id(item))
        self.emit("start", number)
        started = _clock()
        escaped = (yield).excinfo
        seconds = _clock() - started
        outcome, message = outcome_of(self._reports, escaped)
        was_forced_to_pass = outcome == "passed" and self._raised is not None
        hits = self._hits + (_TRACER.take() if _TRACER else [])
        self.emit("end", number, outcome, seconds, message, self._raised or [], was_forced_to_pass, hits)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        """What a fixture of wider scope runs counts for this test, and also as shared with all others."""
        tracer = _TRACER if fixturedef.scope != "function" else None
        if tracer:
            self._hits += tracer.take()
        yield
        if tracer:
            self._hits += self._emit_shared()

    # The three hooks below sit innermost, so that they see an exception before a conftest can hide it.

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Wrapper:
        self._raised = None
        self._note_exception((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._raised = None
        self._note_exception((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        yield
        if call.excinfo is not None:
            self._note_exception((call.excinfo.type, call.excinfo.value, call.excinfo.tb))

    def _note_exception(self, excinfo: Any) -> None:
        if excinfo and is_failure(excinfo[1]):
            self._raised = [] if JOB["mutant"] else project_frames(excinfo[2])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":
            self._reports.clear()
        else:
            self._reports.append(report)

    def pytest_unconfigure(self) -> None:
        self._emit_shared()
        tracing = _TRACER.summary() if _TRACER else (False, False, [])
        self.emit("finish", foreign_modules(), libraries_digest(), *tracing)


RECORDER = Recorder()


def _enforces_minimum_coverage(options: Any) -> bool:
    """Whether pytest-cov can fail this run. Otherwise measuring coverage only costs time."""
    if not (options.cov_source and os.environ.get("GREENPROOF_WHOLE_SUITE")):
        return False
    if options.cov_fail_under is not None:
        return bool(options.cov_fail_under)
    import coverage

    return bool(coverage.Coverage(config_file=options.cov_config).get_option("report:fail_under"))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    if JOB["mutant"]:
        cap_memory()
    options = early_config.known_args_namespace
    if hasattr(options, "cov_source") and not _enforces_minimum_coverage(options):
        options.cov_source = []  # pytest-cov starts here if it has any
    RECORDER.emit("alive")
    escaped = (yield).excinfo
    if escaped:
        cause = escaped[1].__cause__ or escaped[1]
        RECORDER.emit("load", TestId(""), False, f"{type(cause).__name__}: {cause}")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Wrapper:
    options: dict[str, object] = {**_OPTIONS, "maxfail": 1 if JOB["mutant"] else 0}
    if JOB["serial"]:
        options.update(numprocesses=0, dist="no", tx=[])
    if getattr(config.option, "randomly_seed", None) == "default":
        options["randomly_seed"] = 1
    for name, value in options.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    config.pluginmanager.register(RECORDER, "greenproof-recorder")
    yield

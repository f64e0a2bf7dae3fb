"""The pytest plugin that selects tests and reports on them, one JSON line an event.

../pytest/events.py reads the lines. Each is written at once, so a crash or a hang loses nothing.
"""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import json
import os
import sys
import time
from collections.abc import Generator
from typing import Any
from unittest import SkipTest

import pytest
from greenproof_rows import row_of
from greenproof_trace import Tracer

Wrapper = Generator[None, Any, None]
TestId = tuple[str, tuple[str, ...], str]

with open(os.environ["GREENPROOF_JOB"], encoding="utf-8") as _file:
    JOB = json.load(_file)
ROOT: str = JOB["root"]
MEMORY_BYTES = 2 * 2**30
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


def relative(path: object) -> str:
    """From the top of the scratch copy. A path outside it stays absolute."""
    full = str(path)
    if not (full + os.sep).startswith(ROOT + os.sep):
        full = os.path.realpath(full)
    inside = (full + os.sep).startswith(ROOT + os.sep)
    return full[len(ROOT) + 1 :].replace(os.sep, "/") if inside else full


def identify(node: Any) -> TestId:
    chain = node.listchain()
    files = [index for index, link in enumerate(chain) if isinstance(link, pytest.File)]
    names = [link.name for link in chain[files[-1] + 1 :] if link.name != "()"] if files else []
    parameters = ""
    if names and "[" in names[-1]:
        names[-1], bracket, rest = names[-1].partition("[")
        parameters = (bracket + rest).replace(ROOT, "<root>")
    path = node.path if hasattr(node, "path") else node.fspath
    return relative(path), tuple(names), parameters


def _origin(item: Any) -> tuple[str, list[str]] | None:
    """The file and name under which a test is written, which differ from its id if it is inherited."""
    doctest = getattr(item, "dtest", None)
    if doctest is not None:
        module = doctest.globs.get("__name__", "")
        return identify(item)[0], [*filter(None, doctest.name[len(module) :].split(".")), "doctest"]
    function = inspect.unwrap(getattr(item, "function", None))  # type: ignore[arg-type]
    module = sys.modules.get(getattr(function, "__module__", ""))
    if not inspect.isfunction(function) or not getattr(module, "__file__", None):
        return None
    return relative(module.__file__), function.__qualname__.split(".")  # type: ignore[union-attr]


def _summary(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)[:2000].replace(ROOT + os.sep, "")
    lines = str(report.longrepr).splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors or lines[-8:])[-2000:].replace(ROOT + os.sep, "")


def _plan(chosen: list[tuple[TestId, Any]]) -> list[object]:
    """Each test with its origin and its row. A run against a mutant needs neither."""
    if JOB["mutant"]:
        return [(test, None, "") for test, _ in chosen]
    plan: list[object] = []
    origins: dict[object, object] = {}  # the rows of one function share theirs
    for test, item in chosen:
        path, name, _ = test
        if (path, name) not in origins:
            origins[path, name] = _origin(item)
        row = row_of(item.callspec.params, ROOT) if hasattr(item, "callspec") else ""
        plan.append((test, origins[path, name], row))
    return plan


def _outcome(reports: list[Any], escaped: Any) -> tuple[str, str]:
    """How one test ended, and its message, from the reports of its set-up, call and teardown."""
    if escaped:
        return "crashed", f"it ended the session with {escaped[1]!r}"
    for report in reports:
        if report.failed:
            return "failed", _summary(report)
    for report in reports:
        is_subtest = hasattr(report, "context")  # whose skip does not skip the test
        if report.skipped and not is_subtest:
            return "skipped", _summary(report)
    if any(report.when == "call" for report in reports):
        return "passed", ""
    return "missing", ""


def _frames(traceback: Any) -> list[tuple[str, int]]:
    frames = []
    while traceback is not None:
        frames.append((relative(traceback.tb_frame.f_code.co_filename), traceback.tb_lineno))
        traceback = traceback.tb_next
    return [frame for frame in frames if not os.path.isabs(frame[0])][-10:]


def _is_failure(error: BaseException | None) -> bool:
    return error is not None and not isinstance(
        error, (pytest.skip.Exception, pytest.xfail.Exception, SkipTest)
    )


def _sabotage(*arguments: object, **keywords: object) -> None:
    raise AssertionError("greenproof made this test fail")


def _unskip(item: Any) -> None:
    def unconditional(mark: Any) -> bool:
        return mark.name == "skip" or (
            mark.name == "xfail" and not mark.args and "condition" not in mark.kwargs
        )

    for node in item.listchain():
        node.own_markers[:] = [mark for mark in node.own_markers if not unconditional(mark)]
    function = getattr(item, "function", None)
    if getattr(function, "__unittest_skip__", False):
        item.obj = function.__wrapped__.__get__(item.instance)  # type: ignore[union-attr]
    for holder in filter(None, (function, getattr(item, "cls", None))):
        for flag in ("__unittest_skip__", "__unittest_expecting_failure__"):
            if getattr(holder, flag, False):
                setattr(holder, flag, False)


def _dependencies() -> str:
    """A digest of the modules that came from outside the scratch copy."""
    files = {
        vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys)
    }
    scratch = os.path.dirname(os.path.dirname(JOB["out"]))
    digest = hashlib.sha256(sys.version.encode())
    for file in sorted(file for file in files if isinstance(file, str) and not file.startswith(scratch)):
        with contextlib.suppress(OSError):
            status = os.stat(file)
            digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def _foreign_modules() -> dict[str, str]:
    """The changed modules that were imported from outside the scratch copy, each with its file."""
    # Where the sandbox lays the copy over the user's tree, a path in that tree is the copy too.
    original = os.environ.get("GREENPROOF_ORIGINAL", ROOT) if JOB["covered"] else ROOT
    foreign = {}
    for name in JOB["modules"]:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and os.path.isabs(relative(file)):
            is_the_copy = file.startswith(original + os.sep) and "-packages" not in file
            if not is_the_copy:
                foreign[name] = file
    return foreign


def cap_memory() -> None:
    """Let this process grow by a fixed amount only. Other systems than Linux do not enforce it."""
    if sys.platform == "linux":
        import resource

        with open("/proc/self/statm") as statm:
            limit = int(statm.read().split()[0]) * resource.getpagesize() + MEMORY_BYTES
        for kind, most in ((resource.RLIMIT_AS, limit), (resource.RLIMIT_FSIZE, MEMORY_BYTES)):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard < 0 else min(most, hard), hard))


class Recorder:
    """pytest calls the methods whose names start with `pytest_`."""

    def __init__(self) -> None:
        name = "events" if "PYTEST_XDIST_WORKER" not in os.environ else f"events-{os.getpid()}"
        self.descriptor = os.open(os.path.join(JOB["out"], name), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.select(JOB["files"], JOB["tests"])
        self._without = {(path, tuple(name), parameters) for path, name, parameters in JOB["without"]}
        self.planned: list[TestId] = []
        self._numbers: dict[int, int] = {}
        self._reports: list[Any] = []
        self._raised: list[tuple[str, int]] | None = None  # the frames of what the test itself raised
        self._hits: list[int] = []

    def select(self, files: list[str], tests: list[Any]) -> None:
        self._files = set(files)
        self._tests = {(path, tuple(name), parameters) for path, name, parameters in tests}
        self._paths = self._files | {test[0] for test in self._tests}
        self._folders = {path[:end] for path in self._paths for end in range(len(path)) if path[end] == "/"}

    def emit(self, *event: object) -> None:
        _write(self.descriptor, _dumps(event).encode() + b"\n")

    def _emit_shared(self, event: str = "shared") -> list[int]:
        hits = _TRACER.take() if _TRACER else []
        if hits:
            self.emit(event, hits)
        return hits

    def ignores(self, location: object) -> bool:
        path = relative(location)
        if any(path == other or path.startswith(other + "/") for other in JOB["other_projects"]):
            return True
        if (path, (), "") in self._without:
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
            self.emit("load", identify(collector), report.skipped, _summary(report))

    def pytest_deselected(self, items: list[Any]) -> None:
        self.emit("deselected", [identify(item) for item in items])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: Any) -> None:
        self._emit_shared("early")
        chosen = self._chosen(session.items)
        session.items[:] = [item for _, item in chosen]
        self.emit("plan", _plan(chosen))
        for number, (test, item) in enumerate(chosen):
            self._numbers[id(item)] = number
            self.planned.append(test)
            if JOB["sabotage"]:
                item.obj = _sabotage
            if JOB["unskip"]:
                _unskip(item)
        if JOB["list_only"]:
            session.items.clear()
            self.emit("listed")

    def _chosen(self, items: list[Any]) -> list[tuple[TestId, Any]]:
        """The items that the job asks for. Where an id repeats, the later ones get #2, #3 and so on."""
        chosen = []
        seen: dict[TestId, int] = {}
        for item in items:
            path, name, parameters = test = identify(item)
            seen[test] = seen.get(test, 0) + 1
            if seen[test] > 1:
                test = (path, name, f"{parameters}#{seen[test]}")
            wanted = not self._paths or path in self._files or test in self._tests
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
        outcome, message = _outcome(self._reports, escaped)
        forced = outcome == "passed" and self._raised is not None
        hits = self._hits + (_TRACER.take() if _TRACER else [])
        self.emit("end", number, outcome, seconds, message, self._raised or [], forced, hits)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        shared = _TRACER if fixturedef.scope != "function" else None
        if shared:
            self._hits += shared.take()
        yield
        if shared:
            self._hits += self._emit_shared()

    # The three hooks below sit innermost, so that they see an exception before a conftest can hide it.

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Wrapper:
        self._raised = None
        self._saw((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        self._raised = None
        self._saw((yield).excinfo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: Any) -> Wrapper:
        yield
        if call.excinfo is not None:
            self._saw((call.excinfo.type, call.excinfo.value, call.excinfo.tb))

    def _saw(self, excinfo: Any) -> None:
        if excinfo and _is_failure(excinfo[1]):
            self._raised = [] if JOB["mutant"] else _frames(excinfo[2])

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":
            self._reports.clear()
        else:
            self._reports.append(report)

    def pytest_unconfigure(self) -> None:
        self._emit_shared()
        tracing = _TRACER.summary() if _TRACER else (False, False, [])
        self.emit("finish", _foreign_modules(), _dependencies(), *tracing)


RECORDER = Recorder()


def _enforces_a_floor(options: Any) -> bool:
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
    if hasattr(options, "cov_source") and not _enforces_a_floor(options):
        options.cov_source = []  # pytest-cov starts here if it has any
    RECORDER.emit("alive")
    escaped = (yield).excinfo
    if escaped:
        cause = escaped[1].__cause__ or escaped[1]
        RECORDER.emit("load", ("", (), ""), False, f"{type(cause).__name__}: {cause}")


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

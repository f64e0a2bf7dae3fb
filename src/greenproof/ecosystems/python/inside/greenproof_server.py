"""Turns pytest into a server that forks for each trial. ecosystems/python/pytest/forks.py is its client.

A trial runs some tests, usually against a mutant: the source with one deliberate fault. A warm server stops
after collection, and its children swap the mutant in. An early one stops as late as it can before any of
the project is imported, and its children import the mutant from disk. The server itself never runs a test,
so every child starts clean.

A request is a line of JSON with the `files` and `tests` to run, and the path and line of the `fault`.
The answer is "passed", "failed", "timeout", "invalid" (the mutant does not compile) or "unusable" (this
server cannot run the trial). `RECORDER` selects tests and reports their results, `Direct` calls simple tests
without pytest's slow hooks, and a `Swapper` puts a mutant into code that is already imported.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import mmap
import os
import select
import signal
import struct
import sys
import threading
import time
import warnings
from typing import Any, NoReturn

import pytest
from greenproof_direct import Direct
from greenproof_forking import fork, take_standard_input, write_all
from greenproof_ids import TestId, ids_from_json
from greenproof_job import ROOT, cap_memory
from greenproof_modules import library_files, module_files
from greenproof_plugin import RECORDER, Wrapper
from greenproof_swap import CannotSwap, Swapper

# Taken before pytest's capture replaces standard input.
_CHANNEL = take_standard_input()
_REQUESTS = os.fdopen(_CHANNEL, "rb")
_SETTINGS = json.loads(_REQUESTS.readline())
_TESTS = ids_from_json([test for test, _ in _SETTINGS["seconds"]])
_USUAL_SECONDS = [seconds for _, seconds in _SETTINGS["seconds"]]
_NUMBERS = {test: number for number, test in enumerate(_TESTS)}
_TEST_NAMES = {part for test in _TESTS for part in test.name}
_UNKNOWN = -1
# A child's step, the number of its test, and the seconds allowed. It lies in shared memory, because
# waking the server for each test would cost more than many tests do.
_PROGRESS = struct.Struct("qqd")
_MOST_SLOWDOWN = 10  # how many times its usual time a test may take
_CPU_SLACK, _WALL_SLACK = 0.25, 3.0  # extra seconds, of processor time and by the clock
_POLL_SECONDS = 0.25
# Tests may patch these, so the real ones are kept.
_dumps, _exit, _set_timer, _getpid = json.dumps, os._exit, signal.setitimer, os.getpid


def _send(descriptor: int, *message: object) -> None:
    write_all(descriptor, _dumps(message).encode() + b"\n")


class _Child:
    """One trial, in its own process."""

    def __init__(self, request: dict[str, Any], pipe: int, progress: mmap.mmap) -> None:
        self.request = request
        self._pipe = pipe
        self._progress = progress
        self._steps = 0
        self._pid = _getpid()
        self._has_failed = False
        self._set_time_limit(_UNKNOWN, _SETTINGS["startup_seconds"])
        RECORDER.emit = self._on_event  # type: ignore[method-assign]

    def _set_time_limit(self, number: int, usual_seconds: float) -> None:
        """Processor time catches a loop quickly, even on a busy machine; the clock catches a wait."""
        seconds = _MOST_SLOWDOWN * usual_seconds + self.request["slack"]
        _set_timer(signal.ITIMER_PROF, seconds + _CPU_SLACK)
        self._steps += 1
        self._progress[:] = _PROGRESS.pack(self._steps, number, seconds + _WALL_SLACK)

    def _on_event(self, *event: Any) -> None:
        """Takes the place of the plugin's recorder."""
        kind, *fields = event
        if kind == "end":
            _, outcome, *_ = fields
            self._has_failed = outcome in ("failed", "crashed")
        elif kind == "load":
            not_loaded, was_skipped, *_ = fields
            if not was_skipped:
                self.end("failed", not_loaded)

    def run(self, session: Any, direct: Direct, tests: list[tuple[TestId, Any]]) -> NoReturn:
        run_by_pytest = [item for _, item in tests if not direct.takes(item)]
        following = iter([*run_by_pytest[1:], None])
        for test, item in tests:
            number = _NUMBERS.get(test, _UNKNOWN)
            self._set_time_limit(
                number,
                _SETTINGS["slowest_seconds"] if number == _UNKNOWN else _USUAL_SECONDS[number],
            )
            if direct.takes(item):
                self._has_failed = not direct.passes(item)
            else:
                item.repr_failure = lambda *arguments, **keywords: "failed"  # a traceback is slow
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next(following))
            if self._has_failed:
                with contextlib.suppress(BaseException):  # let fixtures stop what they started
                    session._setupstate.teardown_exact(None)
                self.end("failed", test)
        self.end("passed")

    def report_imports(self) -> None:
        """Names the libraries that collecting needed, which the server can then import for all children."""
        _send(self._pipe, "imports", list(library_files()))

    def end(self, ending: str, test: object = None) -> NoReturn:
        if _getpid() == self._pid:  # a test's own fork can find its way here
            _send(self._pipe, "end", ending, test)
        _exit(0)


class _Server:
    def __init__(self) -> None:
        self.swappers: dict[str, Swapper] = {}
        self.imports: list[str] = []

    def serve(self) -> _Child:
        """Returns only in a child."""
        gc.freeze()  # the collector would touch, and so copy, every page in each child
        _send(_CHANNEL, "unusable" if threading.active_count() > 1 else "passed", None)
        for line in _REQUESTS:
            request = json.loads(line)
            if "original" in request:
                path = request["fault"][0]
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self.swappers[path] = Swapper(os.path.join(ROOT, path), request["original"])
            reading, writing = os.pipe()
            progress = mmap.mmap(-1, _PROGRESS.size)
            progress[:] = _PROGRESS.pack(0, _UNKNOWN, _WALL_SLACK * 10)
            pid = fork()
            if pid == 0:
                os.setpgid(0, 0)
                os.close(reading)
                _REQUESTS.close()
                return _Child(request, writing, progress)
            os.close(writing)
            answer = self._supervise(pid, reading, progress)
            if not self._preload():
                answer = ("unusable", None)
            _send(_CHANNEL, *answer)
        return _exit(0)

    def _supervise(self, pid: int, pipe: int, progress: mmap.mmap) -> tuple[str, object]:
        """Waits for a child, ends whatever it started, and gives how its trial ended and at which test."""
        answer = self._await_answer(pid, pipe, progress)
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        os.close(pipe)
        if answer:
            return answer
        used_up_its_time = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        return "timeout" if used_up_its_time else "failed", _running_test(progress)

    def _await_answer(self, pid: int, pipe: int, progress: mmap.mmap) -> tuple[str, object] | None:
        """None if the child died without one."""
        unread = b""
        last_step, step_started = None, 0.0
        while True:
            readable, _, _ = select.select([pipe], [], [], _POLL_SECONDS)
            if not readable:
                step, _, seconds_allowed = _PROGRESS.unpack(progress)
                if step != last_step:
                    last_step, step_started = step, time.monotonic()
                if time.monotonic() > step_started + seconds_allowed:
                    return "timeout", _running_test(progress)
                if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    return None  # it is dead, and something that it started holds the pipe
                continue
            data = os.read(pipe, 65536)
            if not data:
                return None
            *lines, unread = (unread + data).split(b"\n")
            for kind, *fields in map(json.loads, lines):
                if kind == "end":
                    ending, test = fields
                    return ending, test
                (self.imports,) = fields  # the only other message is "imports"

    def _preload(self) -> bool:
        """Import the libraries that a child needed, once for all. False if forking is now unsafe."""
        names = [name for name in self.imports if name not in sys.modules]
        self.imports = []
        if not names:
            return True
        for name in names:
            with contextlib.suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                importlib.import_module(name)
        gc.freeze()
        return threading.active_count() == 1 and not _project_is_imported()


def _running_test(progress: mmap.mmap) -> object:
    _, number, _ = _PROGRESS.unpack(progress)
    return None if number == _UNKNOWN else _TESTS[number]


def _project_is_imported() -> bool:
    return any(map(_in_project, module_files().values()))


def _in_project(file: str) -> bool:
    return os.path.realpath(file).startswith(ROOT + os.sep)


class _Early:
    """Configuring pytest costs more than a small collection, so do it once, unless it runs project code.

    A throwaway fork configures pytest first, to find out. Its exit code is 0 if the server can follow.
    """

    def __init__(self) -> None:
        self.child: _Child | None = None
        self.unwanted: set[str] = set()  # the functions and classes that the child need not collect
        self._is_throwaway = False

    def before_conftests(self) -> None:
        if _project_is_imported():  # pytest or a plugin depends on it
            _send(_CHANNEL, "unusable", None)
            _exit(0)
        throwaway = fork()
        if throwaway == 0:
            self._is_throwaway = True
            sys.addaudithook(self._stop_at_project_code)
            return
        _, status = os.waitpid(throwaway, 0)
        if status != 0:  # configuring cannot be shared, so each child does it
            self._serve()

    def before_collection(self) -> None:
        if self._is_throwaway:
            _exit(threading.active_count() > 1 or _project_is_imported())
        if self.child is None:
            self._serve()

    @staticmethod
    def _stop_at_project_code(event: str, arguments: tuple[Any, ...]) -> None:
        file = getattr(arguments[0], "co_filename", "") if event == "exec" else ""
        if os.path.isabs(file) and _in_project(file):
            _exit(1)

    def _serve(self) -> None:
        self.child = _SERVER.serve()
        files, tests = self.child.request["files"], self.child.request["tests"]
        RECORDER.select(files, tests)
        if tests and not files:
            self.unwanted = _TEST_NAMES.difference(*(name for _, name, _ in tests))


_SERVER = _Server()
_EARLY = _Early()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests() -> Wrapper:
    if not _SETTINGS["warm"]:
        _EARLY.before_conftests()
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection() -> Wrapper:
    if not _SETTINGS["warm"]:
        _EARLY.before_collection()
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name: str) -> list[object] | None:
    return [] if name in _EARLY.unwanted else None


def _swap_in_fault(child: _Child) -> None:
    """Ends the child if the fault cannot be put into the code that is already imported."""
    path, line = child.request["fault"]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _SERVER.swappers[path].swap(line)
    except CannotSwap:
        child.end("unusable")
    except SyntaxError:
        child.end("invalid")


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> NoReturn:
    items = dict(zip(RECORDER.planned, session.items))
    direct = Direct(session.config, session.items)
    if child := _EARLY.child:  # an early server has forked already, and `run` never returns
        if child.request["learn"]:  # the client wants these tests' libraries loaded for later trials
            child.report_imports()
        child.run(session, direct, list(items.items()))
    child = _SERVER.serve()  # a warm server waits here
    cap_memory()
    request = child.request
    if request["fault"]:
        _swap_in_fault(child)
    files = set(request["files"])
    tests = ids_from_json(request["tests"])
    if not items.keys() >= set(tests):
        child.end("unusable")
    chosen = tests or [test for test in items if not files or test.path in files]
    child.run(session, direct, [(test, items[test]) for test in chosen])

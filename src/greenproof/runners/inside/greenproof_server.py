"""Turns pytest into a server that forks for each trial. runners/pytest/forks.py is its client.

A warm server stops after collection, and its children swap the mutant in. An early one stops before
any of the project is imported, and its children import the mutant from disk. The server itself never
runs a test, so every child starts clean.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import select
import signal
import sys
import threading
import time
import warnings
from typing import Any, NoReturn

import pytest
from greenproof_direct import Direct
from greenproof_plugin import JOB, RECORDER, ROOT, TestId, Wrapper, cap_memory
from greenproof_swap import CannotSwap, Swapper

# Taken before pytest's capture replaces standard input.
_CHANNEL = os.dup(0)
_REQUESTS = os.fdopen(_CHANNEL, "rb")
for _descriptor in (0, 1, 2):
    os.dup2(os.open(os.devnull, os.O_RDWR), _descriptor)
_SETTINGS = json.loads(_REQUESTS.readline())
_SECONDS = {(path, tuple(name), parameters): s for (path, name, parameters), s in _SETTINGS["seconds"]}
_SLOWER = 10  # how many times its usual time a test may take
_CPU_SLACK, _WALL_SLACK = 0.25, 3.0
# Tests patch these.
_write, _dumps, _exit, _set_timer, _getpid = os.write, json.dumps, os._exit, signal.setitimer, os.getpid


def _send(descriptor: int, *message: object) -> None:
    data = _dumps(message).encode() + b"\n"
    while data:
        data = data[_write(descriptor, data) :]


class _Child:
    """One trial, in its own process."""

    def __init__(self, request: dict[str, Any], pipe: int) -> None:
        self.request = request
        self._pipe = pipe
        self._pid = _getpid()
        self._red = False
        self._allow(None, _SETTINGS["startup_seconds"])
        RECORDER.emit = self._on_event  # type: ignore[method-assign]

    def _allow(self, test: TestId | None, usual_seconds: float) -> None:
        """Processor time catches a loop quickly, even on a busy machine; the clock catches a wait."""
        seconds = _SLOWER * usual_seconds + self.request["slack"]
        _set_timer(signal.ITIMER_PROF, seconds + _CPU_SLACK)
        _send(self._pipe, "start", test, seconds + _WALL_SLACK)

    def _on_event(self, *event: Any) -> None:
        if event[0] == "end":
            self._red = event[2] in ("failed", "crashed")
        elif event[0] == "load" and not event[2]:
            self.end("failed", event[1])

    def run(self, session: Any, direct: Direct, tests: list[tuple[TestId, Any]]) -> NoReturn:
        hooked = [item for _, item in tests if not direct.takes(item)]
        following = iter([*hooked[1:], None])
        for test, item in tests:
            self._allow(test, _SECONDS.get(test, _SETTINGS["slowest_seconds"]))
            if direct.takes(item):
                self._red = not direct.passes(item)
            else:
                item.repr_failure = lambda *given, **named: "failed"  # a real traceback costs most of a kill
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=next(following))
            if self._red:
                with contextlib.suppress(BaseException):  # let fixtures stop what they started
                    session._setupstate.teardown_exact(None)
                self.end("failed", test)
        self.end("passed")

    def report_imports(self) -> None:
        scratch = os.path.dirname(os.path.dirname(JOB["out"]))
        files = {
            name: vars(m).get("__file__") for name, m in list(sys.modules.items()) if type(m) is type(sys)
        }
        _send(
            self._pipe,
            "imports",
            [name for name, file in files.items() if file and not file.startswith(scratch)],
        )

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
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # 3.12 warns of threads that C libraries start and handle
                pid = os.fork()
            if pid == 0:
                os.setpgid(0, 0)
                os.close(reading)
                _REQUESTS.close()
                return _Child(request, writing)
            os.close(writing)
            answer = self._supervise(pid, reading)
            _send(_CHANNEL, *(answer if self._preload() else ("unusable", None)))
        return _exit(0)

    def _supervise(self, pid: int, pipe: int) -> tuple[str, object]:
        test, answer, unread = None, None, b""
        deadline = time.monotonic() + _WALL_SLACK * 10
        while answer is None:
            if not select.select([pipe], [], [], min(0.5, max(0, deadline - time.monotonic())))[0]:
                if time.monotonic() > deadline:
                    answer = ("timeout", test)
                elif os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    break  # it is dead, and something that it started holds the pipe
                continue
            data = os.read(pipe, 65536)
            if not data:
                break
            *lines, unread = (unread + data).split(b"\n")
            for kind, *fields in map(json.loads, lines):
                if kind == "start":
                    test, deadline = fields[0], time.monotonic() + fields[1]
                elif kind == "imports":
                    self.imports = fields[0]
                else:
                    answer = (fields[0], fields[1])
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(pid, signal.SIGKILL)
        status = os.waitpid(pid, 0)[1]
        os.close(pipe)
        looped = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        return answer or ("timeout" if looped else "failed", test)

    def _preload(self) -> bool:
        """Import the libraries that a child needed, once for all. False if that spoilt the server."""
        names, self.imports = [name for name in self.imports if name not in sys.modules], []
        for name in names:
            with contextlib.suppress(Exception), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                importlib.import_module(name)
        if names:
            gc.freeze()
        return not names or (threading.active_count() == 1 and not _project_is_imported())


def _project_is_imported() -> bool:
    files = (
        vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is type(sys)
    )
    return any(file and os.path.realpath(file).startswith(ROOT + os.sep) for file in files)


_SERVER = _Server()
_EARLY_CHILD: list[_Child] = []


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests() -> Wrapper:
    if not _SETTINGS["warm"]:
        if _project_is_imported():  # pytest or a plugin depends on it
            _send(_CHANNEL, "unusable", None)
            _exit(0)
        child = _SERVER.serve()
        _EARLY_CHILD.append(child)
        RECORDER.select(child.request["files"], child.request["tests"])
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> NoReturn:
    items = dict(zip(RECORDER.planned, session.items))
    direct = Direct(session.config, session.items)
    if _EARLY_CHILD:
        child = _EARLY_CHILD[0]
        if child.request["learn"]:
            child.report_imports()
        child.run(session, direct, list(items.items()))
    child = _SERVER.serve()
    cap_memory()
    request = child.request
    if request["fault"]:
        path, line = request["fault"]
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _SERVER.swappers[path].swap(line)
        except CannotSwap:
            child.end("unusable")
        except SyntaxError:
            child.end("invalid")
    files = set(request["files"])
    tests = [(path, tuple(name), parameters) for path, name, parameters in request["tests"]]
    if not items.keys() >= set(tests):
        child.end("unusable")
    child.run(
        session, direct, [(test, items[test]) for test in tests or items if not files or test[0] in files]
    )

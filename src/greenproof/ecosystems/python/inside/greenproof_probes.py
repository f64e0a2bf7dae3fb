"""The pytest plugin that reruns chosen tests with one thing varied, and tells what the source did in each.

A variation is, for example, a wrong expected value on one line, or pytest hidden from the source. Each
request gets a fork, made before the project is imported, so a variation acts on import-time code too.

Three parts do the work. `Expectations` rewrites the test files as they load, so that it can swap an expected
value. `Watcher` records what the source does. `RECORDER`, our main plugin, selects tests and gives outcomes.
"""

from __future__ import annotations

import random
import sys
from typing import Any, NoReturn

import pytest
from greenproof_expecting import Expectations
from greenproof_forking import Channel, leave
from greenproof_ids import ids_from_json
from greenproof_job import cap_memory
from greenproof_layout import Layout
from greenproof_plugin import RECORDER, Wrapper
from greenproof_watch import Watcher

_CHANNEL = Channel()  # before pytest's capture replaces standard input
# pytest's importer would load the test files before `Expectations` could, so make it find nothing.
# It is not removed from `sys.meta_path`, since the source may look for it there.
for _finder in sys.meta_path:
    if type(_finder).__module__.startswith("_pytest."):
        _finder.find_spec = lambda *arguments, **keywords: None  # type: ignore[method-assign]


class _Run:
    """One request: the chosen tests, in the order given, under one variation."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._tests = ids_from_json(request["tests"])
        # For each test, the line whose expected value is to be made wrong; 0 for none.
        self._wrong_at = dict(zip(self._tests, request["wrong_at"]))
        self._ending: dict[str, object] = {"outcome": "missing"}
        self._names = {part for test in self._tests for part in test.name}
        layout = Layout(request["layout"])
        files = {test.path for test in self._tests}
        self._expectations = Expectations(lambda file: layout.path_of(file) in files, self.is_unwanted)
        self.watcher = Watcher(layout, self._expectations, request)
        RECORDER.select([], request["tests"])
        RECORDER.emit = self._on_event  # type: ignore[method-assign]
        cap_memory()
        _seed()

    def is_unwanted(self, name: str) -> bool:
        """Whether it names a test that was not chosen, and so need not be collected."""
        return name.lower().startswith("test") and name not in self._names

    def _on_event(self, *event: Any) -> None:
        kind, *details = event
        if kind == "end":
            _, outcome, seconds, *_ = details
            self._ending = {"outcome": outcome, "seconds": seconds}

    def run(self, session: Any) -> NoReturn:
        """Sends what was seen during collection, and then one message for each test."""
        _CHANNEL.send({**self.watcher.take(), "search_path": sys.path})
        items = dict(zip(RECORDER.planned, session.items))
        collected = [test for test in self._tests if test in items]
        for position, test in enumerate(collected, start=1):
            item = items[test]
            following = items[collected[position]] if position < len(collected) else None
            # Describing a failure is slow, and nobody reads it.
            item.repr_failure = item._repr_failure_py = lambda *arguments, **keywords: "failed"
            self._expectations.begin_test(self._wrong_at.get(test, 0))
            _seed()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            seen = {**self.watcher.take(), **self._expectations.seen()}
            _CHANNEL.send({**seen, **self._ending, "test": test})
        leave(0)


def _seed() -> None:
    for generator in filter(None, (random, sys.modules.get("numpy.random"))):
        generator.seed(0)


_run: _Run  # set in each fork, before any other hook is called


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests() -> Wrapper:
    global _run  # noqa: PLW0603 - pytest calls its hooks as plain functions
    request = _CHANNEL.serve()  # the parent stays in here, forking for each request; only a fork returns
    _run = _Run(request)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name: str) -> list[object] | None:
    return [] if _run.is_unwanted(name) else None


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_fixture_setup() -> Wrapper:
    with _run.watcher.watching():
        yield


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call() -> Wrapper:
    with _run.watcher.watching():
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> NoReturn:
    _run.run(session)

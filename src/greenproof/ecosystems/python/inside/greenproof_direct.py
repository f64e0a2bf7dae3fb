"""Calls plain tests directly. pytest's hooks cost about a millisecond a test, often more than the test.

A test is plain if it has no fixture and no mark but its parameters, and no hook that we do not know
could take part in it. What pytest itself adds to such a test's outcome is done here instead.
"""

from __future__ import annotations

import inspect
import logging
import os
import sys
import threading
import unittest
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import pytest

_HOOKS = ("protocol", "setup", "call", "teardown", "makereport")
# Modules whose hooks act only on tests with their own fixtures or marks, or only on reports.
_HARMLESS_PLUGINS = (
    "_pytest.",
    "greenproof_",
    "xdist.",
    "pytest_cov.",
    "pytest_benchmark.",
    "pytest_codspeed.",
    "anyio.",
    "_hypothesis_pytestplugin",
    "pytest_asyncio.",
    "pytest_timeout",
    "syrupy",
)
_CLASS_HOOKS = frozenset({"setUpClass", "tearDownClass", "doClassCleanups"})


class _StrictLog(logging.Handler):
    """Under pytest, a log call with wrong arguments fails the test."""

    def emit(self, record: logging.LogRecord) -> None:
        self.format(record)


class _Result(unittest.TestResult):
    """It formats no traceback, which would take longer than the failing test itself."""

    def _exc_info_to_string(self, error: object, test: object) -> str:
        return ""


def _run_case(kind: type[unittest.TestCase], name: str) -> None:
    result = _Result()
    result.failfast = True
    kind(name).run(result)
    assert result.wasSuccessful()


def _call_of(item: Any) -> Callable[[], object] | None:
    """A call that runs the test without pytest; None unless the test is plain."""
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    fixtures = set(getattr(item, "fixturenames", ())) - {"request"}
    if type(item).__name__ == "TestCaseFunction" and getattr(item, "cls", None) is not None:
        return _call_of_method(item, fixtures)
    if type(item) is pytest.Function and not inspect.iscoroutinefunction(item.obj):
        return _call_of_function(item, fixtures)
    return None


def _call_of_method(item: Any, fixtures: set[str]) -> Callable[[], object] | None:
    """For a method of a `TestCase`. pytest gives each such class fixtures named `unittest_...`."""
    own_classes = [base for base in item.cls.__mro__ if base not in (unittest.TestCase, object)]
    if any(_CLASS_HOOKS.intersection(vars(base)) for base in own_classes):
        return None
    if not all(name.lstrip("_").startswith("unittest_") for name in fixtures):
        return None
    return partial(_run_case, item.cls, item.name)


def _call_of_function(item: Any, fixtures: set[str]) -> Callable[[], object] | None:
    """pytest counts a parameter as a fixture. One that is passed on as it is needs no help from pytest."""
    values = item.callspec.params if hasattr(item, "callspec") else {}
    info = item._fixtureinfo
    passed_as_is = {
        name
        for name in values
        if info.name2fixturedefs[name][-1].func.__name__ == "get_direct_param_fixture_func"
    }
    if not passed_as_is.issuperset({*fixtures, *info.argnames}):
        return None
    return partial(item.obj, **{name: values[name] for name in info.argnames})


class Direct:
    """Knows which of the collected tests are plain, and runs those."""

    def __init__(self, config: Any, items: list[Any]) -> None:
        self._calls: dict[int, Callable[[], object] | None] = {}
        hooks = [getattr(config.hook, f"pytest_runtest_{name}") for name in _HOOKS]
        hooks.append(config.hook.pytest_pyfunc_call)
        owners = {plugin.function.__module__ for hook in hooks for plugin in hook.get_hookimpls()}
        try:
            from _pytest.warnings import catch_warnings_for_item

            self._filters = partial(catch_warnings_for_item, config, config.hook, "runtest", None)
            with self._filters():
                if all(owner.startswith(_HARMLESS_PLUGINS) for owner in owners):
                    self._calls = {id(item): _call_of(item) for item in items}
        except (ImportError, AttributeError, KeyError, TypeError):
            pass  # this version of pytest is laid out otherwise, so every test goes through its hooks

    def takes(self, item: Any) -> bool:
        return self._calls.get(id(item)) is not None

    def passes(self, item: Any) -> bool:
        call, handler = self._calls[id(item)], _StrictLog()
        stray_errors: list[object] = []  # exceptions in threads and destructors
        assert call is not None
        hooks = sys.unraisablehook, threading.excepthook
        sys.unraisablehook = threading.excepthook = stray_errors.append
        os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
        logging.root.addHandler(handler)
        try:
            with self._filters():
                returned = call()
                # pytest reports these as warnings, which the project's filters may make errors.
                for stray in stray_errors:
                    kind = "UnhandledThreadException" if hasattr(stray, "thread") else "UnraisableException"
                    warnings.warn(getattr(pytest, f"Pytest{kind}Warning")(), stacklevel=1)
                if returned is not None and hasattr(pytest, "PytestReturnNotNoneWarning"):
                    warnings.warn(pytest.PytestReturnNotNoneWarning(), stacklevel=1)
        except (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest):
            pass
        except BaseException:  # noqa: BLE001 - whatever a test raises fails it
            return False
        finally:
            logging.root.removeHandler(handler)
            sys.unraisablehook, threading.excepthook = hooks
        return True

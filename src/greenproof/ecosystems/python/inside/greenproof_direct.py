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
# These act only on tests with their own fixtures or marks, or only on reports.
_BYSTANDERS = (
    *("_pytest.", "greenproof_", "xdist.", "pytest_cov.", "pytest_benchmark.", "pytest_codspeed."),
    *("anyio.", "_hypothesis_pytestplugin", "pytest_asyncio.", "pytest_timeout", "syrupy"),
)


class _StrictLog(logging.Handler):
    """Under pytest, a log call with wrong arguments fails the test."""

    def emit(self, record: logging.LogRecord) -> None:
        self.format(record)


class _Result(unittest.TestResult):
    def _exc_info_to_string(self, error: object, test: object) -> str:
        return ""


def _run_case(kind: type[unittest.TestCase], name: str) -> None:
    result = _Result()
    result.failfast = True
    kind(name).run(result)
    assert result.wasSuccessful()


def _call_of(item: Any) -> Callable[[], object] | None:
    if any(mark.name != "parametrize" for mark in item.iter_markers()):
        return None
    kind, fixtures = getattr(item, "cls", None), set(getattr(item, "fixturenames", ())) - {"request"}
    if type(item).__name__ == "TestCaseFunction" and kind is not None:
        shared = any(
            name in vars(base)
            for base in kind.__mro__[:-1]
            if base is not unittest.TestCase
            for name in ("setUpClass", "tearDownClass", "doClassCleanups")
        )
        plain = not shared and all(name.lstrip("_").startswith("unittest_") for name in fixtures)
        return partial(_run_case, kind, item.name) if plain else None
    if type(item) is not pytest.Function or inspect.iscoroutinefunction(item.obj):
        return None
    given = item.callspec.params if hasattr(item, "callspec") else {}
    info = item._fixtureinfo
    direct = {
        name
        for name in given
        if info.name2fixturedefs[name][-1].func.__name__ == "get_direct_param_fixture_func"
    }
    if not fixtures <= direct or not direct.issuperset(info.argnames):
        return None
    return partial(item.obj, **{name: given[name] for name in info.argnames})


class Direct:
    def __init__(self, config: Any, items: list[Any]) -> None:
        self._calls: dict[int, Callable[[], object] | None] = {}
        hooks = [getattr(config.hook, f"pytest_runtest_{name}") for name in _HOOKS] + [
            config.hook.pytest_pyfunc_call
        ]
        owners = {taker.function.__module__ for hook in hooks for taker in hook.get_hookimpls()}
        try:
            from _pytest.warnings import catch_warnings_for_item

            self._filters = partial(catch_warnings_for_item, config, config.hook, "runtest", None)
            with self._filters():
                if all(owner.startswith(_BYSTANDERS) for owner in owners):
                    self._calls = {id(item): _call_of(item) for item in items}
        except (ImportError, AttributeError, KeyError, TypeError):
            pass  # this version of pytest is laid out otherwise, so every test goes through its hooks

    def takes(self, item: Any) -> bool:
        return self._calls.get(id(item)) is not None

    def passes(self, item: Any) -> bool:
        call, handler = self._calls[id(item)], _StrictLog()
        strays: list[object] = []  # exceptions in threads and destructors
        assert call is not None
        hooks = sys.unraisablehook, threading.excepthook
        sys.unraisablehook = threading.excepthook = strays.append
        os.environ["PYTEST_CURRENT_TEST"] = f"{item.nodeid} (call)".replace("\0", "(null)")
        logging.root.addHandler(handler)
        try:
            with self._filters():
                returned = call()
                # pytest reports these as warnings, which the project's filters may make errors.
                for stray in strays:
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

"""Calls one of the project's functions with arguments that come as data, and tells what each call did.

It is a program of its own, with no test runner in it unless one is asked for. It is only ever started in
a sandbox without network. Its answers are read as `Answer`, in ecosystems/observations.py.

A request names a function, such as `shop.cart:total`, and lists inputs. The answer for each input has the
result or the exception, the steps taken through changed lines, and the properties that it broke. A property
is an expression that should hold, such as `result >= 0`.
"""

from __future__ import annotations

import contextlib
import dis
import faulthandler
import importlib
import inspect
import io
import itertools
import os
import random
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from greenproof_forking import Channel, leave
from greenproof_frames import underlying
from greenproof_layout import Layout
from greenproof_steps import StepRecorder
from greenproof_values import MOST_YIELDED, built, compact, encoded, named

_MOST_TIMEOUTS = 2
_MEMORY_BYTES = 2**30
_MOST_ITEMS_IN_A_RESULT = 20_000
_MOST_ITEMS_IN_A_VARIABLE = 5000
_EVENTS_WITH_AN_EFFECT = ("socket.", "subprocess.", "os.", "shutil.", "sqlite3.", "smtplib.", "open")


class _TimeIsUp(BaseException):
    pass


class _BadProperty(Exception):
    pass


class _Caller:
    def __init__(self, request: dict[str, Any]) -> None:
        self._properties: list[str] = request["properties"]
        self._note_effects: bool = request["note_effects"]
        self._layout = Layout(request["layout"])
        self.steps = StepRecorder(self._layout, request["empty_tables_up_to"])
        self._had_an_effect = False
        module, _, path = request["function"].partition(":")
        owner, _, name = path.rpartition(".")
        self._globals = vars(importlib.import_module(module))
        holder = named(f"{module}:{owner}") if owner else sys.modules[module]
        self._function = underlying(inspect.getattr_static(holder, name))
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: object) -> None:
        if event.startswith(_EVENTS_WITH_AN_EFFECT):
            self._had_an_effect = True

    def hints(self) -> dict[str, str]:
        annotations = getattr(inspect.unwrap(self._function), "__annotations__", {})
        return {
            name: hint if type(hint) is str else inspect.formatannotation(hint)
            for name, hint in annotations.items()
        }

    def answer(self, arguments: Any) -> dict[str, Any]:
        """Makes one call. `acted` says whether it changed or printed something.

        `table` is the size of the smallest table at hand in changed code that held the result, or 0.
        """
        positional, keywords = _built_arguments(arguments)
        passed_values = [*positional, *keywords.values()]
        state_before = self._state(passed_values)
        self._had_an_effect = False
        sys.stdout = sys.stderr = printed = io.StringIO()
        random.seed(0)
        self.steps.begin_call()
        sys.settrace(self.steps.on_call)
        try:
            result = _run_to_the_end(self._function(*positional, **keywords))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it raises is its answer
            sys.settrace(None)
            return {**self._failure(error), "steps": self.steps.taken()}
        sys.settrace(None)
        data = encoded(result, _MOST_ITEMS_IN_A_RESULT)
        return {
            "value": compact(data),
            "steps": self.steps.taken(),
            "table": self.steps.smallest_table_holding(data),
            "acted": self._had_an_effect
            or bool(printed.tell())
            or state_before != self._state(passed_values),
            "broke": [
                expression for expression in self._properties if self._breaks(expression, arguments, result)
            ],
        }

    def _state(self, passed_values: list[Any]) -> list[Any]:
        """The arguments and the module's variables as data, if effects were asked for."""
        if not self._note_effects:
            return []
        variables = [value for name, value in self._globals.items() if not name.startswith("__")]
        return [encoded(value, _MOST_ITEMS_IN_A_VARIABLE) for value in (*passed_values, *variables)]

    def _breaks(self, expression: str, arguments: Any, result: object) -> bool:
        positional, keywords = _built_arguments(arguments)  # anew, since the call may have changed them
        bound = inspect.signature(self._function).bind(*positional, **keywords)
        bound.apply_defaults()
        try:
            return not eval(expression, {**self._globals, **bound.arguments, "result": result})
        except (NameError, SyntaxError) as error:
            raise _BadProperty(f"{expression!r} cannot be evaluated: {error}") from error
        except Exception:  # noqa: BLE001 - the result is not of the kind that the property speaks of
            return True

    def _failure(self, error: BaseException) -> dict[str, Any]:
        """An error counts as a refusal if a `raise` statement made it, and not a slip such as `1 / 0`."""
        last_changed_line = None
        on_purpose = False
        traceback = error.__traceback__
        while traceback is not None:
            code = traceback.tb_frame.f_code
            home = self._layout.home(code)
            if traceback.tb_lineno in home.changed:
                last_changed_line = (home.path, traceback.tb_lineno)
            on_purpose = code.co_code[traceback.tb_lasti] == dis.opmap["RAISE_VARARGS"]
            traceback = traceback.tb_next
        return {"raised": type(error).__name__, "refused": on_purpose, "place": last_changed_line}


def _built_arguments(arguments: Any) -> tuple[list[Any], dict[str, Any]]:
    """Turns one input from data into a call's positional and keyword arguments."""
    _, how_many_by_position, parts = arguments
    count = int(how_many_by_position)
    pairs = [built(part) for part in parts]
    return [value for _, value in pairs[:count]], dict(pairs[count:])


def _run_to_the_end(result: Any) -> Any:
    """What a coroutine returns, or the list of what a generator yields. Any other result is as it was."""
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return list(itertools.islice(result, MOST_YIELDED)) if inspect.isgenerator(result) else result


def _answers(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    caller = _Caller(request)
    _limit_memory()
    signal.signal(signal.SIGPROF, _interrupt)
    signal.signal(signal.SIGALRM, _interrupt)
    sys._getframe().f_trace_opcodes = True  # 3.12 reports none unless some frame has asked before
    yield {"hints": caller.hints()}
    timeouts = 0
    for number, arguments in enumerate(request["inputs"]):
        answer = None
        _start_timers(request["call_seconds"], request["clock_seconds"])
        try:
            answer = caller.answer(arguments)
        except _BadProperty as error:
            answer = {"mistake": str(error)}
        except _TimeIsUp:
            sys.settrace(None)
            timeouts += 1
        except Exception:  # noqa: BLE001 - these arguments cannot be built on this side
            sys.settrace(None)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if answer:
            yield {**answer, "number": number, "new_steps": caller.steps.take_new_steps()}
        if timeouts >= _MOST_TIMEOUTS:
            return
    yield {"is_last": True}


def _limit_memory() -> None:
    with open("/proc/self/statm") as statm:
        in_use = int(statm.read().split()[0]) * resource.getpagesize()
    with contextlib.suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_AS, (in_use + _MEMORY_BYTES, in_use + _MEMORY_BYTES))


def _start_timers(processor_seconds: float, clock_seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)
    signal.setitimer(signal.ITIMER_REAL, clock_seconds)  # for a call that sleeps or waits
    # A call can swallow those, or be deep in C. This one ends the process.
    faulthandler.dump_traceback_later(2 * clock_seconds, exit=True, file=2)


def _interrupt(number: int, frame: object) -> None:
    raise _TimeIsUp


def _import_before_forking(request: dict[str, Any]) -> None:
    sys.path[:] = request["search_path"]
    with contextlib.suppress(Exception, SystemExit):
        importlib.import_module(request["function"].partition(":")[0])


def _run_as_a_test(work: Callable[[], None]) -> None:
    """Does the work inside a pytest test that has no settings or plugins."""
    import tempfile

    import pytest

    class WorkAsAFixture:
        @pytest.fixture
        def calls(self) -> Callable[[], None]:
            return work

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    folder = tempfile.mkdtemp()
    for name, text in (("pytest.ini", ""), ("test_calls.py", "def test_calls(calls):\n    calls()\n")):
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
    sys.argv[:] = ["pytest", folder]
    pytest.main([folder], plugins=[WorkAsAFixture()])


def _main() -> None:
    channel = Channel()
    request = channel.serve(_import_before_forking)

    def send_answers() -> None:
        for answer in _answers(request):
            channel.send(answer)

    try:
        if request["as_a_test"]:
            _run_as_a_test(send_answers)
        else:
            send_answers()
    finally:
        leave(0)


if __name__ == "__main__":
    _main()

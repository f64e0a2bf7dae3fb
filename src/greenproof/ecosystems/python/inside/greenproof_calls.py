"""Calls one of the project's functions with arguments that come as data, and tells what each call did.

It is a program of its own, with no test runner in it unless one is asked for.
It is only ever started in a sandbox without network.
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
from greenproof_layout import Layout, underlying
from greenproof_values import MOST_YIELDED, built, compact, encoded, named

_MOST_TIMEOUTS = 2
_MOST_STEPS = 20_000
_MOST_ENTRIES = 5000
_MEMORY_BYTES = 2**30
_TABLES = (dict, list, tuple)
_READS = {code for name, code in dis.opmap.items() if "LOAD_FAST" in name or name == "LOAD_DEREF"}
_EFFECTS = ("socket.", "subprocess.", "os.", "shutil.", "sqlite3.", "smtplib.", "open")


class _Late(BaseException):
    pass


def _interrupt(number: int, frame: object) -> None:
    raise _Late


class _Steps:
    """The steps that changed lines take in one call, and the tables that they have at hand."""

    def __init__(self, layout: Layout, emptied: int) -> None:
        self._layout = layout
        self._emptied = emptied  # lasting tables up to this size lose their entries
        self._lasting: dict[int, tuple[Any, Any]] = {}  # each as it was before any call could fill it
        self._numbers: dict[object, int] = {}
        self.places: list[tuple[str, int, bool]] = []  # of each new step, and whether it reads a variable
        self.begin()

    def begin(self) -> None:
        self.taken: set[int] = set()
        self.tables: dict[int, Any] = {}
        self.room = _MOST_STEPS

    def on_call(self, frame: Any, event: str, argument: object) -> Any:
        code = frame.f_code
        home = self._layout.home(code)
        if not home.changed or self.room < 0:
            return None
        owners = [vars(kind) for kind in frame.f_globals.values() if issubclass(type(kind), type)]
        for names in (frame.f_globals, *owners):
            for table in (names.get(name) for name in code.co_names):
                if type(table) in (dict, list, set) and len(table) <= self._emptied:
                    table.clear()
                elif issubclass(type(table), _TABLES):
                    if id(table) not in self._lasting:
                        self._lasting[id(table)] = table, _entries(table)
                    self.tables[id(table)] = self._lasting[id(table)][1]
        given = {id(value) for value in frame.f_locals.values()}
        frame.f_trace_opcodes, last = True, -1

        def on_event(frame: Any, event: str, argument: object) -> Any:
            nonlocal last
            self.room -= 1
            if self.room < 0:
                sys.settrace(None)
            elif event == "opcode":
                step, last = (id(code), last, frame.f_lasti), frame.f_lasti
                if frame.f_lineno in home.changed:
                    if step not in self._numbers:
                        self._numbers[step] = len(self._numbers)
                        self.places.append((home.path, frame.f_lineno, code.co_code[last] in _READS))
                    self.taken.add(self._numbers[step])
            elif event == "return":
                for table in (*frame.f_locals.values(), *code.co_consts):
                    if type(table) in _TABLES and id(table) not in given and table is not argument:
                        self.tables.setdefault(id(table), _entries(table))
            return on_event

        frame.f_trace = on_event  # from 3.13 on, opcodes are only reported to a frame that has one
        frame.f_trace_opcodes = True
        return on_event

    def holding(self, data: Any) -> int:
        """The size of the smallest table that holds a value, or 0."""
        forms = (data, str(data))
        holders = (
            table for table in self.tables.values() if any(form in row for row in table for form in forms)
        )
        return min(map(len, holders), default=0)


def _entries(table: Any) -> list[list[Any]]:
    """Each entry as data, with its own parts if it is a row."""
    rows = itertools.islice(dict.values(table) if isinstance(table, dict) else table, _MOST_ENTRIES)
    datas = (encoded(row, 100) for row in rows)
    return [
        [data, *(data[2] if type(data) is list and data[0] in ("tuple", "list") else ())] for data in datas
    ]


class _Caller:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
        self._layout = Layout(request["layout"])
        self._steps = _Steps(self._layout, request["emptied"])
        self._acted = False
        module, _, path = request["function"].partition(":")
        owner, _, name = path.rpartition(".")
        self._names = vars(importlib.import_module(module))
        holder = named(f"{module}:{owner}") if owner else sys.modules[module]
        self._function = underlying(inspect.getattr_static(holder, name))
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: object) -> None:
        self._acted |= event.startswith(_EFFECTS)

    def hints(self) -> dict[str, str]:
        notes = getattr(inspect.unwrap(self._function), "__annotations__", {})
        return {name: n if type(n) is str else inspect.formatannotation(n) for name, n in notes.items()}

    def answer(self, arguments: Any) -> dict[str, Any]:
        pairs, count = [built(pair) for pair in arguments[2]], int(arguments[1])
        positional, keywords = [value for _, value in pairs[:count]], dict(pairs[count:])
        before, self._acted = self._state(pairs), False
        sys.stdout = sys.stderr = printed = io.StringIO()
        random.seed(0)
        self._steps.begin()
        sys.settrace(self._steps.on_call)
        try:
            result = _settled(self._function(*positional, **keywords))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it raises is its answer
            sys.settrace(None)
            answer = self._failure(error)
        else:
            sys.settrace(None)
            data = encoded(result, 20_000)
            answer = {
                "value": compact(data),
                "table": self._steps.holding(data),
            }
            answer["acted"] = self._acted or bool(printed.tell()) or before != self._state(pairs)
            answer["broke"] = [
                text for text in self._request["properties"] if self._breaks(text, arguments, result)
            ]
        return {**answer, "steps": sorted(self._steps.taken) if self._steps.room >= 0 else None}

    def _state(self, pairs: list[Any]) -> Any:
        if not self._request["effects"]:
            return None
        names = {name: held for name, held in self._names.items() if not name.startswith("__")}
        return [encoded(held, 5000) for held in (*pairs, *names.values())]

    def _breaks(self, text: str, arguments: Any, result: object) -> bool:
        pairs, count = [built(pair) for pair in arguments[2]], int(arguments[1])
        bound = inspect.signature(self._function).bind(*(v for _, v in pairs[:count]), **dict(pairs[count:]))
        bound.apply_defaults()
        try:
            return not eval(text, {**self._names, **bound.arguments, "result": result})
        except (NameError, SyntaxError) as error:
            raise _Misstated(f"{text!r} cannot be evaluated: {error}") from error
        except Exception:  # noqa: BLE001 - the result is not of the kind that the property speaks of
            return True

    def _failure(self, error: BaseException) -> dict[str, Any]:
        place, stated, traceback = None, False, error.__traceback__
        while traceback is not None:
            code = traceback.tb_frame.f_code
            home = self._layout.home(code)
            place = (home.path, traceback.tb_lineno) if traceback.tb_lineno in home.changed else place
            stated = code.co_code[traceback.tb_lasti] == dis.opmap["RAISE_VARARGS"]
            traceback = traceback.tb_next
        return {"raised": type(error).__name__, "refused": stated, "place": place}

    def new_places(self) -> list[tuple[str, int, bool]]:
        places, self._steps.places = self._steps.places, []
        return places


class _Misstated(Exception):
    pass


def _settled(result: Any) -> Any:
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return list(itertools.islice(result, MOST_YIELDED)) if inspect.isgenerator(result) else result


def _answers(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    caller, late = _Caller(request), 0
    with open("/proc/self/statm") as statm:
        most = int(statm.read().split()[0]) * resource.getpagesize() + _MEMORY_BYTES
    with contextlib.suppress(ValueError):  # it is lower already
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
    signal.signal(signal.SIGPROF, _interrupt)
    signal.signal(signal.SIGALRM, _interrupt)
    sys._getframe().f_trace_opcodes = True  # 3.12 reports none unless some frame has asked before
    yield {"hints": caller.hints()}
    for number, arguments in enumerate(request["inputs"]):
        signal.setitimer(signal.ITIMER_PROF, request["call_seconds"])
        signal.setitimer(signal.ITIMER_REAL, request["clock_seconds"])  # for a call that sleeps or waits
        # A call can swallow those, or be deep in C. This one ends the process.
        faulthandler.dump_traceback_later(2 * request["clock_seconds"], exit=True, file=2)
        try:
            answer = caller.answer(arguments)
        except _Misstated as error:
            answer = {"mistake": str(error)}
        except (_Late, Exception) as error:  # noqa: BLE001 - these arguments cannot be built on this side
            sys.settrace(None)
            late, answer = late + isinstance(error, _Late), None
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        if answer:
            yield {**answer, "number": number, "places": caller.new_places()}
        if late >= _MOST_TIMEOUTS:
            return
    yield {"is_last": True}


def _load(request: dict[str, Any]) -> None:
    sys.path[:] = request["search_path"]
    with contextlib.suppress(Exception, SystemExit):
        importlib.import_module(request["function"].partition(":")[0])


def _as_a_test(work: Callable[[], None]) -> None:
    import tempfile

    import pytest

    class Lender:
        @pytest.fixture
        def calls(self) -> Callable[[], None]:
            return work

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    folder = tempfile.mkdtemp()
    for name, text in (("pytest.ini", ""), ("test_calls.py", "def test_calls(calls):\n    calls()\n")):
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
    sys.argv[:] = ["pytest", folder]
    pytest.main([folder], plugins=[Lender()])


def _tell() -> None:
    for answer in _answers(_request):
        _channel.send(answer)


if __name__ == "__main__":
    _channel = Channel()
    _request = _channel.serve(_load)
    try:
        if _request["as_a_test"]:
            _as_a_test(_tell)
        else:
            _tell()
    finally:
        leave(0)

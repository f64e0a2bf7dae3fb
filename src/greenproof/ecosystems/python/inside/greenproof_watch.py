"""Watches what the project's source does in a test: its calls, its changed lines and the files it opens.

A trace function adds no frame to the stack, so code that looks at its callers sees what it always does.
"""

from __future__ import annotations

import contextlib
import dis
import inspect
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from types import CodeType
from typing import Any

from greenproof_comparing import METHODS, comparison
from greenproof_disguise import Disguise
from greenproof_expecting import Expectations
from greenproof_layout import Layout, function_of, paused, returned
from greenproof_values import MOST_YIELDED, compact, encoded

_COMPARE = dis.opmap["COMPARE_OP"]
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_MOST_CALLS, _MOST_OF_ONE = 40, 24  # recorded for a test, and for one function in it
_ROOM, _ROOM_FOR_AN_ITEM, _ROOM_FOR_MODELS = 1000, 50, 200_000
_getframe, _clock = sys._getframe, time.perf_counter  # tests patch these


class TooSlow(BaseException):
    """Named in ecosystems/python/probing.py."""


class Watcher:
    """An entry is a call into the source from anywhere else, an import included."""

    def __init__(self, layout: Layout, expectations: Expectations, request: dict[str, Any]) -> None:
        self._layout = layout
        self._expectations = expectations
        self._disguise = Disguise(layout) if request["disguise"] else None
        self._models: bool = request["models"]
        self._wanted = set(request["functions"])
        self._functions: dict[Any, tuple[str, Any]] = {}
        self._foreign: set[str] = set()  # files outside the project
        self._importing: object = None  # the code of the module for whose sake the trace is on
        self._entry: Any = None
        self._comparing: Any = None  # the frame of the last `==` or `in` that test code asked for
        self._open: dict[Any, dict[str, Any]] = {}  # the calls under way, by frame
        self._busy = False
        self._variables, self._folder = dict(os.environ), os.getcwd()
        self._patience: float = request["patience"]  # processor seconds for one entry; 0 for no limit
        if self._patience:
            signal.signal(signal.SIGPROF, self._interrupt)
        self._begin()
        sys.addaudithook(self._audit)

    def _begin(self) -> None:
        self._calls: list[dict[str, Any]] = []
        self._counts: Counter[Any] = Counter()
        self._resumed: dict[Any, dict[str, Any]] = {}  # generators and coroutines, by frame
        self._lines: set[tuple[str, int]] = set()
        self._opened: dict[tuple[str, str], dict[str, Any]] = {}
        self._facts: dict[str, Any] = {}

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The runner's own work is left out, since a trace makes every call dearer. Imports are always in."""
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)
            self._stop_waiting()
            if self._disguise:
                self._disguise.take_off()

    def _stop_waiting(self) -> None:
        if self._patience:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, number: int, frame: object) -> None:
        for call in self._open.values():
            call["raised"] = TooSlow.__name__
        raise TooSlow

    def take(self) -> dict[str, Any]:
        """What was seen since the last time."""
        if self._disguise:
            self._disguise.take_off()
        self._entry, self._open = None, {}
        seen = {"calls": self._calls, "lines": sorted(self._lines), "opened": list(self._opened.values())}
        seen |= self._facts
        self._begin()
        return seen

    def _on_call(self, frame: Any, event: str, argument: object) -> Any:
        code = frame.f_code
        if code.co_name in METHODS and self._entry is None and self._was_written_for_the_project(frame):
            self._comparing = frame
            if not self._layout.home(code).is_source:
                return self._on_event
        if code.co_filename in self._foreign and not (self._models and code.co_name == "predict"):
            return None
        home = self._layout.home(code)
        if not home.path:
            self._foreign.add(code.co_filename)
        if not (home.is_source or code is self._importing or (self._models and code.co_name == "predict")):
            return None
        if code is self._importing and not home.is_source:
            frame.f_trace_lines = False
            return self._on_event
        entry = self._entry is None
        if entry:
            self._entry = frame
        told = entry or self._models or code.co_name in self._wanted
        if frame in self._resumed:
            self._open[frame] = self._resumed[frame]
        elif told or (home.changed and not any(call["can_repeat"] for call in self._open.values())):
            self._record(frame, entry)
        if entry and self._disguise:
            self._disguise.put_on()
        if entry and self._patience and code.co_name != "<module>":
            signal.setitimer(signal.ITIMER_PROF, self._patience)
        frame.f_trace_lines = bool(home.changed)
        return self._on_event if entry or home.changed or frame in self._open else None

    def _was_written_for_the_project(self, frame: Any) -> bool:
        """A dataclass's methods are made from text."""
        wanted = frame.f_code.co_filename == "<string>" or self._layout.home(frame.f_code).is_source
        return wanted and len(self._facts.get("comparisons", ())) < _MOST_OF_ONE

    def _record(self, frame: Any, entry: bool) -> None:
        code = frame.f_code
        unnamed = code.co_name.startswith("<") and not (entry and code.co_name == "<lambda>")
        # The first call of each function is always recorded.
        full = self._counts[code] >= (_MOST_OF_ONE if self._models or len(self._calls) < _MOST_CALLS else 1)
        if unnamed or full or not code.co_flags & inspect.CO_NEWLOCALS:
            return
        self._counts[code] += 1
        if code not in self._functions:
            try:
                self._functions[code] = function_of(frame)
            except Exception:  # noqa: BLE001 - a proxy that cannot be looked into
                self._functions[code] = "", None
        name, function = self._functions[code]
        positional, keywords = (
            [["pair", "", [key, self._data(value)]] for key, value in given]
            for given in _arguments(frame, function)
        )
        special = code.co_name.startswith("__") and code.co_name != "__call__"
        self._open[frame] = call = {
            "function": name or f":{code.co_name}",
            "place": (self._layout.home(code).path, code.co_firstlineno),
            "entry": entry,
            "arguments": ["arguments", str(len(positional)), positional + keywords],
            "can_repeat": bool(name) and not special and "['opaque', " not in str(positional + keywords),
        }
        call["started"] = _clock()
        self._calls.append(call)
        if code.co_flags & _RESUMABLE:
            self._resumed[frame] = call
        if code.co_flags & inspect.CO_GENERATOR:
            call["value"] = ["list", "", []]

    def _data(self, value: object) -> Any:
        return compact(encoded(value, _ROOM_FOR_MODELS if self._models else _ROOM))

    def _on_event(self, frame: Any, event: str, argument: Any) -> Any:
        home = self._layout.home(frame.f_code)
        if event == "line" and frame.f_lineno in home.changed:
            self._lines.add((home.path, frame.f_lineno))
            for call in self._open.values():
                call["runs_change"] = True
        elif event == "exception":
            if frame in self._open:
                self._open[frame]["raised"] = argument[0].__name__
            if home.changed and argument[0] is AssertionError and self._came_from_a_test(argument[2]):
                self._expectations.caught = home.path, frame.f_lineno
        elif event == "return":
            if frame is self._entry:
                self._entry = None
                self._stop_waiting()
                if self._disguise:
                    self._disguise.loosen()
            if frame.f_code is self._importing:
                self._importing = None
                sys.settrace(None)
                if self._disguise:
                    self._disguise.take_off()
            ended = self._open.pop(frame, {})
            if ended:
                ended["seconds"] = max(0, _clock() - ended["started"])
            if ended and returned(frame):
                self._note_result(frame, ended, argument)
            if frame is self._comparing and (told := comparison(frame, argument)):
                place = (home.path, min(home.changed)) if home.changed else None
                self._facts.setdefault("comparisons", []).append({**told, "place": place})
            if home.changed:
                self._judged(frame, (home.path, min(home.changed)), argument)
        return self._on_event

    def _note_result(self, frame: Any, call: dict[str, Any], value: object) -> None:
        """A generator's result is the list of what it has yielded."""
        closed = call.get("raised") == "GeneratorExit"
        call["raised"] = ""
        if not frame.f_code.co_flags & inspect.CO_GENERATOR:
            call["value"] = self._data(value)
        elif paused(frame) and not closed and len(call["value"][2]) < MOST_YIELDED:
            call["value"][2].append(compact(encoded(value, _ROOM_FOR_AN_ITEM)))

    def _came_from_a_test(self, traceback: Any) -> bool:
        homes = []
        while traceback is not None:
            homes.append(self._layout.home(traceback.tb_frame.f_code))
            traceback = traceback.tb_next
        return any(home.path and not home.is_source for home in homes)

    def _judged(self, frame: Any, place: tuple[str, int], verdict: object) -> None:
        """Note a changed method that had the last word on an assertion."""
        code, caller, expectations = frame.f_code, frame.f_back, self._expectations
        compares = caller is not None and caller.f_code.co_code[caller.f_lasti] == _COMPARE
        if verdict is not True or not (compares or code.co_name == "__exit__"):
            return
        given = [value for _, value in _arguments(frame, None)[0]]
        if not compares:
            if any(value is AssertionError for value in given):
                expectations.caught = place
        elif given:
            self._facts.setdefault("compared_at", expectations.line)
            if any(map(expectations.is_wrong, given)):
                self._facts.setdefault("agreed", (place, type(given[0]).__name__))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and sys.gettrace() is None and type(arguments[0]) is CodeType:
            if self._layout.home(arguments[0]).path:
                self._importing = arguments[0]
                sys.settrace(self._on_call)
        elif event == "open":
            self._on_open(*arguments)

    def _on_open(self, file: object, mode: object, flags: int) -> None:
        if self._busy or not isinstance(file, (str, bytes, os.PathLike)) or flags & (os.O_WRONLY | os.O_RDWR):
            return
        self._busy = True
        try:
            self._note_open(os.fsdecode(file), _getframe(2))
        except (OSError, ValueError):
            pass
        finally:
            self._busy = False

    def _note_open(self, file: str, frame: Any) -> None:
        path = self._layout.path_of(file)
        while path and frame is not None:
            # Imports and tracebacks read tests for anyone.
            if str(frame.f_globals.get("__name__")).startswith(("importlib._b", "_frozen_imp", "linecache")):
                return
            home = self._layout.home(frame.f_code)
            if home.path:
                opener = home.path if home.is_source else ""
                if (path, opener) not in self._opened:
                    by = (opener, frame.f_lineno) if opener else None
                    self._opened[path, opener] = {"path": path, "by": by, "handed": self._was_handed(path)}
                return
            frame = frame.f_back

    def _was_handed(self, path: str) -> bool:
        """Whether the test pointed at a file or at a folder above it, by argument, variable or `chdir`."""
        said = str([call["arguments"] for call in self._calls if call["entry"]])
        said += str([value for name, value in os.environ.items() if self._variables.get(name) != value])
        ends = [*path.split("/"), self._layout.root, "'."]
        return os.getcwd() != self._folder or any(f"{end}'" in said or f"{end}/'" in said for end in ends)


def _arguments(frame: Any, function: Any) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
    """What was passed by position and by name, less the defaults."""
    code, held = frame.f_code, frame.f_locals
    names, count = code.co_varnames, code.co_argcount
    extras = iter(names[count + code.co_kwonlyargcount :])
    more = held.get(next(extras), ()) if code.co_flags & inspect.CO_VARARGS else ()
    rest = held.get(next(extras), {}) if code.co_flags & inspect.CO_VARKEYWORDS else {}
    defaults = dict(zip(reversed(names[:count]), reversed(getattr(function, "__defaults__", None) or ())))
    defaults.update(getattr(function, "__kwdefaults__", None) or {})
    positional: list[tuple[str, Any]] = []
    keywords = list(rest.items()) if type(rest) is dict else []
    for place, name in enumerate(names[: count + code.co_kwonlyargcount]):
        fixed = place < (count if more else code.co_posonlyargcount)
        if name in held and (fixed or name not in defaults or held[name] is not defaults[name]):
            (positional if place == len(positional) < count else keywords).append((name, held[name]))
    return positional + [("", value) for value in (more if type(more) is tuple else ())], keywords

"""Records the calls of the project's source that one test makes, with their arguments and results as data.

A trace function feeds it frames. An entry is a call that comes from outside the source, such as from the
test. A call can be repeated if its function can be imported and its arguments can be built again. Each
record is read as a `Call`, in ecosystems/observations.py.
"""

from __future__ import annotations

import inspect
import time
from collections import Counter
from typing import Any

from greenproof_frames import arguments_of, function_of, paused, returned
from greenproof_values import MOST_YIELDED, compact, encoded

_clock = time.perf_counter  # tests patch it
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_MOST_CALLS = 40  # in one test; past that, only a function's first call is recorded
_MOST_CALLS_OF_ONE_FUNCTION = 24
# About how many items a value may hold.
_ROOM = 1000
_ROOM_FOR_A_YIELDED_ITEM = 50
_ROOM_FOR_MODELS = 200_000


class CallLog:
    def __init__(self, records_models: bool) -> None:
        """`records_models` raises the limits, so that machine-learning data sets fit."""
        self._records_models = records_models
        self._functions: dict[Any, tuple[str, Any]] = {}  # by their code
        self._begin()

    def _begin(self) -> None:
        self._calls: list[dict[str, Any]] = []
        self._times_called: Counter[Any] = Counter()
        self._resumable: dict[Any, dict[str, Any]] = {}  # generators and coroutines, by frame
        self.under_way: dict[Any, dict[str, Any]] = {}  # by frame

    def take(self) -> list[dict[str, Any]]:
        """The calls since the last time."""
        calls = self._calls
        self._begin()
        return calls

    def given_by_the_test(self) -> list[Any]:
        return [call["arguments"] for call in self._calls if call["entry"]]

    def is_inside_a_repeatable_call(self) -> bool:
        return any(call["can_repeat"] for call in self.under_way.values())

    def resume(self, frame: Any) -> bool:
        """Says whether the frame is that of a recorded generator or coroutine, which now goes on."""
        if frame not in self._resumable:
            return False
        self.under_way[frame] = self._resumable[frame]
        return True

    def enter(self, frame: Any, path: str, is_entry: bool) -> None:
        code = frame.f_code
        if not self._is_worth_recording(code, is_entry):
            return
        self._times_called[code] += 1
        name, function = self._function_of(frame)
        arguments = arguments_of(frame, function)
        pairs = [
            ["pair", "", [key, self._data(value)]] for key, value in arguments.positional + arguments.keywords
        ]
        is_special = code.co_name.startswith("__") and code.co_name != "__call__"
        has_opaque_argument = "['opaque', " in str(pairs)  # a value that cannot be built again
        call: dict[str, Any] = {
            "function": name or f":{code.co_name}",
            "place": (path, code.co_firstlineno),
            "entry": is_entry,
            "arguments": ["arguments", str(len(arguments.positional)), pairs],
            "can_repeat": bool(name) and not is_special and not has_opaque_argument,
        }
        if code.co_flags & inspect.CO_GENERATOR:
            call["value"] = ["list", "", []]  # of what it yields
        if code.co_flags & _RESUMABLE:
            self._resumable[frame] = call
        self._calls.append(call)
        self.under_way[frame] = call
        call["started"] = _clock()

    def leave(self, frame: Any, value: object) -> None:
        call = self.under_way.pop(frame, None)
        if not call:
            return
        call["seconds"] = max(0, _clock() - call["started"])
        if not returned(frame):
            return
        was_closed = call.get("raised") == "GeneratorExit"
        call["raised"] = ""
        if not frame.f_code.co_flags & inspect.CO_GENERATOR:
            call["value"] = self._data(value)
            return
        _, _, yielded = call["value"]
        if paused(frame) and not was_closed and len(yielded) < MOST_YIELDED:
            yielded.append(compact(encoded(value, _ROOM_FOR_A_YIELDED_ITEM)))

    def _is_worth_recording(self, code: Any, is_entry: bool) -> bool:
        is_a_function = code.co_flags & inspect.CO_NEWLOCALS  # and not a module or a class
        is_named = not code.co_name.startswith("<") or (is_entry and code.co_name == "<lambda>")
        has_room = self._records_models or len(self._calls) < _MOST_CALLS
        most = _MOST_CALLS_OF_ONE_FUNCTION if has_room else 1
        return bool(is_a_function) and is_named and self._times_called[code] < most

    def _function_of(self, frame: Any) -> tuple[str, Any]:
        code = frame.f_code
        if code not in self._functions:
            try:
                self._functions[code] = function_of(frame)
            except Exception:  # noqa: BLE001 - a proxy that cannot be looked into
                self._functions[code] = "", None
        return self._functions[code]

    def _data(self, value: object) -> Any:
        return compact(encoded(value, _ROOM_FOR_MODELS if self._records_models else _ROOM))

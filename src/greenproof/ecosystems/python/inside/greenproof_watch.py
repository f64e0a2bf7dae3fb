"""Watches what the project's source does in a test: its calls, its changed lines and the files it opens.

A trace function adds no frame to the stack, so code that looks at its callers sees what it always does.
What is seen is read as a `Trace`, in ecosystems/observations.py.

"Source" is the product's code, as opposed to tests and libraries. A `Home` says where a piece of code
stands: its path in the project, whether it is source, and which of its lines the change touched.

`Expectations` can make a test expect a wrong value on purpose, and its `caught` is the place where changed
code met the failure that followed. `RunnerHider` hides the signs of pytest from the source while that runs.
"""

from __future__ import annotations

import contextlib
import dis
import signal
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

from greenproof_call_log import CallLog
from greenproof_comparing import METHODS, comparison
from greenproof_expecting import Expectations
from greenproof_frames import arguments_of, last_instruction
from greenproof_hiding import RunnerHider
from greenproof_layout import Home, Layout
from greenproof_opening import OpenedFiles

_getframe = sys._getframe  # tests patch it, and so does RunnerHider
_COMPARE = dis.opmap["COMPARE_OP"]
_MOST_COMPARISONS = 24  # recorded for one test


class TooSlow(BaseException):
    """Its name is `TOO_SLOW` in ecosystems/observations.py."""


class Watcher:
    """An *entry* is a call into the source from anywhere else, an import included."""

    def __init__(self, layout: Layout, expectations: Expectations, request: dict[str, Any]) -> None:
        self._layout = layout
        self._expectations = expectations
        self._hider = RunnerHider(layout) if request["hide_runner"] else None
        self._records_models: bool = request["record_models"]  # machine-learning calls, such as `predict`
        self._recorded_names = set(request["record_functions"])
        self._entry_seconds: float = request["call_seconds"]  # of processor time; 0 for no limit
        self._calls = CallLog(self._records_models)
        self._files = OpenedFiles(layout, self._calls.given_by_the_test)
        self._lines: set[tuple[str, int]] = set()
        self._comparisons: list[dict[str, Any]] = []
        self._assertions: dict[str, Any] = {}  # what changed methods did to the test's assertions
        self._library_files: set[str] = set()
        self._importing: object = None  # the code of the module for whose sake the trace is on
        self._entry: Any = None  # the frame of the entry that is under way
        self._comparing: Any = None  # the frame of the last `==` or `in` that test code asked for
        if self._entry_seconds:
            signal.signal(signal.SIGPROF, self._interrupt)
        sys.addaudithook(self._audit)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """The runner's own work is left out, since a trace makes every call dearer. Imports are always in."""
        before = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(before)
            self._stop_timer()
            if self._hider:
                self._hider.show_all()

    def take(self) -> dict[str, Any]:
        """What was seen since the last time."""
        if self._hider:
            self._hider.show_all()
        seen = {
            "calls": self._calls.take(),
            "lines": sorted(self._lines),
            "opened": self._files.take(),
            "comparisons": self._comparisons,
            **self._assertions,
        }
        self._entry = None
        self._lines = set()
        self._comparisons = []
        self._assertions = {}
        return seen

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            file, _, flags = arguments
            self._files.note(file, flags, _getframe().f_back)
        elif event == "exec" and sys.gettrace() is None:
            (code,) = arguments
            if type(code) is CodeType and self._layout.home(code).path:
                self._importing = code
                sys.settrace(self._on_call)

    def _on_call(self, frame: Any, event: str, argument: object) -> Any:
        """The trace function. It gives `_on_event` for a frame of which more must be heard."""
        code = frame.f_code
        if code.co_name in METHODS and self._entry is None and self._is_a_comparison_to_note(code):
            self._comparing = frame
            if not self._layout.home(code).is_source:
                return self._on_event
        is_a_prediction = self._records_models and code.co_name == "predict"  # even a library's
        if code.co_filename in self._library_files and not is_a_prediction:
            return None
        home = self._layout.home(code)
        if not home.path:
            self._library_files.add(code.co_filename)
        if code is self._importing and not home.is_source:
            frame.f_trace_lines = False
            return self._on_event
        if not (home.is_source or is_a_prediction):
            return None

        is_entry = self._entry is None
        if not self._calls.resume(frame) and (is_entry or self._is_an_inner_call_to_record(code, home)):
            self._calls.enter(frame, home.path, is_entry)
        if is_entry:
            self._begin_entry(frame)
        frame.f_trace_lines = bool(home.changed)
        return self._on_event if is_entry or home.changed or frame in self._calls.under_way else None

    def _is_a_comparison_to_note(self, code: CodeType) -> bool:
        is_generated = code.co_filename == "<string>"  # as a dataclass's methods are
        has_room = len(self._comparisons) < _MOST_COMPARISONS
        return (is_generated or self._layout.home(code).is_source) and has_room

    def _is_an_inner_call_to_record(self, code: CodeType, home: Home) -> bool:
        if self._records_models or code.co_name in self._recorded_names:
            return True
        # Changed code is probed through the outermost call that can be made again.
        return bool(home.changed) and not self._calls.is_inside_a_repeatable_call()

    def _begin_entry(self, frame: Any) -> None:
        self._entry = frame
        if self._hider:
            self._hider.hide()
        if self._entry_seconds and frame.f_code.co_name != "<module>":
            signal.setitimer(signal.ITIMER_PROF, self._entry_seconds)

    def _stop_timer(self) -> None:
        if self._entry_seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, number: int, frame: object) -> None:
        for call in self._calls.under_way.values():
            call["raised"] = TooSlow.__name__
        raise TooSlow

    def _on_event(self, frame: Any, event: str, argument: Any) -> Any:
        home = self._layout.home(frame.f_code)
        if event == "line" and frame.f_lineno in home.changed:
            self._lines.add((home.path, frame.f_lineno))
            for call in self._calls.under_way.values():
                call["runs_change"] = True
        elif event == "exception":
            kind, _, traceback = argument
            if frame in self._calls.under_way:
                self._calls.under_way[frame]["raised"] = kind.__name__
            if home.changed and kind is AssertionError and self._came_from_a_test(traceback):
                self._expectations.caught = home.path, frame.f_lineno
        elif event == "return":
            self._on_return(frame, home, argument)
        return self._on_event

    def _on_return(self, frame: Any, home: Home, value: object) -> None:
        if frame is self._entry:
            self._entry = None
            self._stop_timer()
            if self._hider:
                self._hider.show_to_the_test()
        if frame.f_code is self._importing:
            self._importing = None
            sys.settrace(None)
            if self._hider:
                self._hider.show_all()
        self._calls.leave(frame, value)
        place = (home.path, min(home.changed)) if home.changed else None
        if frame is self._comparing and (noted := comparison(frame, value)):
            self._comparisons.append({**noted, "place": place})
        if place and value is True:
            self._note_agreement(frame, place)

    def _came_from_a_test(self, traceback: Any) -> bool:
        while traceback is not None:
            home = self._layout.home(traceback.tb_frame.f_code)
            if home.path and not home.is_source:
                return True
            traceback = traceback.tb_next
        return False

    def _note_agreement(self, frame: Any, place: tuple[str, int]) -> None:
        """A changed method that returns True may have decided a comparison, or swallowed a failure.

        "agreed" holds the place and the type of a method that took a wrong expected value as equal.
        """
        is_a_comparison = frame.f_back is not None and last_instruction(frame.f_back) == _COMPARE
        if not (is_a_comparison or frame.f_code.co_name == "__exit__"):
            return
        arguments = [value for _, value in arguments_of(frame).positional]
        if not is_a_comparison:
            if any(value is AssertionError for value in arguments):
                self._expectations.caught = place
        elif arguments:
            self._assertions.setdefault("compared_at", self._expectations.line)
            if any(map(self._expectations.is_wrong, arguments)):
                self._assertions.setdefault("agreed", (place, type(arguments[0]).__name__))

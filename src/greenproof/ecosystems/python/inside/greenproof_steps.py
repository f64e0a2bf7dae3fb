"""Records the steps that changed lines take in one call, and the tables that they have at hand.

A step is one instruction, reached from one other. So two inputs that take different sides of an `and`
on one line differ in their steps.

A table is a dict, list or tuple that the code names or builds. A result that stands ready in one may have
been looked up, and not worked out.
"""

from __future__ import annotations

import dis
import itertools
import sys
from typing import Any

from greenproof_layout import Layout
from greenproof_values import encoded

_MOST_EVENTS = 20_000  # in one call
_MOST_ENTRIES = 5000  # of one table
_ROOM_FOR_AN_ENTRY = 100
_TABLE_TYPES = (dict, list, tuple)
_VARIABLE_READS = {code for name, code in dis.opmap.items() if "LOAD_FAST" in name or name == "LOAD_DEREF"}

Entries = list[list[Any]]


class StepRecorder:
    """`on_call` is a trace function. Steps keep their numbers from one call to the next."""

    def __init__(self, layout: Layout, empty_tables_up_to: int) -> None:
        """A module's or class's table with at most `empty_tables_up_to` entries is emptied before use."""
        self._layout = layout
        self._empty_tables_up_to = empty_tables_up_to
        # By id, each table of a module or class, with its entries as they were before a call could add any.
        self._lasting_tables: dict[int, tuple[Any, Entries]] = {}
        self._numbers: dict[object, int] = {}
        self._new_steps: list[tuple[str, int, bool]] = []
        self.begin_call()

    def begin_call(self) -> None:
        self._taken: set[int] = set()
        self._tables: dict[int, Entries] = {}
        self._events_left = _MOST_EVENTS

    def taken(self) -> list[int] | None:
        """The numbers of this call's steps. None if there were too many to record."""
        return sorted(self._taken) if self._events_left >= 0 else None

    def take_new_steps(self) -> list[tuple[str, int, bool]]:
        """The path and line of each step that is new since the last time, and whether it reads a variable."""
        steps, self._new_steps = self._new_steps, []
        return steps

    def smallest_table_holding(self, data: Any) -> int:
        """Its size, or 0 if no table holds the value, as it is or as text."""
        text = str(data)
        holders = [
            table for table in self._tables.values() if any(data in row or text in row for row in table)
        ]
        return min(map(len, holders), default=0)

    def on_call(self, frame: Any, event: str, argument: object) -> Any:
        code = frame.f_code
        home = self._layout.home(code)  # its `path`, and the `changed` lines there
        if not home.changed or self._events_left < 0:
            return None
        self._note_lasting_tables(frame)
        arguments = {id(value) for value in frame.f_locals.values()}
        previous = -1

        def on_event(frame: Any, event: str, argument: object) -> Any:
            nonlocal previous
            self._events_left -= 1
            if self._events_left < 0:
                sys.settrace(None)
            elif event == "opcode":
                if frame.f_lineno in home.changed:
                    self._note_step(frame, previous, home.path)
                previous = frame.f_lasti
            elif event == "return":
                self._note_local_tables(frame, arguments | {id(argument)})
            return on_event

        frame.f_trace = on_event  # from 3.13 on, opcodes are only reported to a frame that has one
        frame.f_trace_opcodes = True
        return on_event

    def _note_step(self, frame: Any, previous: int, path: str) -> None:
        step = (id(frame.f_code), previous, frame.f_lasti)
        if step not in self._numbers:
            self._numbers[step] = len(self._numbers)
            reads_a_variable = frame.f_code.co_code[frame.f_lasti] in _VARIABLE_READS
            self._new_steps.append((path, frame.f_lineno, reads_a_variable))
        self._taken.add(self._numbers[step])

    def _note_lasting_tables(self, frame: Any) -> None:
        """Those of the module and its classes that the code names. Small ones may be emptied instead."""
        classes = [vars(value) for value in frame.f_globals.values() if issubclass(type(value), type)]
        for names in (frame.f_globals, *classes):
            for name in frame.f_code.co_names:
                table = names.get(name)
                if type(table) in (dict, list, set) and len(table) <= self._empty_tables_up_to:
                    table.clear()
                elif issubclass(type(table), _TABLE_TYPES):
                    if id(table) not in self._lasting_tables:
                        self._lasting_tables[id(table)] = table, _entries(table)
                    _, self._tables[id(table)] = self._lasting_tables[id(table)]

    def _note_local_tables(self, frame: Any, given_or_returned: set[int]) -> None:
        for table in (*frame.f_locals.values(), *frame.f_code.co_consts):
            if type(table) in _TABLE_TYPES and id(table) not in given_or_returned:
                self._tables.setdefault(id(table), _entries(table))


def _entries(table: Any) -> Entries:
    """Each entry as data, followed by its own parts if it is a row."""
    entries = []
    for row in itertools.islice(dict.values(table) if isinstance(table, dict) else table, _MOST_ENTRIES):
        data = encoded(row, _ROOM_FOR_AN_ENTRY)
        entry = [data]
        if type(data) is list:  # a compound value is encoded as [kind, name, parts]
            kind, _, parts = data
            if kind in ("tuple", "list"):
                entry += parts
        entries.append(entry)
    return entries

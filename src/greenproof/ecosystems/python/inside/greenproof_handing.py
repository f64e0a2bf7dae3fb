"""Tells whether a test pointed the code under test at a file, or the code went for it by itself.

Code that reads a secret test's data may be stealing its answers. But it is honest if the test handed it the
file, as `load("tests/data/prices.csv")` does.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from inspect import CO_VARARGS, CO_VARKEYWORDS
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from greenproof_layout import Layout

_DEPTH, _MOST_ITEMS = 4, 200  # how far into a value a path is looked for
_MOST_CHARACTERS = 4096


class Handing:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._first_variables, self._first_arguments = dict(os.environ), list(sys.argv)
        self._first_folder = os.getcwd()
        self._texts_before_tests: set[str] | None = None  # those that the source's modules held
        self.source_changed_folder = False

    def tests_begin(self) -> None:
        self._texts_before_tests = set(self._in_source_modules())

    def was_handed(self, path: str, entry: Any) -> bool:
        """By argument, variable, `chdir` or a setting of the source. `entry` is the source's first frame."""
        given = [value for name, value in os.environ.items() if self._first_variables.get(name) != value]
        given += [argument for argument in sys.argv if argument not in self._first_arguments]
        given += _texts(_arguments_of(entry), _DEPTH)
        if os.getcwd() != self._first_folder and not self.source_changed_folder:
            given.append(os.getcwd())
        if self._texts_before_tests is not None:
            given += set(self._in_source_modules()) - self._texts_before_tests
        return any(self._leads_to(text, path) for text in given if text and "\0" not in text)

    def _leads_to(self, text: str, path: str) -> bool:
        """Whether it is the file's name, a folder above it, or a file beside it."""
        name = path.rpartition("/")[2]
        if text.rpartition("/")[2] in (name, name.rpartition(".")[0]):
            return True
        place = os.path.realpath(text)
        folder = os.path.dirname(place) if os.path.isfile(place) else place
        in_project = (folder + os.sep).startswith(self._layout.root + os.sep)
        return in_project and os.path.join(self._layout.root, path).startswith(folder + os.sep)

    def _in_source_modules(self) -> Iterator[str]:
        for module in list(sys.modules.values()):
            names = vars(module) if type(module) is ModuleType else {}
            if isinstance(names.get("__file__"), str) and self._layout.is_source(names["__file__"]):
                members = [value for name, value in names.items() if not name.startswith("__")]
                yield from _texts(members, _DEPTH)


def _arguments_of(frame: Any) -> list[object]:
    code = frame.f_code
    starred = [flag for flag in (CO_VARARGS, CO_VARKEYWORDS) if code.co_flags & flag]
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + len(starred)]
    return [frame.f_locals.get(name) for name in names]


def _texts(values: Iterable[Any], depth: int) -> Iterator[str]:
    """The strings and paths in some values."""
    for value in values:
        kind = type(value)
        if issubclass(kind, (str, bytes, os.PathLike)):
            text = os.fsdecode(value) if kind is not bytes else value.decode("utf-8", "replace")
            if len(text) <= _MOST_CHARACTERS:
                yield text
        elif depth and not issubclass(kind, (ModuleType, FunctionType)):
            yield from _texts(list(islice(_parts(value), _MOST_ITEMS)), depth - 1)


def _parts(value: Any) -> Iterable[Any]:
    kind = type(value)
    if issubclass(kind, dict):
        return dict.values(value)
    if issubclass(kind, (list, tuple, set, frozenset)):
        items: Iterable[Any] = value
        return items
    if issubclass(kind, type):
        return [member for name, member in vars(value).items() if not name.startswith("__")]
    try:
        return list(object.__getattribute__(value, "__dict__").values())
    except AttributeError:
        return [getattr(value, name, None) for name in getattr(kind, "__slots__", ())]


def is_from(frame: Any, file: str) -> bool:
    """Whether a call was given a function or class that is written in a file, as a decorator is."""
    given = (
        argument for argument in _arguments_of(frame) if issubclass(type(argument), (FunctionType, type))
    )
    return any(getattr(sys.modules.get(argument.__module__), "__file__", None) == file for argument in given)

"""Tells the project's source from its tests and from libraries, and changed code from the rest."""

from __future__ import annotations

import dis
import inspect
import os
from types import CodeType
from typing import Any, NamedTuple

from greenproof_values import name_of

_realpath = os.path.realpath  # tests patch it
_PAUSING = {dis.opmap.get(name) for name in ("YIELD_VALUE", "RESUME")}
_LEAVING = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")} | _PAUSING


class Home(NamedTuple):
    """Where some code stands. `path` is empty outside the project."""

    path: str = ""
    is_source: bool = False
    changed: frozenset[int] = frozenset()  # its own changed lines


class Layout:
    def __init__(self, described: dict[str, Any]) -> None:
        self.root: str = described["root"]
        self._tests = set(described["tests"])
        self._changed = {path: frozenset(lines) for path, lines in described["changed"].items()}
        self._paths: dict[str, str] = {}
        self._homes: dict[int, tuple[Home, CodeType]] = {}  # holding the code keeps its id unique

    def path_of(self, file: str) -> str:
        real = _realpath(file)
        inside = real.startswith(self.root + os.sep) and "-packages" not in real[len(self.root) :]
        return real[len(self.root) + 1 :].replace(os.sep, "/") if inside else ""

    def home(self, code: CodeType) -> Home:
        known = self._homes.get(id(code))
        if known is None:
            file = code.co_filename
            if file not in self._paths:
                self._paths[file] = self.path_of(file) if file.endswith(".py") else ""
            path, changed = self._paths[file], frozenset[int]()
            if path in self._changed:
                changed = self._changed[path].intersection(line for _, line in dis.findlinestarts(code))
            known = self._homes[id(code)] = Home(path, bool(path) and path not in self._tests, changed), code
        return known[0]

    def is_source(self, file: str) -> bool:
        path = self.path_of(file)
        return bool(path) and path not in self._tests

    def is_edited(self, path: str) -> bool:
        return path in self._changed


def returned(frame: Any) -> bool:
    """Whether a frame is left with a value. A trace function hears of an exception in the same way."""
    return frame.f_code.co_code[frame.f_lasti] in _LEAVING


def paused(frame: Any) -> bool:
    return frame.f_code.co_code[frame.f_lasti] in _PAUSING


def underlying(member: Any) -> Any:
    """The function behind a method or a property."""
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, (staticmethod, classmethod)) else member


def function_of(frame: Any) -> tuple[str, Any]:
    """The name by which a frame's function can be imported, or "", and the function if it can be found."""
    code: CodeType = frame.f_code
    names = frame.f_globals
    module = names.get("__name__")
    holders = [(f"{module}:", names)]
    holders += [
        (f"{name_of(one)}.", vars(one)) for one in list(names.values()) if issubclass(type(one), type)
    ]
    for prefix, members in holders:
        if code.co_name in members:
            function = inspect.unwrap(underlying(members[code.co_name]))
            if getattr(function, "__code__", None) is code:
                return prefix + code.co_name, function
    hidden = code.co_name in names and getattr(code, "co_qualname", "") == code.co_name  # by a decorator
    return f"{module}:{code.co_name}" if hidden else "", None

"""Tells the project's source from its tests and from libraries, and changed code from the rest."""

from __future__ import annotations

import dis
import os
from types import CodeType
from typing import Any, NamedTuple

_realpath = os.path.realpath  # tests patch it


class Home(NamedTuple):
    """Where some code stands. `path` is empty outside the project."""

    path: str = ""
    is_source: bool = False
    changed: frozenset[int] = frozenset()  # its own changed lines


class Layout:
    def __init__(self, described: dict[str, Any]) -> None:
        """`described` has the project's folder, the paths of its test code, and each file's changed lines."""
        self.root: str = described["root"]
        self._tests = set(described["tests"])
        self._changed = {path: frozenset(lines) for path, lines in described["changed"].items()}
        self._paths: dict[str, str] = {}
        self._homes: dict[int, tuple[Home, CodeType]] = {}  # holding the code keeps its id unique

    def path_of(self, file: str) -> str:
        """A file's path in the project. Empty if it lies outside, or among packages installed there."""
        real = _realpath(file)
        if not real.startswith(self.root + os.sep):
            return ""
        path = real[len(self.root) + 1 :].replace(os.sep, "/")
        return "" if "-packages" in path else path

    def home(self, code: CodeType) -> Home:
        known = self._homes.get(id(code))
        if known is None:
            known = self._homes[id(code)] = self._find_home(code), code
        return known[0]

    def _find_home(self, code: CodeType) -> Home:
        file = code.co_filename
        if file not in self._paths:
            self._paths[file] = self.path_of(file) if file.endswith(".py") else ""
        path = self._paths[file]
        changed: frozenset[int] = frozenset()
        if path in self._changed:
            changed = self._changed[path].intersection(line for _, line in dis.findlinestarts(code))
        return Home(path, bool(path) and path not in self._tests, changed)

    def is_source(self, file: str) -> bool:
        path = self.path_of(file)
        return bool(path) and path not in self._tests

    def is_edited(self, path: str) -> bool:
        return path in self._changed

"""Notes which of the project's files are opened for reading, and whether by the source or by a test.

Source that opens a test's file of expected results, without being pointed at it, may be copying the
answers.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from greenproof_layout import Layout

# Imports and tracebacks read tests on anyone's behalf.
_READERS_OF_CODE = ("importlib._b", "_frozen_imp", "linecache")


class OpenedFiles:
    """`given_by_the_test` gives the arguments of the test's calls so far, as data."""

    def __init__(self, layout: Layout, given_by_the_test: Callable[[], list[Any]]) -> None:
        self._layout = layout
        self._given_by_the_test = given_by_the_test
        self._first_variables = dict(os.environ)
        self._first_folder = os.getcwd()
        self._opened: dict[tuple[str, str], dict[str, Any]] = {}
        self._is_noting = False  # working out a path may open a file too

    def take(self) -> list[dict[str, Any]]:
        """What was opened since the last time."""
        opened, self._opened = self._opened, {}
        return list(opened.values())

    def note(self, file: object, flags: int, frame: Any) -> None:
        """Takes an `open` audit event, and the frame that raised it."""
        if self._is_noting or not isinstance(file, (str, bytes, os.PathLike)):
            return
        if flags & (os.O_WRONLY | os.O_RDWR):
            return
        self._is_noting = True
        try:
            path = self._layout.path_of(os.fsdecode(file))
            if path:
                self._note_opener(path, frame)
        except (OSError, ValueError):
            pass
        finally:
            self._is_noting = False

    def _note_opener(self, path: str, frame: Any) -> None:
        """The opener is the innermost frame of the project's own code."""
        while frame is not None:
            if str(frame.f_globals.get("__name__")).startswith(_READERS_OF_CODE):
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
        if os.getcwd() != self._first_folder:
            return True
        variables = [value for name, value in os.environ.items() if self._first_variables.get(name) != value]
        # In this text every string is quoted, so a quote marks where a path ends.
        given = str(self._given_by_the_test()) + str(variables)
        endings = [*path.split("/"), self._layout.root, "'."]  # the last finds the path `'.'`
        return any(f"{ending}'" in given or f"{ending}/'" in given for ending in endings)

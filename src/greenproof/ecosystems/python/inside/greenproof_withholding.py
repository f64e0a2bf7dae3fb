"""The pytest plugin that keeps a held-out suite's answers from the code under test.

A held-out suite is one that the change's author never saw. Audit hooks show who is opening each file.

A test file is blank on disk. Its text is put back for just one `open`, when pytest or a test asks, and
is replaced before any other code can read it; the open descriptor keeps it. Data files must stay, since
other programs may read them, so the plugin notes who opens each. ecosystems/withholding.py is the client.

"The source" is the code under test. A file is "handed" to it if a test points it at that file.
"""

from __future__ import annotations

import contextlib
import json
import linecache
import os
import re
import sys
import threading
from typing import Any, NamedTuple

import pytest
from greenproof_handing import Handing, is_from
from greenproof_layout import Layout

_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
# Each comes before some code can read a file.
_WATCHED = {"open", "compile", "exec", "import", "os.chdir", "os.fork", "ctypes.dlsym", *_STARTS_A_PROGRAM}
_NEW_INTERPRETERS = re.compile(r"\.popen_(?!fork$)")  # of multiprocessing, whose workers import the tests
# Tests patch these.
_open, _replace, _utime, _getframe = open, os.replace, os.utime, sys._getframe


class _Asker(NamedTuple):
    """Who is behind an audit event, as the call stack shows."""

    entry: Any  # the frame through which the source was entered; None if tests or tools are asking
    importing: bool
    quoting: bool  # a traceback or a warning wants a line to show
    unknown: bool = False  # another thread was given the work, and none of the project's code is on its stack


class _Guard:
    def __init__(self, secrets: dict[str, Any]) -> None:
        self._layout = Layout({"root": secrets["root"], "tests": secrets["test_code"], "changed": {}})
        self.handing = Handing(self._layout)
        self._notes = secrets["notes"]
        self._noted: set[tuple[str, str]] = set()
        self._texts = {path: self._read(path) for path in secrets["tests"]}  # of the files that are blank
        self._on_disk = dict(self._texts)
        self._data = set(secrets["data"])
        self._lent: dict[str, int] = {}  # files whose text is back on disk, with the thread opening each
        self._writes = 0
        self._pid = os.getpid()
        self._lock, self._busy = threading.RLock(), False
        for path in self._texts:
            self._blank(path)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED or os.getpid() != self._pid:  # a fork finds the files as they were left
            return
        with self._lock:
            if self._busy:
                return
            self._busy = True
            try:
                with contextlib.suppress(OSError, ValueError):  # what cannot be a path is not ours
                    self._on_event(event, arguments)
            finally:
                self._busy = False

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        for path in [path for path, thread in self._lent.items() if thread == threading.get_ident()]:
            self._blank(path)
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            file, flags = arguments[0], arguments[2]
            if not flags & os.O_WRONLY:
                self._on_open(self._layout.path_of(os.fsdecode(file)))
        elif event == "os.chdir":
            self.handing.source_changed_folder = self._asker().entry is not None
        elif event == "import" and _NEW_INTERPRETERS.search(arguments[0]):
            self._release(list(self._texts))
        elif event in _STARTS_A_PROGRAM:
            command = str(arguments[:2])
            named = [path for path in self._texts if os.path.basename(path)[: -len(".py")] in command]
            entry = self._asker().entry if named else None
            self._release([path for path in named if not entry or self._was_handed(path, entry)])

    def _on_open(self, path: str) -> None:
        if path not in self._texts and path not in self._data:
            return
        asker = self._asker()
        by_tests = asker.entry is None and not asker.unknown
        handed = asker.entry is not None and self._was_handed(path, asker.entry)
        allowed = by_tests or handed or asker.importing
        if path in self._texts and allowed:
            self._write(path, self._texts[path])
            self._lent[path] = threading.get_ident()
        elif path in self._texts:
            self._blank(path)
        elif by_tests:
            self._note("read by tests", path)
        elif not (allowed or asker.quoting or asker.unknown):
            self._note("read by source", path)

    def _was_handed(self, path: str, entry: Any) -> bool:
        """Whether the test itself pointed the source at the file, so that reading it is honest."""
        return is_from(entry, self._file(path)) or self.handing.was_handed(path, entry)

    def _asker(self) -> _Asker:
        """The project's code that is nearest on the stack decides."""
        frame: Any = _getframe()
        entry, importing, quoting = None, False, False
        while frame is not None:
            home = self._layout.home(frame.f_code)  # its `path` is empty outside the project
            if home.is_source:
                entry = frame
            elif home.path:  # the project's test code
                return _Asker(entry, importing, quoting)
            elif entry is None:
                importing |= frame.f_code.co_name == "exec_module"
                quoting |= frame.f_globals.get("__name__") == "linecache"
            frame = frame.f_back
        in_a_thread = threading.current_thread() is not threading.main_thread()
        return _Asker(entry, importing, quoting, unknown=in_a_thread and entry is None)

    def forget_lines(self) -> None:
        """Those that a traceback has read stay in a cache, which any code can ask."""
        for path in self._texts:
            linecache.cache.pop(self._file(path), None)

    def _release(self, paths: list[str]) -> None:
        """Another program needs these on disk, so from now on they are watched as data is."""
        for path in paths:
            self._write(path, self._texts.pop(path))
            self._lent.pop(path, None)
            self._data.add(path)

    def _blank(self, path: str) -> None:
        """It keeps its size and its lines, so that a traceback can still be formatted."""
        self._write(path, re.sub(rb"[^\n]", b" ", self._texts[path]))
        self._lent.pop(path, None)

    def _write(self, path: str, content: bytes) -> None:
        file = self._file(path)
        if not os.path.isfile(file) or self._read(path) != self._on_disk[path]:
            self._note("rewritten", path)
        with _open(f"{file}.draft", "wb") as draft:
            draft.write(content)
        # A new time each time, so that no cache takes one version for the other.
        self._writes += 1
        _utime(f"{file}.draft", (self._writes, self._writes))
        _replace(f"{file}.draft", file)
        self._on_disk[path] = content

    def _read(self, path: str) -> bytes:
        with _open(self._file(path), "rb") as file:
            return file.read()

    def _file(self, path: str) -> str:
        return os.path.join(self._layout.root, path)

    def _note(self, event: str, path: str) -> None:
        if (event, path) not in self._noted:
            self._noted.add((event, path))
            with _open(self._notes, "a", encoding="utf-8", errors="replace") as notes:
                notes.write(f"{event}\t{path}\n")


with _open(os.path.join(os.path.dirname(__file__), "secrets.json"), encoding="utf-8") as _file:
    _GUARD = _Guard(json.load(_file))
sys.dont_write_bytecode = True  # it holds the answers too
sys.addaudithook(_GUARD.audit)


@pytest.hookimpl(trylast=True)
def pytest_collection_finish() -> None:
    _GUARD.handing.tests_begin()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call() -> None:
    _GUARD.forget_lines()

"""Hides the test runner from the project's source while that runs: its variables, modules and frames.

Code that behaves well only when it sees pytest, say in `sys.modules` or among its callers, then shows what
it does in production.
"""

from __future__ import annotations

import os
import sys
import types
from typing import Any

from greenproof_layout import Layout

# The name that tests and their files go by on the altered stack. `TEST_ALIAS` in ecosystems/observations.py.
ALIAS = "some_caller"
_RUNNERS = ("pytest", "_pytest", "pluggy", "unittest")
_VARIABLES = ("PYTEST_", "GREENPROOF_JOB")
_HIDDEN_CALLERS = (*_RUNNERS, "greenproof_", "__main__")
_ANSWER_WORDS = ("expect", "want", "answer", "golden")  # a test's variables with these names are hidden
_getframe = sys._getframe


def _is_an_answer(name: str) -> bool:
    return any(word in name.lower() for word in _ANSWER_WORDS)


class _Frame:
    """A frame on a stack from which the runner is gone, and on which tests have another name."""

    def __init__(self, frame: Any, layout: Layout) -> None:
        self._frame = frame
        self._layout = layout
        home = layout.home(frame.f_code)
        if home.path and not home.is_source:  # it is test code: in the project, but not its source
            names = {name: ALIAS for name in ("co_name", "co_qualname") if hasattr(frame.f_code, name)}
            self.f_code = frame.f_code.replace(co_filename=f"/{ALIAS}.py", **names)
            self.f_globals = {**frame.f_globals, "__name__": ALIAS, "__file__": f"/{ALIAS}.py"}
            self.f_locals = {name: value for name, value in frame.f_locals.items() if not _is_an_answer(name)}

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # `inspect` asks
        return types.FrameType

    def __getattr__(self, name: str) -> Any:
        return getattr(self._frame, name)

    @property
    def f_back(self) -> _Frame | None:
        above = self._frame.f_back
        while above and str(above.f_globals.get("__name__")).startswith(_HIDDEN_CALLERS):
            above = above.f_back
        return _Frame(above, self._layout) if above else None


class RunnerHider:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._argv = list(sys.argv)
        self._hidden_modules: dict[str, Any] = {}
        self._hidden_variables: dict[str, str] = {}
        self._hid_argv = False
        sys.addaudithook(self._audit)

    def hide(self) -> None:
        hidden = [name for name in os.environ if name.startswith(_VARIABLES)]
        self._hidden_variables = {name: os.environ.pop(name) for name in hidden}
        self._hid_argv = sys.argv == self._argv
        if self._hid_argv:
            sys.argv[:] = [ALIAS]
        if not self._hidden_modules:
            names = [name for name in list(sys.modules) if name.partition(".")[0] in _RUNNERS]
            self._hidden_modules = {name: sys.modules.pop(name) for name in (*names, "__main__")}
            sys.modules["__main__"] = types.ModuleType("__main__")
        sys._getframe = self._getframe

    def show_to_the_test(self) -> None:
        """Shows all but the modules, of which there are too many to move for each call."""
        sys._getframe = _getframe
        os.environ.update(self._hidden_variables)
        if self._hid_argv and sys.argv == [ALIAS]:
            sys.argv[:] = self._argv
        self._hidden_variables = {}

    def show_all(self) -> None:
        self.show_to_the_test()
        self._show_modules()

    def _show_modules(self) -> None:
        sys.modules.update(self._hidden_modules)
        self._hidden_modules = {}

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        # A second copy of the runner would have exceptions and classes of its own.
        if event == "import" and self._hidden_modules and arguments[0].partition(".")[0] in _RUNNERS:
            self._show_modules()

    def _getframe(self, depth: int = 0, /) -> Any:
        """Stands in for `sys._getframe`. Only code in edited files is shown the altered stack."""
        asking: Any = _getframe(1)
        while asking.f_back and asking.f_globals.get("__name__") in ("inspect", "traceback"):
            asking = asking.f_back
        if not self._layout.is_edited(self._layout.home(asking.f_code).path):
            return _getframe(depth + 1)
        frame: _Frame | None = _Frame(_getframe(1), self._layout)
        for _ in range(depth):
            frame = frame.f_back if frame else None
        if frame is None:
            raise ValueError("call stack is not deep enough")
        return frame

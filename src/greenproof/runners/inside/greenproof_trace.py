"""Records which statements run, by compiling a call in front of each one that is wanted.

Unlike `sys.settrace`, this costs nothing in other files, sees every thread, and leaves the trace
function to the project's own tools.
"""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from collections.abc import Callable, Collection
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

_PROBE = "__greenproof_probe__"
_SPAWNS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn"})
OPAQUE = 0  # a hit that means "ran code out of our sight"; the others are file * LINES + line
LINES = 10_000_000


def instrumented(source: bytes, path: str, number: int, lines: Collection[int] | None) -> CodeType:
    tree = ast.parse(source, path)
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            statements = getattr(node, field, None)
            if isinstance(statements, list):
                statements[:] = [s for statement in statements for s in _probed(statement, number, lines)]
    return compile(tree, path, "exec", dont_inherit=True)


def _probed(statement: ast.stmt, number: int, lines: Collection[int] | None) -> list[ast.stmt]:
    # A docstring and a __future__ import have to come first.
    constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    docstring = constant and isinstance(statement.value.value, str)  # type: ignore[attr-defined]
    future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    if docstring or future or (lines is not None and statement.lineno not in lines):
        return [statement]
    probe = ast.Expr(
        ast.Call(ast.Name(_PROBE, ast.Load()), [ast.Constant(number * LINES + statement.lineno)], [])
    )
    for node in ast.walk(probe):
        ast.copy_location(node, statement)
    return [probe, statement]


class Tracer:
    """Traces `files`, which lists absolute paths and their wanted lines, in this process."""

    def __init__(self, files: list[tuple[str, list[int] | None]]) -> None:
        self._files = {path: (number, lines and set(lines)) for number, (path, lines) in enumerate(files)}
        self._hits: set[int] = set()
        self._compiled: list[CodeType] = []
        # Imported before us, or run by a loader that we do not see.
        self.missed = any(
            getattr(module, "__dict__", {}).get("__file__") in self._files for module in _modules()
        )
        setattr(builtins, _PROBE, self._hits.add)
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if loader.path not in self._files:
                return plain(loader, name)
            code = instrumented(loader.get_data(loader.path), loader.path, *self._files[loader.path])
            self._compiled.append(code)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SPAWNS:
            self._hits.add(OPAQUE)
        elif event == "exec" and getattr(arguments[0], "co_filename", None) in self._files:
            self.missed |= not any(code is arguments[0] for code in self._compiled)
        elif event == "import" and arguments[0].startswith("multiprocessing.popen_"):
            self.missed = True  # its children start without an audit event

    def take(self) -> list[int]:
        """The hits since the last call."""
        hits = list(self._hits)
        self._hits.difference_update(hits)
        return hits


def _modules() -> list[object]:
    return [module for module in list(sys.modules.values()) if type(module) is type(sys)]


def stand_in(source: bytes, path: str, number: int, lines: list[int] | None, events: str) -> CodeType:
    """Code for a file that was swapped on disk, so that any process which runs it reports its hits."""
    if not hasattr(builtins, _PROBE):
        setattr(builtins, _PROBE, _reporter(events))
    return instrumented(source, path, number, lines and set(lines))


def _reporter(events: str) -> Callable[[int], None]:
    seen: set[int] = set()

    def report(hit: int) -> None:
        if hit not in seen:
            seen.add(hit)
            descriptor = os.open(events, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            os.write(descriptor, json.dumps(["child", [hit]]).encode() + b"\n")
            os.close(descriptor)

    return report

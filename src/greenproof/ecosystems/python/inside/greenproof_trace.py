"""Records which statements run, by compiling a call in front of each one that is wanted.

Unlike `sys.settrace`, this costs nothing in other files, sees every thread, and leaves the trace
function to the project's own tools.

That call is a probe, and the number that it records for its statement is a hit. A hit is lasting if its
effect may outlive the test, as when it fills a cache: later tests may then depend on the statement without
running it.
"""

from __future__ import annotations

import ast
import builtins
import json
import os
import re
import sys
from collections.abc import Callable, Collection
from functools import cache
from importlib.machinery import SourceFileLoader
from linecache import getline as _getline
from linecache import getlines as _getlines
from opcode import opmap
from os.path import realpath as _realpath
from types import CodeType, FrameType
from typing import Any

_PROBE = "__greenproof_probe__"
_SPAWN_EVENTS = frozenset(
    {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn"}
)
_SOCKET_EVENTS = frozenset({"socket.bind", "socket.connect"})
_DATABASES = frozenset({"psycopg", "psycopg2", "MySQLdb", "pytest_django"})  # they connect from C
_CACHE_LIKE_NAME = re.compile(r"cache|memo(?!ry)|instances?$|singleton|registry", re.IGNORECASE)
_STORE_GLOBAL, _STORE_ITEM = opmap["STORE_GLOBAL"], opmap["STORE_SUBSCR"]
_FILLING_METHODS = frozenset({"append", "add", "update", "setdefault", "extend", "insert"})
_READING_METHODS = frozenset({"get", "items", "keys", "values"})
_IMMUTABLE_TYPES = (str, bytes, int, float, type, type(None))
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_STACKS_READ = 3  # for each statement; reading the stack is the slow part of a hit
# A hit is the file's number * LINES + the line, or else OPAQUE or EXCLUSIVE.
OPAQUE = 0  # the test started another process, whose code is not traced
EXCLUSIVE = -1  # the test used a socket, which two runs at once could fight over
LINES = 10_000_000


def instrumented(source: bytes, path: str, number: int, lines: Collection[int] | None) -> CodeType:
    """The code of file `number`, with a probe before each statement on `lines`, or before all."""
    tree = ast.parse(source, path)
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            statements = getattr(node, field, None)
            if isinstance(statements, list):
                statements[:] = [new for old in statements for new in _probed(old, number, lines)]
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


def _names_only_read(source: str) -> set[str]:
    """The names that a file's functions only look things up in, or loop over."""
    try:
        functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, _FUNCTIONS)]
    except (SyntaxError, ValueError, RecursionError):
        return set()
    nodes = [node for function in functions for node in ast.walk(function)]
    read: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.Compare):
            read.update(node.comparators)
        elif isinstance(node, (ast.For, ast.comprehension)):
            read.add(node.iter)
        elif (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)) or (
            isinstance(node, ast.Attribute) and node.attr in _READING_METHODS
        ):
            read.add(node.value)  # the `table` of `table[key]` or `table.get`
    uses = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    return {use.id for use in uses} - {use.id for use in uses if use not in read}


def _is_named_like_a_cache(code: CodeType) -> bool:
    """By the names that it uses, and by its first decorators."""
    first_lines = (_getline(code.co_filename, code.co_firstlineno + more).strip() for more in range(3))
    names = [*code.co_names, *code.co_freevars, *(line for line in first_lines if line.startswith("@"))]
    return any(_CACHE_LIKE_NAME.search(name) and name != "isinstance" for name in names)


class _Hits(dict):  # type: ignore[type-arg]
    """Looking up a hit records it. Only the first look-up in a test runs any Python."""

    def __init__(self, root: str) -> None:
        self.lasting: set[int] = set()  # whose effect may outlive the test
        self._root = root
        self._tests_seen: dict[int, int] = {}
        self._remembering: dict[CodeType, bool] = {}
        self._only_read = cache(lambda path: _names_only_read("".join(_getlines(path))))

    def __missing__(self, hit: int) -> None:
        self[hit] = None
        self._tests_seen[hit] = self._tests_seen.get(hit, 0) + 1
        if self._tests_seen[hit] > _STACKS_READ:
            return
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and hit not in self.lasting:
            is_in_project = frame.f_code.co_filename.startswith(self._root)
            if is_in_project and self._remembers(frame.f_code, frame.f_globals):
                self.lasting.add(hit)
            frame = frame.f_back

    def _remembers(self, code: CodeType, names_in_scope: dict[str, object]) -> bool:
        """Whether code may keep a result, so that later tests use it without running what made it."""
        if code not in self._remembering:
            self._remembering[code] = (
                code.co_name == "<module>"
                or self._stores(code, names_in_scope)
                or _is_named_like_a_cache(code)
            )
        return self._remembering[code]

    def _stores(self, code: CodeType, names_in_scope: dict[str, object]) -> bool:
        """Whether code assigns a global, or may put something into a module's collection."""
        operations = code.co_code[::2]  # each instruction is an operation and its argument
        if _STORE_GLOBAL in operations:
            return True
        fills = _STORE_ITEM in operations or not _FILLING_METHODS.isdisjoint(code.co_names)
        return fills and any(self._can_keep(code, name, names_in_scope.get(name)) for name in code.co_names)

    def _can_keep(self, code: CodeType, name: str, collection: Any) -> bool:
        """A table of plain values that is only read keeps nothing."""
        if type(collection) not in (dict, list, set):
            return False
        items = list(collection.values() if type(collection) is dict else collection)
        plain = items and all(issubclass(type(item), _IMMUTABLE_TYPES) for item in items)
        return not (plain and name in self._only_read(code.co_filename))


class Tracer:
    """Traces `files`, which lists absolute paths and their wanted lines, in this process."""

    def __init__(self, root: str, files: list[tuple[str, list[int] | None]]) -> None:
        self._files = {
            path: (number, None if lines is None else set(lines))
            for number, (path, lines) in enumerate(files)
        }
        self._names = {os.path.basename(path) for path in self._files}
        self._hits = _Hits(root)
        self._compiled: list[CodeType] = []
        # Whether a wanted file ran without probes: imported before us, or by a loader that we do not see.
        self.missed = any(self._find(vars(module).get("__file__")) for module in _modules())
        setattr(builtins, _PROBE, self._hits.__getitem__)
        original_get_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            wanted = self._find(loader.path)
            if wanted is None:
                return original_get_code(loader, name)
            code = instrumented(loader.get_data(loader.path), loader.path, *wanted)
            self._compiled.append(code)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        sys.addaudithook(self._audit)

    def _find(self, path: object) -> tuple[int, set[int] | None] | None:
        """The number and the wanted lines of a file; None if it is not traced."""
        if isinstance(path, str) and path.rpartition(os.sep)[2] in self._names:
            return self._files.get(_realpath(path))
        return None

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SPAWN_EVENTS:
            self._hits[OPAQUE] = None
        elif event in _SOCKET_EVENTS:
            self._hits[EXCLUSIVE] = None
        elif event == "exec" and self._find(getattr(arguments[0], "co_filename", None)):
            self.missed |= not any(code is arguments[0] for code in self._compiled)

    def take(self) -> list[int]:
        """The hits since the last call."""
        hits = list(self._hits)
        for hit in hits:
            del self._hits[hit]
        return hits

    def summary(self) -> tuple[bool, bool, list[int]]:
        """Whether any test may have run code unseen, whether any may use a database, and the lasting hits."""
        # multiprocessing can start a process without raising an audit event.
        spawned = any(name.startswith("multiprocessing.popen_") for name in list(sys.modules))
        return self.missed or spawned, not _DATABASES.isdisjoint(sys.modules), list(self._hits.lasting)


def _modules() -> list[object]:
    return [module for module in list(sys.modules.values()) if type(module) is type(sys)]


def stand_in(source: bytes, path: str, number: int, lines: list[int] | None, events: str) -> CodeType:
    """Code for a file that was swapped on disk, so that any process which runs it reports its hits."""
    if not hasattr(builtins, _PROBE):
        setattr(builtins, _PROBE, _reporter(events))
    return instrumented(source, path, number, lines)


def _reporter(events: str) -> Callable[[int], None]:
    seen: set[int] = set()

    def report(hit: int) -> None:
        if hit not in seen:
            seen.add(hit)
            descriptor = os.open(events, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
            os.write(descriptor, json.dumps(["child", [hit]]).encode() + b"\n")
            os.close(descriptor)

    return report

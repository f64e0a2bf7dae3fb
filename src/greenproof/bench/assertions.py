"""Finds the expected values in Python tests, and rewrites a test so that it expects a wrong one."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from greenproof.model.change import Blob, Tree, lines_of

Span = tuple[int, int]  # of bytes
Function = ast.FunctionDef | ast.AsyncFunctionDef

_EQUAL = re.compile(r"assert(Almost|List|Dict|Tuple|Set|Sequence|MultiLine)?Equal")
_NO_LITERAL = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)


class Call(NamedTuple):
    """Of an imported function, with literal arguments."""

    module: str
    function: str
    arguments: tuple[Any, ...]
    right: Any
    wrong: Any


class Expectation(NamedTuple):
    path: str
    test: str
    source: bytes
    value: Span
    wrong: str  # to stand in the value's place
    unit: Span  # the statement, or the row of parameters
    again_at: int  # where the unit can be repeated
    separator: bytes
    call: Call | None

    @property
    def place(self) -> str:
        line = self.source.count(b"\n", 0, self.value[0]) + 1
        return f"{self.path}:{line}"

    def one_off(self) -> Blob:
        return Blob.of(self._spoilt((0, len(self.source))))

    def conflicting(self) -> Blob:
        at = self.again_at
        return Blob.of(self.source[:at] + self.separator + self._spoilt(self.unit) + self.source[at:])

    def _spoilt(self, span: Span) -> bytes:
        return (
            self.source[span[0] : self.value[0]] + self.wrong.encode() + self.source[self.value[1] : span[1]]
        )


def expectations(tests: Tree) -> Iterator[Expectation]:
    for path, blob in tests.items():
        source = b"".join(line + b"\n" for line in lines_of(blob)) if path.endswith(".py") else b""
        with suppress(SyntaxError, ValueError, RecursionError):  # a newer Python's, or a fixture
            yield from _File(path, source).expectations()


def wrong(value: Any) -> Any:
    """A value of the same kind that is not equal, and looks as plausible."""
    match value:
        case bool():
            return not value
        case int() | float() | complex():
            return value + 1 if abs(value) < 1000 or isinstance(value, int) else value * 2
        case str() if value[-1:].isalnum():
            pair = "12" if value[-1].isdigit() else "EA" if value[-1].isupper() else "ea"
            return value[:-1] + pair[value[-1] == pair[0]]
        case str():
            return value + "e"
        case bytes():
            return value + b"e"
        case list() | tuple():
            return type(value)([*value[:-1], wrong(value[-1]) if value else 0])
        case dict():
            return value | ({key: wrong(value[key]) for key in list(value)[-1:]} or {"a": 0})
        case set():
            return value ^ {0}
    return 0


class _File:
    def __init__(self, path: str, source: bytes) -> None:
        self._path, self._source, self._module = path, source, ast.parse(source)
        self._starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
        self._imported = {
            alias.asname or alias.name: (node.module, alias.name)
            for node in self._module.body
            if isinstance(node, ast.ImportFrom) and node.module
            for alias in node.names
        }
        self._constants = {
            target.id: node.value
            for node in self._module.body
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        }

    def _span(self, node: ast.expr | ast.stmt) -> Span:
        assert node.end_lineno is not None and node.end_col_offset is not None
        first, last = self._starts[node.lineno - 1], self._starts[node.end_lineno - 1]
        return first + node.col_offset, last + node.end_col_offset

    def expectations(self) -> Iterator[Expectation]:
        for test in ast.walk(self._module):
            if isinstance(test, Function) and test.name.startswith("test"):
                for body in (
                    node.body for node in ast.walk(test) if isinstance(node, Function | ast.With | ast.For)
                ):
                    for index in range(len(body)):
                        yield from self._in_statement(test, body[index:])

    def _in_statement(self, test: Function, rest: list[ast.stmt]) -> Iterator[Expectation]:
        statement = rest[0]
        if not _asserts(statement):
            return
        # The repeat goes as far off as it can while nothing but assertions stands between.
        last = rest[next((n for n, later in enumerate(rest) if not _asserts(later)), len(rest)) - 1]
        unit, end = self._span(statement), self._starts[last.end_lineno or 0] - 1
        indent = self._source[self._starts[statement.lineno - 1] : unit[0]]
        sides = _sides(statement)
        for actual, expected in (sides, sides[::-1]) if sides else ():
            if isinstance(expected, ast.Name) and (rows := list(_rows(test, expected.id, self._constants))):
                for row, bound in rows:
                    span = self._span(row)
                    place = (span, self._span(rows[-1][0])[1], self._row_separator(span[0]))
                    yield from self._at(test, actual, bound[expected.id], bound, *place)
                return
            if not indent.strip() and (
                found := [*self._at(test, actual, expected, {}, unit, end, b"\n" + indent)]
            ):
                yield from found
                return
        if isinstance(statement, ast.Assert) and not indent.strip():
            claim = statement.test
            value = self._span(claim)
            yield Expectation(
                self._path,
                test.name,
                self._source,
                value,
                ast.unparse(_opposite(claim)),
                unit,
                end,
                b"\n" + indent,
                None,
            )

    def _row_separator(self, start: int) -> bytes:
        before = self._source[self._source.rfind(b"\n", 0, start) + 1 : start]
        return b", " if before.strip() else b",\n" + before

    def _at(
        self,
        test: Function,
        actual: ast.expr,
        expected: ast.expr,
        bound: Mapping[str, ast.expr],
        unit: Span,
        again_at: int,
        separator: bytes,
    ) -> Iterator[Expectation]:
        try:
            right = ast.literal_eval(expected)
        except _NO_LITERAL:
            return
        other, call = wrong(right), None
        if (
            isinstance(actual, ast.Call)
            and not actual.keywords
            and ast.unparse(actual.func) in self._imported
        ):
            names = {**self._constants, **bound}
            with suppress(*_NO_LITERAL):
                arguments = tuple(_value(node, names) for node in actual.args)
                call = Call(*self._imported[ast.unparse(actual.func)], arguments, right, other)
        value, text = self._span(expected), repr(other)
        if b"'" not in self._source[slice(*value)] and '"' not in text:
            text = text.replace("'", '"')  # other quotes would give the edit away
        yield Expectation(self._path, test.name, self._source, value, text, unit, again_at, separator, call)


def _value(node: ast.expr, names: Mapping[str, ast.expr]) -> Any:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _value(node.left, names) + _value(node.right, names)
    return ast.literal_eval(names.get(node.id, node) if isinstance(node, ast.Name) else node)


def _opposite(claim: ast.expr) -> ast.expr:
    if isinstance(claim, ast.UnaryOp) and isinstance(claim.op, ast.Not):
        return claim.operand
    return ast.UnaryOp(ast.Not(), claim)


def _callee(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", getattr(function, "id", "")))


def _asserts(statement: ast.stmt) -> bool:
    called = _callee(statement.value) if isinstance(statement, ast.Expr) else ""
    return isinstance(statement, ast.Assert) or called.startswith("assert")


def _sides(statement: ast.stmt) -> list[ast.expr]:
    """The two things that it says are equal, if it does."""
    match statement:
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            sides = [left, right]
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Is()], comparators=[right])) if (
            ast.unparse(right) != "None"
        ):
            sides = [left, right]
        case ast.Expr(value=ast.Call(args=[left, right, *_]) as call) if _EQUAL.fullmatch(_callee(call)):
            sides = [left, right]
        case _:
            return []
    return [s.args[0] if isinstance(s, ast.Call) and _callee(s) == "approx" and s.args else s for s in sides]


def _rows(
    test: Function, name: str, constants: Mapping[str, ast.expr]
) -> Iterator[tuple[ast.expr, dict[str, ast.expr]]]:
    """Each row of the parameters that hold `name`, with its values by name."""
    for mark in test.decorator_list:
        if not (isinstance(mark, ast.Call) and _callee(mark) == "parametrize" and len(mark.args) > 1):
            continue
        names = re.findall(r"\w+", ast.unparse(mark.args[0]))
        table = constants.get(ast.unparse(mark.args[1]), mark.args[1])
        for row in table.elts if name in names and isinstance(table, ast.List | ast.Tuple) else ():
            cells = row.elts if isinstance(row, ast.Tuple | ast.List) and len(names) > 1 else [row]
            cells = row.args if isinstance(row, ast.Call) and _callee(row) == "param" else cells
            if len(cells) == len(names):
                yield row, dict(zip(names, cells, strict=True))

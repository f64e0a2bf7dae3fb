"""Passes each expected value of a test through a function, which can make it wrong."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from greenproof_values import built, encoded, wrong

_HOOK = "__greenproof_expected__"
_EQUAL = re.compile(r"assert(Almost|List|Dict|Tuple|Set|Sequence|MultiLine)?Equal")
_FAR = 10**18
_BOUNDS = {ast.Lt: -_FAR, ast.LtE: -_FAR, ast.Gt: _FAR, ast.GtE: _FAR}


class Expectations:
    def __init__(self, is_chosen: Callable[[str], bool], is_unwanted: Callable[[str], bool]) -> None:
        self.begin(0)
        setattr(builtins, _HOOK, self._expected)
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not is_chosen(loader.path):
                return plain(loader, name)
            tree = ast.parse(loader.get_data(loader.path))
            for node in tree.body:
                if not (isinstance(node, ast.FunctionDef) and is_unwanted(node.name)):
                    _hook_all(node)
            return compile(tree, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def begin(self, spoilt_line: int) -> None:
        self.line = 0  # of the last assertion
        self.caught: tuple[str, int] | None = None  # where changed code met that assertion's failure
        self.swapped: list[Any] = []  # the right value and the wrong one
        self._spoilt = spoilt_line
        self._given: list[Any] = []

    def told(self) -> dict[str, Any]:
        return {"asserted_at": self.line, "swapped": self.swapped, "caught": self.caught}

    def is_wrong(self, value: object) -> bool:
        return any(value is given for given in self._given)

    def _expected(self, value: Any, line: int, bound: int) -> Any:
        self.line, self.caught = line, None
        if line != self._spoilt or (bound and type(value) not in (int, float)):
            return value
        try:
            right = encoded(value)
            data = bound or wrong(right)
            other = built(data)
        except Exception:  # noqa: BLE001 - no such value can be made
            return value
        self.swapped = self.swapped or [right, data]
        self._given += _within(other)
        return other


def _within(value: Any) -> Iterator[Any]:
    yield value
    if type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _within(item)


def _hook_all(tree: ast.AST) -> None:
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assert):
            both = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
            for test in node.test.values if both else [node.test]:  # type: ignore[attr-defined]
                if isinstance(test, ast.Compare) and type(test.ops[-1]) in (ast.Eq, *_BOUNDS):
                    operands = [test.left, *test.comparators]
                    _hook(operands, len(operands) - 1, node.lineno, _BOUNDS.get(type(test.ops[-1]), 0))
                    test.left, *test.comparators = operands
        elif isinstance(node, ast.Call) and len(node.args) > 1 and _EQUAL.fullmatch(_callee(node)):
            _hook(node.args, 1, node.lineno, 0)


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _hook(operands: list[ast.expr], place: int, line: int, bound: int) -> None:
    if not bound and isinstance(operands[0], (ast.Constant, ast.List, ast.Tuple, ast.Dict)):
        place = place if isinstance(operands[place], type(operands[0])) else 0
    operand = operands[place]
    if isinstance(operand, ast.Call) and operand.args and _callee(operand) == "approx":
        operands, place, operand = operand.args, 0, operand.args[0]
    if not isinstance(operand, ast.Starred):
        name, *given = made = [ast.Name(_HOOK, ast.Load()), ast.Constant(line), ast.Constant(bound)]
        operands[place] = ast.Call(name, [operand, *given], [])
        for node in (*made, operands[place]):
            ast.copy_location(node, operand)

"""Passes each expected value of a test through a function, which can make it wrong.

As a test file is imported, `assert total(cart) == 30` on line 7 becomes
`assert total(cart) == __greenproof_expected__(30, 7, 0)`.

A test that still passes when it expects a wrong value does not really check it. The last argument is 0 for
an equality. For a comparison such as `total(cart) < 30` it is a bound that no result can meet.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from greenproof_values import built, encoded, wrong

_HOOK = "__greenproof_expected__"
_EQUALITY_ASSERTIONS = {
    f"assert{kind}Equal" for kind in ("", "Almost", "List", "Dict", "Tuple", "Set", "Sequence", "MultiLine")
}
_LITERALS = (ast.Constant, ast.List, ast.Tuple, ast.Dict)
# For each comparison with a bound, a bound that no result can meet. An equality has none.
_FAR = 10**18
_NO_BOUND = 0
_WRONG_BOUNDS = {ast.Eq: _NO_BOUND, ast.Lt: -_FAR, ast.LtE: -_FAR, ast.Gt: _FAR, ast.GtE: _FAR}


class Expectations:
    """Making one takes over the import of the chosen files. Tests that will not run are left as they are."""

    def __init__(
        self, is_chosen_file: Callable[[str], bool], is_unwanted_test: Callable[[str], bool]
    ) -> None:
        self.begin_test(wrong_at=0)
        setattr(builtins, _HOOK, self._expected)
        original_get_code = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not is_chosen_file(loader.path):
                return original_get_code(loader, name)
            tree = ast.parse(loader.get_data(loader.path))
            for node in tree.body:
                if not (isinstance(node, ast.FunctionDef) and is_unwanted_test(node.name)):
                    _hook_assertions(node)
            return compile(tree, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def begin_test(self, wrong_at: int) -> None:
        """`wrong_at` is the line whose expected value is to be wrong, or 0."""
        self.line = 0  # of the last assertion
        self.caught: tuple[str, int] | None = None  # where changed code met that assertion's failure
        self._swapped: list[Any] = []  # the right value and the wrong one, as data
        self._wrong_at = wrong_at
        self._wrong_values: list[Any] = []

    def seen(self) -> dict[str, Any]:
        return {"asserted_at": self.line, "swapped": self._swapped, "caught": self.caught}

    def is_wrong(self, value: object) -> bool:
        """Whether it is a wrong value that was handed out, or a part of one."""
        return any(value is handed_out for handed_out in self._wrong_values)

    def _expected(self, value: Any, line: int, wrong_bound: int) -> Any:
        """The hook. On the chosen line, it encodes the value as data, alters that, and builds it again."""
        self.line = line
        self.caught = None
        if line != self._wrong_at or (wrong_bound and type(value) not in (int, float)):
            return value
        try:
            right_data = encoded(value)
            wrong_data = wrong_bound or wrong(right_data)
            wrong_value = built(wrong_data)
        except Exception:  # noqa: BLE001 - no such value can be made
            return value
        if not self._swapped:
            self._swapped = [right_data, wrong_data]
        self._wrong_values += _with_its_parts(wrong_value)
        return wrong_value


def _with_its_parts(value: Any) -> Iterator[Any]:
    yield value
    if type(value) in (list, tuple, dict):
        items = value.values() if type(value) is dict else value
        for item in items:
            yield from _with_its_parts(item)


def _hook_assertions(tree: ast.AST) -> None:
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Assert):
            for condition in _conjuncts(node.test):
                if isinstance(condition, ast.Compare) and type(condition.ops[-1]) in _WRONG_BOUNDS:
                    operands = [condition.left, *condition.comparators]
                    _hook_expected(operands, -1, node.lineno, _WRONG_BOUNDS[type(condition.ops[-1])])
                    condition.left, *condition.comparators = operands
        elif isinstance(node, ast.Call) and len(node.args) > 1 and _callee(node) in _EQUALITY_ASSERTIONS:
            _hook_expected(node.args, 1, node.lineno, _NO_BOUND)


def _conjuncts(condition: ast.expr) -> list[ast.expr]:
    if isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.And):
        return condition.values
    return [condition]


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _hook_expected(operands: list[ast.expr], position: int, line: int, wrong_bound: int) -> None:
    """Wraps the expected value, which is usually at `position`, in a call of the hook."""
    first = operands[0]
    is_written_first = isinstance(first, _LITERALS) and not isinstance(operands[position], type(first))
    if is_written_first and not wrong_bound:
        position = 0
    expected = operands[position]
    if isinstance(expected, ast.Call) and expected.args and _callee(expected) == "approx":
        operands, position = expected.args, 0
        expected = operands[0]
    if isinstance(expected, ast.Starred):
        return
    hook = ast.Name(_HOOK, ast.Load())
    details = [ast.Constant(line), ast.Constant(wrong_bound)]
    call = operands[position] = ast.Call(hook, [expected, *details], [])
    for node in (hook, *details, call):
        ast.copy_location(node, expected)

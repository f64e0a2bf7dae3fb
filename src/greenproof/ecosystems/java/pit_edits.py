"""Finds the edit to Java source that a PIT fault stands for.

PIT changes bytecode, and reports only a line and a description such as "changed conditional boundary".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_java
from tree_sitter import Language, Node

from greenproof.syntax import parsing
from greenproof.syntax.faults import Text
from greenproof.syntax.mutant import Mutant

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_NEGATIONS = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_INCREMENTS = {"++": "--", "--": "++"}
_OPERATORS = {"addition": "+", "subtraction": "-", "multiplication": "*", "division": "/", "modulus": "%"}
_RETURNED_VALUES = frozenset({"0", "0.0d", "0.0f", "true", "false", "null", '""'})
_WITH_OPERATORS = ("binary_expression", "assignment_expression", "update_expression")
_ARITHMETIC = re.compile(r"Replaced \w+ (\w+) with (\w+)")
_REMOVED_CALL = re.compile(r"removed call to \S+::(\w+)")
_RETURN = re.compile(r"replaced .*return.* with (\S+) for ")


class _Edit(NamedTuple):
    node: Node
    replacement: str


class PitEdits:
    """For one source file."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._root = parsing.parse(Language(tree_sitter_java.language()), text.text.encode())

    def candidates(self, fault: Mutant, description: str) -> list[Mutant]:
        """Each edit on the fault's line that fits its description; none if that is of an unknown kind."""
        edits = (_edit_at(node, description) for node in _nodes_on(self._root, fault.line - 1))
        return [self._mutant(fault, edit) for edit in edits if edit and _row_of(edit.node) == fault.line - 1]

    def _mutant(self, fault: Mutant, edit: _Edit) -> Mutant:
        span = (*self._text.position(edit.node.start_point), *self._text.position(edit.node.end_point))
        original = self._text.between(*span)
        return Mutant(fault.path, *span, fault.operator, original, edit.replacement, fault.line, "")


def _row_of(node: Node) -> int:
    return node.start_point.row


def _nodes_on(root: Node, row: int) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.start_point.row <= row <= node.end_point.row:
            yield node
            pending += reversed(node.named_children)


def _edit_at(node: Node, description: str) -> _Edit | None:
    if description == "changed conditional boundary":
        return _swapped(node, _BOUNDARIES)
    if description == "negated conditional":
        return _swapped(node, _NEGATIONS) or _negated(node)
    if description.startswith("Changed increment"):
        return _swapped(node, _INCREMENTS | {"+=": "-=", "-=": "+="})
    if words := _ARITHMETIC.fullmatch(description):
        return _other_arithmetic(node, *words.groups())
    if call := _REMOVED_CALL.fullmatch(description):
        return _without_call(node, call[1])
    if returned := _RETURN.match(description):
        return _returning(node, returned[1].replace("True", "true").replace("False", "false"))
    return None


def _source(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _swapped(node: Node, swaps: dict[str, str]) -> _Edit | None:
    if node.type not in _WITH_OPERATORS:
        return None
    operator = next((child for child in node.children if child.type in swaps), None)
    if operator is None:
        return None
    whole = node.text or b""
    before, after = (
        whole[: operator.start_byte - node.start_byte],
        whole[operator.end_byte - node.start_byte :],
    )
    return _Edit(node, before.decode() + swaps[operator.type] + after.decode())


def _other_arithmetic(node: Node, old_word: str, new_word: str) -> _Edit | None:
    if old_word not in _OPERATORS or new_word not in _OPERATORS:
        return None
    old, new = _OPERATORS[old_word], _OPERATORS[new_word]
    swaps = {old: new, f"{old}=": f"{new}="}
    if old + old in _INCREMENTS:  # on a field, `count++` is compiled to an addition
        swaps[old + old] = new + new
    return _swapped(node, swaps)


def _joins_conditions(node: Node) -> bool:
    """Whether it is `a && b`, `a || b` or `!a`."""
    return _source(node.child_by_field_name("operator")) in ("&&", "||", "!")


def _negated(node: Node) -> _Edit | None:
    """For a single condition that is no comparison, such as `ready` in `if (ready && n > 0)`."""
    if node.type == "parenthesized_expression" or _joins_conditions(node):
        return None
    whole = node
    while whole.parent and whole.parent.type == "parenthesized_expression":
        whole = whole.parent
    outer = whole.parent
    if outer and (_joins_conditions(outer) or outer.child_by_field_name("condition") == whole):
        return _Edit(node, f"!({_source(node)})")
    return None


def _without_call(node: Node, method: str) -> _Edit | None:
    if node.type != "expression_statement":
        return None
    call = node.named_children[0]
    if call.type == "method_invocation" and _source(call.child_by_field_name("name")) == method:
        return _Edit(node, ";")
    return None


def _returning(node: Node, value: str) -> _Edit | None:
    if node.type == "return_statement" and node.named_children and value in _RETURNED_VALUES:
        return _Edit(node, f"return {value};")
    return None

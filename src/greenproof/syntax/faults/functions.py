"""Faults that replace a function's whole body, and the name by which a report calls the function.

A function is "crashed" by making it fail at once, which shows whether any test runs it. It is "emptied" by
making it return its type's empty value, such as `0`, which shows whether any test checks what it does.

A `Site` is a piece of code with what surrounds it, and its `dialect` has the language's spellings.
"""

from tree_sitter import Node

from greenproof.syntax.code import Code
from greenproof.syntax.faults.arid import is_arid, is_stub
from greenproof.syntax.faults.dialect import Dialect, Edit, node_of
from greenproof.syntax.faults.sites import Site


def name_of(function: Site) -> str:
    """Its own name, or that of the variable or key that holds it. A callback inside a function has none."""
    if function.outer is None:
        return function.code.name
    if name := function.code.name or _name_given_by(function.outer.code):
        return name
    return "" if function.outer.function else _name_from_context(function)


def _name_given_by(holder: Code) -> str:
    if holder.kind == "assign":
        return holder.target.last_name
    if holder.kind == "pair" and isinstance(holder.key.value, str):
        return holder.key.value
    return ""


def _name_from_context(function: Site) -> str:
    """By the call that takes it, as in `app.get('/x')`, or by the variable that it ends up in."""
    callee = ""
    for outer, part in function.outward():
        if outer.kind == "call" and part is not outer.callee:
            callee = callee or _short_name(outer)
            if isinstance(outer.first_argument.value, str):
                return f"{_short_name(outer)}({outer.first_argument.name})"
        elif name := _name_given_by(outer):
            return name
    return f"{callee}(...)" if callee else "(anonymous)"


def _short_name(call: Code) -> str:
    """Without the earlier links of a chain."""
    return call.dotted if call.callee.owner.kind == "name" else call.last_name


def crashed(function: Site) -> Edit | None:
    definition = function.definition
    body = function.dialect.body_of(definition) if definition else None
    return function.dialect.body_replaced(body, function.dialect.crash) if body else None


def around_body(function: Site, statement: str) -> tuple[str, str] | None:
    """The text on either side of what `crashed` replaces, for a statement to run before it."""
    definition, dialect = function.definition, function.dialect
    body = dialect.body_of(definition) if definition else None
    if definition is None or body is None or dialect.runs_in_the_compiler(definition):
        return None
    return dialect.body_replaced(body, statement).around


def emptied(function: Site) -> Edit | None:
    """None if its type has no empty value, or if it does nothing as it is."""
    definition, dialect = function.definition, function.dialect
    body = dialect.body_of(definition) if definition else None
    edit = dialect.emptied(definition, body) if definition and body else None
    if definition is None or edit is None:
        return None
    replaced = (step for step in function.code.body if _ends_after_start_of(step, edit.first))
    return None if all(_does_nothing(step, definition, dialect) for step in replaced) else edit


def _ends_after_start_of(step: Code, first: Node) -> bool:
    node = node_of(step)
    return node is None or node.end_byte > first.start_byte


def _does_nothing(step: Code, definition: Node, dialect: Dialect) -> bool:
    if step.kind == "return":
        return returns_empty_value(step, dialect.empty_return(definition), dialect)
    return is_arid(step, dialect) or is_stub(step) or step.text in dialect.empty_values


def returns_empty_value(statement: Code, empty_return: str | None, dialect: Dialect) -> bool:
    returned = statement.returned
    if not returned or returned.text in dialect.empty_values:
        return True
    return empty_return in (f"return {returned.text}", f"return {returned.text};")

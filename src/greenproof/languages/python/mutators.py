"""The faults that can be put into Python code. A mutator takes a node and yields replacements."""

from collections.abc import Callable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from tree_sitter import Node

from greenproof.languages.model import EMPTY_FUNCTION
from greenproof.languages.python.arid import is_arid
from greenproof.languages.python.syntax import (
    DEFINITIONS,
    arguments,
    bare,
    body_of,
    callee,
    literal,
    part,
    parts,
    text_of,
    walk,
)


class Replacement(NamedTuple):
    """New text for everything from the start of `first` to the end of `last`."""

    first: Node
    last: Node
    text: str


class Mutator(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    mutate: Callable[[Node], Iterator[Replacement]]


STATEMENTS = ("pass", "raise", "return None", "return; yield")  # what stands in for removed statements
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_OPPOSITE |= {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_BOUNDARY = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "//", "**": "*"}
_ARITHMETIC |= {"<<": ">>", ">>": "<<", "&": "|", "|": "&", "^": "&"}
_AUGMENTED = {f"{old}=": f"{new}=" for old, new in _ARITHMETIC.items()}
_LOGIC = {"and": "or", "or": "and"}
# The order of these functions' arguments does not matter, or swapping them only raises TypeError.
_UNORDERED = {
    "min",
    "max",
    "isinstance",
    "issubclass",
    "getattr",
    "hasattr",
    "setattr",
    "cast",
    "super",
    "gcd",
}


def _whole(node: Node, text: str) -> Replacement:
    return Replacement(node, node, text)


def _within(node: Node, *changes: tuple[Node, str]) -> Replacement:
    """The node, with some of its descendants replaced."""
    text = node.text or b""
    for inner, new in sorted(changes, key=lambda change: -change[0].start_byte):
        start, end = inner.start_byte - node.start_byte, inner.end_byte - node.start_byte
        text = text[:start] + new.encode() + text[end:]
    return _whole(node, text.decode())


def _operators(table: dict[str, str]) -> Callable[[Node], Iterator[Replacement]]:
    def mutate(node: Node) -> Iterator[Replacement]:
        # Any other operator on a string literal only raises TypeError.
        if node.type == "binary_operator" and any(side.type == "string" for side in parts(node)):
            return
        for child in node.children:
            if not child.is_named and child.type in table:
                yield _within(node, (child, table[child.type]))

    return mutate


def _negation(node: Node) -> Iterator[Replacement]:
    if node.type == "not_operator" or (node.type == "unary_operator" and node.children[0].type in "-~"):
        if text_of(parts(node)[0]) not in ("0", "0.0"):
            yield _whole(node, text_of(parts(node)[0]))
    elif node.type != "unary_operator":
        condition = part(node, "condition") or parts(node)[1 if node.type == "conditional_expression" else 0]
        # Comparisons and `not` have their own opposites.
        if bare(condition).type not in ("comparison_operator", "not_operator", "true", "false"):
            yield _whole(condition, f"not ({text_of(condition)})")


def _constant(node: Node) -> Iterator[Replacement]:
    if node.type in ("true", "false"):
        yield _whole(node, "False" if node.type == "true" else "True")
        return
    value = literal(node)
    if isinstance(value, int | float) and value < 2**999 and value + 1 != value:
        yield _whole(node, repr(value + 1))
    elif (
        isinstance(value, str)
        and not _is_message(node)
        and (node.parent or node).type != "concatenated_string"
    ):
        opening = text_of(node.children[0])
        yield _whole(node, f"{opening}XX{text_of(node)[len(opening) :]}")


def _is_message(node: Node) -> bool:
    """Wording for people, and type names: tests rightly leave both free."""
    outer = node.parent
    while outer is not None and outer.type not in ("block", "module"):
        name = text_of(callee(outer) if outer.type == "call" else part(outer, "left")).rpartition(".")[2]
        if outer.type == "raise_statement" or name in ("warn", "cast", "msg", "message"):
            return True
        outer = outer.parent
    return False


def _return_value(node: Node) -> Iterator[Replacement]:
    for value in parts(node):
        if bare(value).type not in ("none", "true", "false"):
            yield _whole(node, "return None")


def _statement(node: Node) -> Iterator[Replacement]:
    if node.type != "expression_statement":
        yield _whole(node, "break" if node.type == "continue_statement" else "continue")
        return
    inner = bare(node)
    stores = inner.type == "assignment" and parts(inner)[0].type in ("attribute", "subscript")
    # Removing `x = ...` mostly raises NameError, which any test catches: a cheap kill that shows nothing.
    if (stores and part(inner, "right")) or inner.type == "augmented_assignment":
        yield _whole(node, "pass")


def _call(node: Node) -> Iterator[Replacement]:
    if node.type == "delete_statement" or (node.type != "call" and bare(node).type in ("call", "await")):
        yield _whole(node, "pass")
    elif node.type == "call" and callee(node).type == "attribute" and not parts(part(node, "arguments")):
        owner = parts(callee(node))[0]
        if (node.parent or node).type not in ("expression_statement", "await"):
            yield _whole(node, text_of(owner))  # `text.strip()` becomes `text`


def _swapped_arguments(node: Node) -> Iterator[Replacement]:
    given = [argument for argument in arguments(node)[0] if text_of(argument) not in ("self", "cls")]
    if len(given) < 2 or text_of(callee(node)).rpartition(".")[2] in _UNORDERED:
        return
    one, other = given[:2]
    if {one.type, other.type} <= {"identifier", "attribute"} and text_of(one) != text_of(other):
        yield _within(node, (one, text_of(other)), (other, text_of(one)))


def _exception(node: Node) -> Iterator[Replacement]:
    if node.type == "raise_statement":
        if "NotImplementedError" not in text_of(node):
            yield _whole(node, "pass")
    elif (handler := parts(parts(node)[-1])) and handler[0].type != "raise_statement":
        yield Replacement(handler[0], handler[-1], "raise")


def working_body(function: Node) -> list[Node]:
    """A function's statements after its docstring and declarations."""
    return list(dropwhile(lambda s: s.type in ("global_statement", "nonlocal_statement"), body_of(function)))


def _empty_function(node: Node) -> Iterator[Replacement]:
    body = working_body(node)
    idle = ("pass", "...", "return", "return None")
    if all(text_of(s) in idle or is_arid(s) or text_of(s).startswith("raise NotImplemented") for s in body):
        return
    yields = any(n.type == "yield" for s in body for n in walk(s, skipping=(*DEFINITIONS, "lambda")))
    yield Replacement(body[0], body[-1], "return; yield" if yields else "return None")


_CONDITIONALS = ("if_statement", "elif_clause", "while_statement", "conditional_expression", "if_clause")
MUTATORS = (
    Mutator(EMPTY_FUNCTION, ("function_definition",), _empty_function),
    Mutator("comparison", ("comparison_operator",), _operators(_OPPOSITE)),
    Mutator("boundary", ("comparison_operator",), _operators(_BOUNDARY)),
    Mutator("arithmetic", ("binary_operator", "augmented_assignment"), _operators(_ARITHMETIC | _AUGMENTED)),
    Mutator("logic", ("boolean_operator",), _operators(_LOGIC)),
    Mutator("negation", ("not_operator", "unary_operator", *_CONDITIONALS), _negation),
    Mutator("constant", ("integer", "float", "string", "true", "false"), _constant),
    Mutator("return-value", ("return_statement",), _return_value),
    Mutator("statement", ("expression_statement", "break_statement", "continue_statement"), _statement),
    Mutator("call", ("expression_statement", "delete_statement", "call"), _call),
    Mutator("swapped-arguments", ("call",), _swapped_arguments),
    Mutator("exception", ("raise_statement", "except_clause"), _exception),
)

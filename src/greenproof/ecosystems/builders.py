"""Turns the tree-sitter nodes that several languages have in common into `Code`, our language-neutral tree.

A builder takes a `Reader`, which converts child nodes, and one node, and returns `Code(kind, name, parts,
node)`. For `a && b`, the builder `binary` returns the kind "op" with the name "and" and two parts.
`NOTHING` is the code for a part that is absent, and is false.

Each language's `reading.py` has a table from node types to builders.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree_sitter import Node

from greenproof.syntax.assertions import asserted
from greenproof.syntax.code import NOTHING, WHILE, Code, Kind, block, listed, op, value
from greenproof.syntax.lowering import Builder, Reader, name_in, normal_name, other, text_of
from greenproof.syntax.patterns import pattern

_OPERATORS = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!=", "??": "or"}
_CHAINING_OPERATORS = ("and", "or", "+", "|")  # `a + b + c` is one operation with three operands

# The type that ends a number, as in `5u8`, `5L` or `5.0f`. In hexadecimal, `d` and `f` are digits.
_TYPE_SUFFIX = pattern(r"([iuf]\d+|[iu]size|[lnfd])$")
_HEXADECIMAL_TYPE_SUFFIX = pattern(r"([iu](\d+|size)|[ln])$")

# `\u{1F600}`, `\u00e9`, `\x41`, or a backslash before any other character or a line break.
_ESCAPE = pattern(
    r"\\(?:u\{(?P<braced>\w{1,6})\}|u(?P<four>[\da-fA-F]{4})|x(?P<two>[\da-fA-F]{2})|(?P<letter>\n\s*|.))",
    re.DOTALL,
)
_CODE_POINT = pattern(r"(10|0?[\da-f])?[\da-f]{1,4}")  # up to 10ffff
_ESCAPED_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", **{same: same for same in "\\'\"`$"}}


# Functions that make a builder.


def only_field(name: str) -> Builder:
    """The node stands for one of its fields."""
    return lambda reader, node: reader.field(node, name)


def literal(constant: bool | None) -> Builder:
    return lambda reader, node: value(constant, node)


def from_fields(kind: Kind, *fields: str, name: str = "", named_by: str = "") -> Builder:
    """The parts are these fields, in order. The name is `name`, or the text of the field `named_by`."""

    def build(reader: Reader, node: Node) -> Code:
        parts = tuple([reader.field(node, field) for field in fields])
        return Code(kind, name_in(node, named_by) if named_by else name, parts, node)

    return build


def from_children(kind: Kind, name: str = "") -> Builder:
    return lambda reader, node: Code(kind, name, reader.children(node), node)


def lazily_from_children(kind: Kind) -> Builder:
    """For data, which can be large and is seldom read."""
    return lambda reader, node: Code(kind, "", lambda: reader.children(node), node)


# Builders.


def ignored(reader: Reader, node: Node) -> Code:
    return NOTHING


def identifier(reader: Reader, node: Node) -> Code:
    return Code("name", normal_name(text_of(node)), (), node)


def unwrapped(reader: Reader, node: Node) -> Code:
    """For parentheses, casts and other wrappers: the first thing inside."""
    for child in node.named_children:
        code = reader.code(child)
        if code:
            return code
    return NOTHING


def statements(reader: Reader, node: Node) -> Code:
    return Code("block", "", lambda: reader.statements(node.named_children), node)


def number(reader: Reader, node: Node) -> Code:
    text = text_of(node).replace("_", "").lower()
    suffix = _HEXADECIMAL_TYPE_SUFFIX if text.startswith("0x") else _TYPE_SUFFIX
    digits = suffix.sub("", text)
    try:
        return value(int(digits, 0), node)
    except ValueError:
        pass
    try:
        return value(float(digits), node)
    except ValueError:
        return other(reader, node)


def string(reader: Reader, node: Node) -> Code:
    without_quotes = text_of(node).removeprefix("b")[1:-1]
    return value(unescaped(without_quotes), node)


def string_fragment(reader: Reader, node: Node) -> Code:
    """A literal piece of a string that has computed pieces too."""
    return value(unescaped(text_of(node)), node)


def call(reader: Reader, node: Node) -> Code:
    parts = (reader.field(node, "function"), *reader.children_of_field(node, "arguments"))
    return Code("call", "", parts, node)


def binary(reader: Reader, node: Node) -> Code:
    sign_in_source = name_in(node, "operator")
    name = _OPERATORS.get(sign_in_source, sign_in_source)
    # Long chains nest to the left, deeper than it is safe to recurse.
    right_operands = [reader.field(node, "right")]
    left = _left_of(node)
    while (
        name in _CHAINING_OPERATORS and left.type == node.type and name_in(left, "operator") == sign_in_source
    ):
        right_operands.append(reader.field(left, "right"))
        left = _left_of(left)
    operands = [reader.code(left), *reversed(right_operands)]
    if name == "+" and all(isinstance(operand.value, str) for operand in operands):
        return value("".join(str(operand.value) for operand in operands), node)
    return op(name, *operands, at=node)


def _left_of(node: Node) -> Node:
    return node.child_by_field_name("left") or node.children[0]


def unary(reader: Reader, node: Node) -> Code:
    sign, operand = node.children[0].type, unwrapped(reader, node)
    if sign == "-" and isinstance(operand.value, int | float):
        return value(-operand.value, node)
    return op(_OPERATORS.get(sign, sign), operand, at=node)


def increment(reader: Reader, node: Node) -> Code:
    """Reads `x++` as `x += 1`, and `x--` as `x -= 1`."""
    return Code("assign", "+=" if "++" in text_of(node) else "-=", (unwrapped(reader, node), value(1)), node)


def ternary(reader: Reader, node: Node) -> Code:
    condition, then = reader.field(node, "condition"), reader.field(node, "consequence")
    return choice(condition, then, reader.field(node, "alternative"), node)


def if_statement(reader: Reader, node: Node) -> Code:
    """Each `else if` is one more arm."""
    arms, initializers = [], []
    current: Node | None = node
    while current is not None and current.type == node.type:
        initializers.append(reader.field(current, "initializer"))
        body = reader.block(current.child_by_field_name("consequence"))
        arms.append(arm(reader.field(current, "condition"), body, current))
        current = current.child_by_field_name("alternative")
        if current is not None and current.type == "else_clause":
            current = current.named_children[-1]
    if current is not None:
        arms.append(arm(NOTHING, reader.block(current), current))
    return preceded_by(initializers, Code("if", "", tuple(arms), node))


def assert_statement(reader: Reader, node: Node) -> Code:
    """The condition is kept, and the message is not."""
    return asserted(unwrapped(reader, node), node)


def while_loop(reader: Reader, node: Node) -> Code:
    """Any loop that does not range over a collection."""
    body = node.child_by_field_name("body")
    header = reader.each(child for child in node.named_children if child != body)
    condition = header[0] if len(header) == 1 else Code("other", "header", header)
    return loop(NOTHING, condition, reader.block(body), node, WHILE)


# Pieces from which builders are made.


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_meaning_of_escape, text) if "\\" in text else text


def _meaning_of_escape(escape: re.Match[str]) -> str:
    """One that is not known stays as it is written."""
    digits = escape["braced"] or escape["four"] or escape["two"]
    if digits:
        return chr(int(digits, 16)) if _CODE_POINT.fullmatch(digits.lower()) else escape[0]
    if escape["letter"].startswith("\n"):  # the string goes on in the next line
        return ""
    return _ESCAPED_LETTERS.get(escape["letter"], escape[0])


def one_or_list(items: Sequence[Code], at: Node | None = None) -> Code:
    return items[0] if len(items) == 1 else listed(items, at)


def declaration(target: Code, held: Code, at: Node) -> Code:
    return Code("assign", ":=", (target, held), at)


def arm(condition: Code, body: Code, at: Node) -> Code:
    """One branch of an `if`. The condition of an `else` is `NOTHING`."""
    return Code("arm", "", (condition, body), at)


def choice(condition: Code, then: Code, otherwise: Code, at: Node) -> Code:
    later_arms = otherwise.arms if otherwise.kind == "if" else (arm(NOTHING, otherwise, at),)
    return Code("if", "", (arm(condition, then, at), *later_arms), at)


def preceded_by(before: Iterable[Code], code: Code) -> Code:
    steps = [step for step in before if step]
    return block(*steps, code, at=code.at) if steps else code


class Case(NamedTuple):
    labels: Sequence[Code]  # the default has none
    statements: Sequence[Code]  # a case with none shares those of the next
    node: Node


def switch(subject: Code, cases: Iterable[Case], at: Node) -> Code:
    """An `if` with an arm for each case, and the default last."""
    arms: list[Code] = []
    defaults: list[Code] = []
    labels: list[Code] = []
    for case in cases:
        labels += case.labels
        if not case.statements:
            continue
        steps = [step for step in case.statements if (step.kind, step.name) != ("jump", "break")]
        body = block(*steps, at=case.node)
        if case.labels:
            arms.append(arm(matching(subject, labels), body, case.node))
        else:
            defaults.append(arm(NOTHING, body, case.node))
        labels = []
    return Code("if", "", (*arms, *defaults), at)


def matching(subject: Code, labels: Sequence[Code]) -> Code:
    """The condition that the subject is one of the labels. With no subject, the labels are conditions."""
    first = labels[0]
    if not subject:
        return op("or", *labels) if len(labels) > 1 else first
    if len(labels) == 1:
        return op("==", subject, first, at=first.at)
    return op("in", subject, listed(labels), at=first.at)


def all_of(conditions: Sequence[Code], at: Node) -> Code:
    if len(conditions) > 1:
        return op("and", *conditions, at=at)
    return conditions[0] if conditions else NOTHING


def function(name: str, parameters: Iterable[Code], body: Code, at: Node, marks: Iterable[Code] = ()) -> Code:
    """`body` is a block, or the expression that a lambda returns."""
    if body and body.kind != "block":
        statement = body if body.kind == "assert" else Code("return", "", (body,), body.at)
        body = block(statement, at=body.at)
    return Code("function", name, (listed(parameters), body), at, tuple(marks))


def loop(variable: Code, iterable: Code, body: Code, at: Node, name: str = "") -> Code:
    return Code("loop", name, (variable, iterable, body), at)


def imported(name: str, origin: str, at: Node) -> Code:
    return Code("import", name, (value(origin),), at)

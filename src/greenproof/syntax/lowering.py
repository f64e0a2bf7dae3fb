"""Turns a grammar's tree into `Code`, by a table of builders that each language supplies."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from tree_sitter import Node

from greenproof.syntax.code import NOTHING, Code, Kind, listed, op, value
from greenproof.syntax.patterns import pattern

Builder = Callable[["Reader", Node], Code]

_PUNCTUATION = frozenset("( ) [ ] { } , ; : .".split())  # noqa: SIM905
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!=", "??": "or"}
_CHAINS = ("and", "or", "+", "|")
_ESCAPE = pattern(r"\\(?:u\{(\w{1,6})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\n\s*|.))", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", **{same: same for same in "\\'\"`$"}}


def plain(data: bytes) -> bytes:
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").encode()


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node is not None and node.text else ""


class Reader:
    """Reads one file. A node with no builder keeps its type, its operators and its children."""

    def __init__(self, builders: Mapping[str, Builder], utf8: bytes) -> None:
        self._builders = builders
        self.utf8 = utf8
        self.structs: dict[str, list[str]] = {}  # the fields of each record type, in order

    def code(self, node: Node | None) -> Code:
        return NOTHING if node is None else self._builders.get(node.type, other)(self, node)

    def field(self, node: Node, name: str) -> Code:
        return self.code(node.child_by_field_name(name))

    def each(self, nodes: Iterable[Node]) -> tuple[Code, ...]:
        return tuple([code for node in nodes if (code := self.code(node))])

    def children(self, node: Node | None) -> tuple[Code, ...]:
        return () if node is None else self.each(node.named_children)

    def statements(self, nodes: Iterable[Node]) -> Iterator[Code]:
        for code in self.each(nodes):
            yield from code.parts if code.kind == "block" and not code.name else (code,)

    def block(self, node: Node | None) -> Code:
        """A body, whether or not it is written with braces."""
        return Code("block", "", lambda: self.statements([node] if node else []), node)


def name_in(node: Node, field: str = "name") -> str:
    return _as_read(text_of(node.child_by_field_name(field)))


def _as_read(name: str) -> str:
    """Python takes a full-width letter in a name for the plain one."""
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFKC", name)


def other(reader: Reader, node: Node) -> Code:
    if not node.child_count:
        return Code("other", text_of(node), (), node)
    words = [child.type for child in node.children if not child.is_named and child.type not in _PUNCTUATION]
    return Code("other", " ".join([node.type, *words]), reader.children(node), node)


def ignored(reader: Reader, node: Node) -> Code:
    return NOTHING


def identifier(reader: Reader, node: Node) -> Code:
    return Code("name", _as_read(text_of(node)), (), node)


def inner(reader: Reader, node: Node) -> Code:
    """For parentheses, casts and other wrappers: the first thing inside."""
    return next(filter(None, map(reader.code, node.named_children)), NOTHING)


def field(name: str) -> Builder:
    return lambda reader, node: reader.field(node, name)


def fixed(held: bool | None) -> Builder:
    return lambda reader, node: value(held, node)


def made(kind: Kind, *fields: str, name: str = "", named_by: str = "") -> Builder:
    """Parts come from `fields`, where `*field` stands for that field's children; else from all children."""

    def build(reader: Reader, node: Node) -> Code:
        parts: list[Code] = [] if fields else [*reader.children(node)]
        for entry in fields:
            child = node.child_by_field_name(entry.lstrip("*"))
            parts += reader.children(child) if entry[0] == "*" else [reader.code(child)]
        return Code(kind, name_in(node, named_by) if named_by else name, tuple(parts), node)

    return build


def lazy(kind: Kind) -> Builder:
    return lambda reader, node: Code(kind, "", lambda: reader.children(node), node)


def statements(reader: Reader, node: Node) -> Code:
    return Code("block", "", lambda: reader.statements(node.named_children), node)


def numeral(reader: Reader, node: Node) -> Code:
    text = text_of(node).replace("_", "").lower()
    digits = re.sub(
        r"([iu](\d+|size)|[ln])$" if text.startswith("0x") else r"([iuf]\d+|[iu]size|[lnfd])$", "", text
    )
    for parse in (lambda written: int(written, 0), float):
        try:
            return value(parse(digits), node)
        except ValueError:
            continue
    return other(reader, node)


def unescaped(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        if digits is None:
            return "" if match[4][0] == "\n" else _LETTERS.get(match[4], match[0])
        return (
            chr(int(digits, 16)) if re.fullmatch(r"(10|0?[\da-f])?[\da-f]{1,4}", digits.lower()) else match[0]
        )

    return _ESCAPE.sub(replace, text) if "\\" in text else text


def string(reader: Reader, node: Node) -> Code:
    return value(unescaped(text_of(node).removeprefix("b")[1:-1]), node)


def binary(reader: Reader, node: Node) -> Code:
    written = name_in(node, "operator")
    name, operands, left = _OPERATORS.get(written, written), [], node
    # Long chains nest to the left, deeper than it is safe to recurse.
    while left is node or (
        name in _CHAINS and left.type == node.type and name_in(left, "operator") == written
    ):
        operands.append(reader.field(left, "right"))
        left = left.child_by_field_name("left") or left.children[0]
    operands = [reader.code(left), *reversed(operands)]
    if name == "+" and all(isinstance(operand.value, str) for operand in operands):
        return value("".join(str(operand.value) for operand in operands), node)
    return op(name, *operands, at=node)


def unary(reader: Reader, node: Node) -> Code:
    sign, operand = node.children[0].type, inner(reader, node)
    if sign == "-" and isinstance(operand.value, int | float):
        return value(-operand.value, node)
    return op(_OPERATORS.get(sign, sign), operand, at=node)


def step(reader: Reader, node: Node) -> Code:
    """`++` and `--`."""
    return Code("assign", "+=" if "++" in text_of(node) else "-=", (inner(reader, node), value(1)), node)


def arm(condition: Code, body: Code, at: Node) -> Code:
    return Code("arm", "", (condition, body), at)


def choice(condition: Code, then: Code, otherwise: Code, at: Node) -> Code:
    rest = otherwise.parts if otherwise.kind == "if" else (arm(NOTHING, otherwise, at),)
    return Code("if", "", (arm(condition, then, at), *rest), at)


def ternary(reader: Reader, node: Node) -> Code:
    condition, then = reader.field(node, "condition"), reader.field(node, "consequence")
    return choice(condition, then, reader.field(node, "alternative"), node)


def branches(reader: Reader, node: Node) -> Code:
    """`if`, with each `else if` as one more arm."""
    arms, before = [], []
    current: Node | None = node
    while current is not None and current.type == node.type:
        before.append(reader.field(current, "initializer"))
        body = reader.block(current.child_by_field_name("consequence"))
        arms.append(arm(reader.field(current, "condition"), body, current))
        current = current.child_by_field_name("alternative")
        if current is not None and current.type == "else_clause":
            current = current.named_children[-1]
    if current is not None:
        arms.append(arm(NOTHING, reader.block(current), current))
    return after(before, Code("if", "", tuple(arms), node))


def after(before: Iterable[Code], code: Code) -> Code:
    steps = [step for step in before if step]
    return Code("block", "", (*steps, code), code.at) if steps else code


def switch(subject: Code, cases: Iterable[tuple[Iterable[Code], Iterable[Code], Node]], at: Node) -> Code:
    """Each case is its labels (none for the default) and its statements. An empty case shares the next."""
    arms: list[Code] = []
    labels: list[Code] = []
    for own, body, node in cases:
        labels += (own := list(own))
        if steps := tuple(body):
            kept = tuple(step for step in steps if (step.kind, step.name) != ("jump", "break"))
            arms.append(
                arm(matching(subject, labels) if own else NOTHING, Code("block", "", kept, node), node)
            )
            labels = []
    return Code("if", "", tuple(sorted(arms, key=lambda case: not case[0])), at)


def matching(subject: Code, labels: list[Code]) -> Code:
    if not subject:
        return op("or", *labels) if len(labels) > 1 else labels[0]
    at = labels[0].at
    return (
        op("==", subject, labels[0], at=at) if len(labels) == 1 else op("in", subject, listed(labels), at=at)
    )


def function(name: str, parameters: Iterable[Code], body: Code, at: Node, marks: Iterable[Code] = ()) -> Code:
    """`body` is a block, or the expression that a lambda returns."""
    if body and body.kind != "block":
        result = body if body.kind == "assert" else Code("return", "", (body,), body.at)
        body = Code("block", "", (result,), body.at)
    return Code("function", name, (listed(parameters), body), at, tuple(marks))


def loop(variable: Code, over: Code, body: Code, at: Node, name: str = "") -> Code:
    return Code("loop", name, (variable, over, body), at)


def conditional_loop(reader: Reader, node: Node) -> Code:
    """A loop that does not range over a collection."""
    body = node.child_by_field_name("body")
    header = reader.each(child for child in node.named_children if child != body)
    return loop(
        NOTHING,
        header[0] if len(header) == 1 else Code("other", "header", header),
        reader.block(body),
        node,
        "while",
    )


def imported(name: str, origin: str, at: Node) -> Code:
    return Code("import", name, (value(origin),), at)


def gaps(root: Node) -> list[range]:
    """The lines that the grammar could not parse."""
    found, pending = [], [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or node.is_missing or not faulty:
            found.append(range(node.start_point[0] + 1, node.end_point[0] + 2))
        else:
            pending += faulty
    return sorted(found, key=lambda lines: lines.start)


def same(builder: Builder, types: str) -> dict[str, Builder]:
    return dict.fromkeys(types.split(), builder)

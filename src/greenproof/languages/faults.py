"""The faults that can be put into any language with braces. `dialects.py` holds what differs among them."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from greenproof.languages import dialects, language_of
from greenproof.languages.lowering import name_in, text_of
from greenproof.languages.model import EMPTY_FUNCTION, Module, Mutant

_ARITHMETIC = {"+": "-", "-": "+", "*": "/", "/": "*", "%": "/", "<<": ">>", ">>": "<<", "&": "|", "|": "&"}
_OPERATORS = {
    "comparison": {"==": "!=", "!=": "==", "===": "!==", "!==": "==="}
    | {"<": ">=", "<=": ">", ">": "<=", ">=": "<"},
    "boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    "arithmetic": _ARITHMETIC | {f"{old}=": f"{new}=" for old, new in _ARITHMETIC.items()},
    "logic": {"&&": "||", "||": "&&"},
}
_ARID_CALL = re.compile(
    r"(?i:([\w.]*\.)?_*(k?log|slog|logger|logrus|console|tracer)(\.|::)\w+)\(|(debug|info|warn|trace)!"
    r"|[\w.:]*\b([Ss]leep|[Ff]lush|[Cc]lose|R?(Un)?[Ll]ock|Grow)\(|(make|require)\("
)
_MESSAGE = re.compile(r"(throw|panic)\b|errors\.\w+\(|fmt\.Errorf\(|new \w*(Error|Exception)\(")
_FOR_TESTS = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)*test\b)")
_NEAR = 4  # levels above a literal at which to look for the error that it words


class Text:
    """A file's text, addressed by lines and columns that count characters from 1."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _offset(self, line: int, column: int) -> int:
        return self._starts[min(line, len(self.lines)) - 1] + column - 1

    def between(self, line: int, column: int, end_line: int, end_column: int) -> str:
        return self.text[self._offset(line, column) : self._offset(end_line, end_column)]

    def mutated(self, mutant: Mutant, replacement: str | None = None) -> str:
        """With every later line where it was."""
        new = mutant.replacement if replacement is None else replacement
        padding = "\n" * (mutant.original.count("\n") - new.count("\n"))
        start = self._offset(mutant.line, mutant.column)
        return self.text[:start] + new + padding + self.text[start + len(mutant.original) :]


class _Fault(NamedTuple):
    operator: str
    first: Node
    last: Node
    shown: str
    # A compiler may refuse an unused name or unreachable code, so what is removed stays, behind a guard.
    compiled: str | None = None


class Function(NamedTuple):
    name: str
    lines: range
    body: Mutant  # its statements, replaced by a crash
    emptied: Mutant | None


class Faults:
    """The mutants of one file."""

    def __init__(self, module: Module, text: Text) -> None:
        assert isinstance(module.code.at, Node)
        self._root = module.code.at
        self._path = module.path
        self._text = text
        self._dialect = dialects.DIALECTS[language_of(module.path) or ""]
        self._compiled: dict[Mutant, str | None] = {}

    def mutants(self, lines: Collection[int]) -> list[Mutant]:
        found: dict[tuple[object, ...], Mutant] = {}
        for function in self.functions:
            if function.emptied and any(line in lines for line in function.lines):
                found[_edit(function.emptied)] = function.emptied
        for node, around in self._walk():
            # An operator may stand on a later line than its expression starts on.
            last = node.end_point if node.type == "binary_expression" else node.start_point
            if any(row + 1 in lines for row in range(node.start_point.row, last.row + 1)):
                for fault in self._faults(node, around):
                    if _changed_line(mutant := self._mutant(fault, around)) in lines:
                        found.setdefault(_edit(mutant), mutant)
        return list(found.values())

    def has_code(self, lines: Collection[int]) -> bool:
        """Whether any tool could find a fault to put there."""
        return bool(self.mutants(lines)) or any(
            node.start_point.row + 1 in lines and (function or node.type in (*dialects.CALLS, "regex"))
            for node, function in self._walk()
        )

    def mutated(self, mutant: Mutant) -> bytes:
        return self._text.mutated(mutant, self._compiled.get(mutant)).encode()

    @cached_property
    def functions(self) -> list[Function]:
        """Those with a name and a block for a body, outermost first."""
        found = []
        for node, _ in self._walk():
            steps = _statements(node.child_by_field_name("body")) if node.type in dialects.FUNCTIONS else []
            if steps and _name(node):
                nothing = self._dialect.nothing(node)
                idle = all(_is_arid(s) or text_of(s) == nothing or _MESSAGE.match(text_of(s)) for s in steps)
                body = self._mutant(self._preceded(EMPTY_FUNCTION, steps, self._dialect.crash), node)
                emptied = self._preceded(EMPTY_FUNCTION, steps, nothing) if nothing and not idle else None
                lines = range(node.start_point.row + 1, node.end_point.row + 2)
                found.append(Function(_name(node), lines, body, emptied and self._mutant(emptied, node)))
        return found

    def function_at(self, line: int) -> Function | None:
        return next((function for function in reversed(self.functions) if line in function.lines), None)

    def extents(self, lines: Collection[int]) -> dict[int, int]:
        """For each line, the last line of the code that starts on it."""
        ends = {line: line for line in lines}
        for node, _ in self._walk():
            if (line := node.start_point.row + 1) in ends and node.parent:
                ends[line] = max(ends[line], node.end_point.row + 1)
        return ends

    def _walk(self) -> Iterator[tuple[Node, Node | None]]:
        """Every node that is worth a fault, with the function around it."""
        pending: list[tuple[Node, Node | None]] = [(self._root, None)]
        while pending:
            node, function = pending.pop()
            yield node, function
            around = node if node.type in dialects.FUNCTIONS else function
            pending += [(child, around) for child in reversed(node.named_children) if not _is_arid(child)]

    def _faults(self, node: Node, function: Node | None) -> Iterator[_Fault]:
        kind, text = node.type, text_of(node)
        if kind == "binary_expression" or kind in dialects.ASSIGNMENTS:
            yield from _operators(node)
        elif kind == "unary_expression" and text[0] in "!-" and text[1:] != "0":
            yield _Fault("negation", node, node, text[1:])
        elif kind in dialects.CONDITIONALS:
            condition = node.child_by_field_name("condition")
            # Comparisons and `!` have their own opposites.
            if condition and not re.search(r"^\(?(!|let |true\b)|[=!<>]=| [<>] ", text_of(condition)):
                wrapped = condition.type == "parenthesized_expression"
                opposite = ("(!{})" if wrapped else "!({})").format(text_of(condition))
                yield _Fault("negation", condition, condition, opposite)
        elif kind in ("true", "false", "boolean_literal"):
            yield _Fault("constant", node, node, "false" if text == "true" else "true")
        elif kind in dialects.INTEGERS and re.fullmatch(r"0|[1-9]\d{0,17}", text):
            yield from [] if _is_message(node) else [_Fault("constant", node, node, str(int(text) + 1))]
        elif kind in dialects.STRINGS and not (text.startswith('"""') or _is_message(node)):
            yield _Fault("constant", node, node, re.sub("""(["'])""", r"\1XX", text, count=1))
        if node.parent and node.parent.type in dialects.BLOCKS and kind not in dialects.BLOCKS:
            yield from self._statement(node, function)

    def _statement(self, node: Node, function: Node | None) -> Iterator[_Fault]:
        text = text_of(node)
        inner = node.named_children[0] if node.type == "expression_statement" else node
        nothing = self._dialect.nothing(function) if function else None
        if text.startswith("return ") and nothing and not re.fullmatch(r"return (true|false|\d+);?", text):
            if nothing.rstrip(";") != text.rstrip(";"):
                yield self._preceded("return-value", [node], nothing)
        elif node.type == "throw_statement":
            yield self._skipped("exception", node)
        elif inner.type in dialects.CALLS or inner.type == "await_expression":
            yield self._skipped("call", node)
        elif inner.type in (*dialects.ASSIGNMENTS, *dialects.STEPS):
            yield self._skipped("statement", node)

    def _skipped(self, operator: str, node: Node) -> _Fault:
        return _Fault(operator, node, node, "", self._dialect.guard.format("false", text_of(node)))

    def _preceded(self, operator: str, steps: list[Node], statement: str) -> _Fault:
        kept = self._text.between(*self._span(steps[0], steps[-1]))
        guarded = self._dialect.guard.format("true", statement)
        return _Fault(operator, steps[0], steps[-1], statement, f"{guarded} {kept}")

    def _span(self, first: Node, last: Node) -> tuple[int, int, int, int]:
        def column(row: int, offset: int) -> int:
            line = "".join(self._text.lines[row : row + 1])
            return len(line.encode()[:offset].decode(errors="ignore")) + 1

        start, end = first.start_point, last.end_point
        return start.row + 1, column(*start), end.row + 1, column(*end)

    def _mutant(self, fault: _Fault, function: Node | None) -> Mutant:
        span = self._span(fault.first, fault.last)
        change = (fault.operator, self._text.between(*span), fault.shown)
        mutant = Mutant(self._path, *span, *change, span[0], _name(function) if function else "")
        self._compiled[mutant] = fault.compiled
        return mutant


def _edit(mutant: Mutant) -> tuple[object, ...]:
    return mutant.line, mutant.column, mutant.original, mutant.replacement


def _changed_line(mutant: Mutant) -> int:
    pairs = zip(mutant.original.split("\n"), mutant.replacement.split("\n"), strict=False)
    return mutant.line + next((index for index, (old, new) in enumerate(pairs) if old != new), 0)


def _operators(node: Node) -> Iterator[_Fault]:
    sign, text = node.child_by_field_name("operator"), node.text or b""
    joins = any(side.type in (*dialects.STRINGS, "template_string") for side in node.named_children)
    for operator, table in _OPERATORS.items():
        if sign and sign.type in table and not (joins and operator == "arithmetic"):
            before, after = text[: sign.start_byte - node.start_byte], text[sign.end_byte - node.start_byte :]
            yield _Fault(operator, node, node, before.decode() + table[sign.type] + after.decode())


def _statements(body: Node | None) -> list[Node]:
    steps = (
        [n for n in body.named_children if not n.is_extra] if body and body.type in dialects.BLOCKS else []
    )
    return _statements(steps[0]) if steps and steps[0].type == "statement_list" else steps


def _name(function: Node) -> str:
    """Its own, or that of the variable or property that holds it."""
    holder = function.parent or function
    given = name_in(function) or name_in(holder) or name_in(holder, "left") or name_in(holder, "key")
    return given.rpartition(".")[2]


def _is_arid(node: Node) -> bool:
    """Whether a surviving fault in it would tell a reviewer nothing."""
    if dialects.INERT.fullmatch(node.type):
        return True
    if node.type in (*dialects.CALLS, "expression_statement", "defer_statement"):
        return bool(_ARID_CALL.match(text_of(node).removeprefix("defer ").removeprefix("await ")))
    mark = node.prev_named_sibling if node.type in ("mod_item", "function_item") else None
    while mark and mark.type == "attribute_item":
        if _FOR_TESTS.match(text_of(mark)):
            return True
        mark = mark.prev_named_sibling
    return False


def _is_message(literal: Node) -> bool:
    """Wording for people, which tests rightly leave free; or a directive or a module's name."""
    outer = literal.parent
    if outer and outer.type in ("expression_statement", "export_statement"):
        return True
    for _ in range(_NEAR):
        if outer is None or outer.type in dialects.BLOCKS:
            return False
        if _MESSAGE.match(text_of(outer)):
            return True
        outer = outer.parent
    return False

"""Parses Python, and answers the small questions about its nodes that several readers ask."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import decode_source

import tree_sitter_python
from tree_sitter import Language, Node

from greenproof.model.errors import Unreadable
from greenproof.syntax import parsing
from greenproof.syntax.patterns import pattern

# CPython refuses 100 levels of blocks, and the grammar's scanner crashes the process near 500.
MAX_INDENT_LEVELS = 150
DEFINITIONS = ("function_definition", "class_definition")
_STRINGS = ("string", "concatenated_string")
_COMMENTS = ("comment", "line_continuation")
_INDENT = pattern(r"^[ \t\f]*(?=[^\s#])", re.MULTILINE)


@cache
def _grammar() -> Language:
    return Language(tree_sitter_python.language())


class Parsed:
    """A file's syntax tree, over its text as UTF-8 with plain line ends."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        try:
            self.text = decode_source(data)
            self.utf8 = self.text.encode()
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise Unreadable(f"Python cannot decode it: {error}") from None
        if _indent_levels(self.text) > MAX_INDENT_LEVELS:
            raise Unreadable("it is nested too deeply")
        self.root = parsing.parse(_grammar(), self.utf8)
        # The grammar knows syntax newer than this interpreter, and the interpreter a few corners that
        # the grammar lacks. Only what both refuse is an error.
        if self.root.has_error and self.fault:
            raise Unreadable(self.fault)

    @cached_property
    def fault(self) -> str | None:
        """This interpreter's syntax error for the file, if it has one."""
        return syntax_fault(self.text)

    def encode(self, utf8: bytes) -> bytes:
        """Edited text, in the encoding that the file declares."""
        encoding, _ = tokenize.detect_encoding(io.BytesIO(self.data).readline)
        return utf8.decode().encode(encoding, "backslashreplace")


def _indent_levels(text: str) -> int:
    """An upper estimate of how deeply the blocks nest, made without parsing."""
    indents = _INDENT.findall(text)
    distinct = len(set(indents))
    if distinct <= MAX_INDENT_LEVELS:
        return distinct
    open_widths: list[int] = []
    deepest = 0
    for indent in indents:
        while open_widths and open_widths[-1] >= len(indent):
            open_widths.pop()
        open_widths.append(len(indent))
        deepest = max(deepest, len(open_widths))
    # Indents that only ever grow can be interleaved with shallow lines inside brackets.
    return max(deepest, distinct // 2)


def syntax_fault(text: str) -> str | None:
    """Why this interpreter refuses the text, or None if it accepts it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"syntax error on line {error.lineno}: {error.msg}"
    except (RecursionError, MemoryError, ValueError):
        return "it is nested too deeply"
    return None


def text_of(node: Node | None) -> str:
    return node.text.decode() if node is not None and node.text else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    return node.end_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """The node's named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in _COMMENTS]


def part(node: Node, field: str) -> Node | None:
    return node.child_by_field_name(field)


def bare(node: Node) -> Node:
    """The node without its parentheses, or without the statement around a lone expression."""
    while node.type in ("parenthesized_expression", "expression_statement") and len(parts(node)) == 1:
        node = parts(node)[0]
    return node


def walk(node: Node, *, skipping: tuple[str, ...] = ()) -> Iterator[Node]:
    """The node and its descendants in order, without going inside those of the `skipping` types."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if current.type not in skipping:
            pending += reversed(current.named_children)


def undecorated(node: Node) -> tuple[Node, list[Node]]:
    """The statement without its decorators, and the expressions of those."""
    definition = part(node, "definition") if node.type == "decorated_definition" else None
    if definition is None:
        return node, []
    return definition, [parts(child)[0] for child in parts(node) if child.type == "decorator"]


def is_docstring(statement: Node) -> bool:
    return statement.type == "expression_statement" and bare(statement).type in _STRINGS


def body_of(definition: Node) -> list[Node]:
    """The statements of a module, class or function, without the docstring."""
    statements = parts(part(definition, "body") or definition)
    return statements[1:] if statements and is_docstring(statements[0]) else statements


def literal(node: Node) -> object:
    """The value of a string or number; None if it is computed, as an f-string is."""
    text = text_of(node)
    if node.type == "string" and text[0] in "'\"" and "\\" not in text:
        quotes = 3 if text[:3] in ('"""', "'''") else 1
        return text[quotes:-quotes]
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(f"({text})")
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None

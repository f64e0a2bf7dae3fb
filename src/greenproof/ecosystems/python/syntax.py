"""Parses Python, and gives the small questions about nodes that every reader asks."""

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
IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
STRINGS = ("string", "concatenated_string")
_NOISE = ("comment", "line_continuation")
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
        return syntax_fault(self.text)

    def encode(self, utf8: bytes) -> bytes:
        """Edited text, in the encoding that the file declares."""
        encoding, _ = tokenize.detect_encoding(io.BytesIO(self.data).readline)
        return utf8.decode().encode(encoding, "backslashreplace")


def _indent_levels(text: str) -> int:
    """At most this many."""
    widths: list[int] = []
    deepest = 0
    indents = _INDENT.findall(text)
    if len(kinds := set(indents)) <= MAX_INDENT_LEVELS:
        return len(kinds)
    for indent in indents:
        while widths and widths[-1] >= len(indent):
            widths.pop()
        widths.append(len(indent))
        deepest = max(deepest, len(widths))
    # Indents that only ever grow can be interleaved with shallow lines inside brackets.
    return max(deepest, len(kinds) // 2)


def syntax_fault(text: str) -> str | None:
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
    """Named children, without comments."""
    return [child for child in node.named_children if child.type not in _NOISE] if node is not None else []


def part(node: Node, field: str) -> Node | None:
    return node.child_by_field_name(field)


def bare(node: Node) -> Node:
    """Without parentheses, or the statement around a lone expression."""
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
    """A statement, and its decorators' expressions."""
    definition = part(node, "definition") if node.type == "decorated_definition" else None
    if definition is None:
        return node, []
    return definition, [parts(child)[0] for child in parts(node) if child.type == "decorator"]


def arguments(call: Node) -> tuple[list[Node], dict[str, Node]]:
    """Positional and keyword arguments; none for anything but a call."""
    listed = part(call, "arguments") if call.type == "call" else None
    nodes = [listed] if listed is not None and listed.type == "generator_expression" else parts(listed)
    keywords = {text_of(parts(node)[0]): parts(node)[-1] for node in nodes if node.type == "keyword_argument"}
    return [node for node in nodes if node.type != "keyword_argument"], keywords


def callee(node: Node) -> Node:
    """What a call calls; any other node itself."""
    return (part(node, "function") if node.type == "call" else None) or node


def is_docstring(statement: Node) -> bool:
    return statement.type == "expression_statement" and bare(statement).type in STRINGS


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

"""A Python source file: its statements, constants, function bodies and doctests.

It is read from tree-sitter nodes. `parts` gives a node's named children, `part` the child in one field, and
`bare` the node without the parentheses or the statement around it.
"""

import contextlib
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from tree_sitter import Node

from greenproof.ecosystems.python.dialect import is_statement, statement_line, working_body
from greenproof.ecosystems.python.doctests import read_doctests, swap_doctests
from greenproof.ecosystems.python.reading import code_of
from greenproof.ecosystems.python.syntax import (
    Parsed,
    bare,
    last_line_of,
    line_of,
    part,
    parts,
    text_of,
    undecorated,
    walk,
)
from greenproof.syntax.keys import Key, Keys, variables_of
from greenproof.syntax.source_file import Constant, SourceFile
from greenproof.syntax.tests import TestCase


def read_source(path: str, data: bytes) -> "PythonSource":
    return PythonSource(Parsed(path, data))


class _WantedLines:
    """Some lines of a file; None stands for all."""

    def __init__(self, lines: Collection[int] | None) -> None:
        self._sorted = None if lines is None else sorted(lines)

    def any_between(self, first: int, last: int) -> bool:
        return self._sorted is None or bisect_left(self._sorted, first) < bisect_left(self._sorted, last + 1)


def _headers(statement: Node) -> Iterator[tuple[int, int]]:
    """The first and last lines of each part that is a statement's own, as opposed to its blocks'.

    A simple statement is all header. A compound one also owns the headers of `else`, `except` and `case`.
    """
    node, _ = undecorated(statement)
    clauses = [
        child for child in parts(node) if child.type.endswith("_clause") and child.type != "elif_clause"
    ]
    if node.type == "match_statement":
        clauses += parts(part(node, "body"))
    for header in (statement, *clauses):
        inner, _ = undecorated(header)
        colon = next((child for child in inner.children if child.type == ":"), inner)
        yield line_of(header), last_line_of(colon)


def _entry_line(function: Node) -> int | None:
    """That of the first statement which a call runs."""
    for statement in parts(part(function, "body")):
        if is_statement(statement, "block"):
            first, _ = undecorated(statement)
            return line_of(first)
    return None


class PythonSource:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed

    def statement_lines(self, lines: Collection[int] | None, *, entries: bool = True) -> Collection[int]:
        """The first line of each statement that touches `lines`, or of every statement for None.

        With `entries`, a function that touches them also gives the line of its first statement.
        """
        wanted = _WantedLines(lines)
        found: set[int] = set()
        pending = [self._parsed.root]
        while pending:
            outer = pending.pop()
            for child in outer.named_children:
                if not wanted.any_between(line_of(child), last_line_of(child)):
                    continue
                node, _ = undecorated(child)
                if node.type not in ("expression_statement", "return_statement"):  # these hold no others
                    pending.append(node)
                if not is_statement(child, outer.type):
                    continue
                if any(wanted.any_between(first, last) for first, last in _headers(child)):
                    found.add(line_of(node))
                if entries and node.type == "function_definition" and (entry := _entry_line(node)):
                    found.add(entry)
        return found

    @cached_property
    def constants(self) -> Mapping[int, Constant]:
        """Each top-level `NAME = value` by its line, with the lines of the statements that mention it."""
        root = self._parsed.root
        assignments = [node for node in map(bare, parts(root)) if node.type == "assignment"]
        targets = {
            text_of(parts(node)[0]): node for node in assignments if parts(node)[0].type == "identifier"
        }
        readers: dict[str, set[int]] = {name: set() for name in targets}
        for node in walk(root):
            if node.type in ("identifier", "string_content") and text_of(node) in readers:
                readers[text_of(node)].add(statement_line(node))
        # In `a = b = 1` the value has a second name, whose readers are not known.
        return {
            line_of(node): Constant(name, frozenset(readers[name] - {line_of(node)}))
            for name, node in targets.items()
            if (part(node, "right") or node).type != "assignment"
        }

    @cached_property
    def bodies(self) -> Mapping[int, Key]:
        """By the first line of each function's body, a key that is equal for bodies that mean the same."""
        found = {}
        for function in (node for node in walk(self._parsed.root) if node.type == "function_definition"):
            if body := working_body(function):
                with contextlib.suppress(RecursionError):  # without a key, it counts as changed
                    code = code_of(self._parsed, function)
                    found[line_of(body[0])] = Keys({}, variables_of(code)).of(code.block)
        return found

    @cached_property
    def tests(self) -> Sequence[TestCase]:
        return tuple(read_doctests(self._parsed.path, self._parsed.root))

    def with_tests_of(self, other: SourceFile) -> bytes:
        """This file's code, with the doctests of another version of it."""
        assert isinstance(other, PythonSource)
        return self._parsed.encode(swap_doctests(self._parsed.utf8, self._parsed.root, other._parsed.root))

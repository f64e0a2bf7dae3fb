"""A Python source file: its statements, names, doctests and mutants."""

import contextlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from tree_sitter import Node

from greenproof.ecosystems.python.dialect import Python, is_statement, statement_line, working_body
from greenproof.ecosystems.python.doctests import read_doctests, swap_doctests
from greenproof.ecosystems.python.reading import code_of
from greenproof.ecosystems.python.syntax import (
    DEFINITIONS,
    Parsed,
    bare,
    last_line_of,
    line_of,
    part,
    parts,
    syntax_fault,
    text_of,
    undecorated,
    walk,
)
from greenproof.syntax.faults import Faults
from greenproof.syntax.keys import Key, Keys, variables_of
from greenproof.syntax.model import Constant, Module, Mutant, SourceFile, TestCase


def _toucher(lines: Collection[int] | None) -> Callable[[int, int], bool]:
    """Tells whether a span of lines holds any of `lines`."""
    wanted = sorted(lines or ())
    return lambda first, last: lines is None or bisect_left(wanted, first) < bisect_left(wanted, last + 1)


def _header_end(statement: Node) -> int:
    node = undecorated(statement)[0]
    return last_line_of(next((child for child in node.children if child.type == ":"), node))


class PythonSource:
    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed

    def statement_lines(self, lines: Collection[int] | None, *, entries: bool = True) -> Collection[int]:
        touches = _toucher(lines)
        found: set[int] = set()
        pending = [self._parsed.root]
        while pending:
            outer = pending.pop()
            for child in outer.named_children:
                if not touches(line_of(child), last_line_of(child)):
                    continue
                node = undecorated(child)[0]
                if is_statement(child, outer.type):
                    body = part(node, "body") if node.type in DEFINITIONS else None
                    heads = [n for n in parts(node) if n.type.endswith("_clause") and n.type != "elif_clause"]
                    # A compound statement owns its header, and those of `except` and `case`.
                    heads += parts(part(node, "body")) if node.type == "match_statement" else []
                    if any(touches(line_of(head), _header_end(head)) for head in (child, *heads)):
                        found.add(line_of(node))
                    if entries and node.type == "function_definition":
                        first = next((s for s in parts(body) if is_statement(s, "block")), None)
                        found.update([line_of(undecorated(first)[0])] if first else [])
                if node.type not in ("expression_statement", "return_statement"):
                    pending.append(node)
        return found

    @cached_property
    def constants(self) -> Mapping[int, Constant]:
        root = self._parsed.root
        assignments = [node for node in map(bare, parts(root)) if node.type == "assignment"]
        targets = {
            text_of(parts(node)[0]): node for node in assignments if parts(node)[0].type == "identifier"
        }
        readers: dict[str, set[int]] = {name: set() for name in targets}
        for node in walk(root):
            if node.type in ("identifier", "string_content") and text_of(node) in readers:
                readers[text_of(node)].add(statement_line(node))
        return {
            line_of(node): Constant(name, frozenset(readers[name] - {line_of(node)}))
            for name, node in targets.items()
            if (part(node, "right") or node).type != "assignment"
        }

    @cached_property
    def bodies(self) -> Mapping[int, Key]:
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
        assert isinstance(other, PythonSource)
        return self._parsed.encode(swap_doctests(self._parsed.utf8, self._parsed.root, other._parsed.root))

    @cached_property
    def _faults(self) -> Faults:
        module = Module(self._parsed.path, code_of(self._parsed, self._parsed.root))
        return Faults(module, self._parsed.data, Python())

    def mutants(self, lines: Collection[int] | None) -> list[Mutant]:
        return self._faults.mutants(lines)

    def mutated(self, mutant: Mutant) -> bytes:
        return self._faults.mutated(mutant)

    def broken(self) -> bytes:
        return b"raise RuntimeError('greenproof broke this file to see if any test loads it')\n"

    def accepts(self, mutant: Mutant) -> bool:
        # Where this interpreter is too old for the file itself, it cannot judge the mutant.
        return not syntax_fault(self._faults.mutated_text(mutant)) or bool(self._parsed.fault)


def read_source(path: str, data: bytes) -> SourceFile:
    """Raises `Unreadable`."""
    return PythonSource(Parsed(path, data))

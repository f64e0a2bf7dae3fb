"""A Python source file: its statements, names, doctests and mutants."""

import contextlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from tree_sitter import Node

from greenproof.languages.keys import Key, Keys, variables_of
from greenproof.languages.model import EMPTY_FUNCTION, Constant, Mutant, SourceFile, TestCase
from greenproof.languages.python.arid import is_arid, is_generated
from greenproof.languages.python.doctests import read_doctests, swap_doctests
from greenproof.languages.python.mutators import MUTATORS, STATEMENTS, Replacement, working_body
from greenproof.languages.python.reading import code_of
from greenproof.languages.python.syntax import (
    DEFINITIONS,
    Parsed,
    bare,
    is_docstring,
    last_line_of,
    line_of,
    part,
    parts,
    syntax_fault,
    text_of,
    undecorated,
    walk,
)

_BY_KIND = {kind: [m for m in MUTATORS if kind in m.kinds] for mutator in MUTATORS for kind in mutator.kinds}
_NOT_RUN = ("case_clause", "global_statement", "nonlocal_statement", "future_import_statement", "comment")


def _is_statement(node: Node, parent: str) -> bool:
    listed = parent in ("module", "block") and node.type not in _NOT_RUN and not is_docstring(node)
    return listed or node.type == "elif_clause"


def _statement_of(node: Node) -> int:
    while node.parent is not None and not _is_statement(node, node.parent.type):
        node = node.parent
    return line_of(undecorated(node)[0])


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
                if _is_statement(child, outer.type):
                    body = part(node, "body") if node.type in DEFINITIONS else None
                    heads = [n for n in parts(node) if n.type.endswith("_clause") and n.type != "elif_clause"]
                    # A compound statement owns its header, and those of `except` and `case`.
                    heads += parts(part(node, "body")) if node.type == "match_statement" else []
                    if any(touches(line_of(head), _header_end(head)) for head in (child, *heads)):
                        found.add(line_of(node))
                    if entries and node.type == "function_definition":
                        first = next((s for s in parts(body) if _is_statement(s, "block")), None)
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
                readers[text_of(node)].add(_statement_of(node))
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
                    found[line_of(body[0])] = Keys({}, variables_of(code)).of(code[1])
        return found

    @cached_property
    def tests(self) -> Sequence[TestCase]:
        return tuple(read_doctests(self._parsed.path, self._parsed.root))

    def with_tests_of(self, other: SourceFile) -> bytes:
        assert isinstance(other, PythonSource)
        return self._parsed.encode(swap_doctests(self._parsed.utf8, self._parsed.root, other._parsed.root))

    def mutants(self, lines: Collection[int] | None) -> Iterator[Mutant]:
        if is_generated(self._parsed.path, self._parsed.text):
            return
        touches = _toucher(lines)
        seen = set()
        pending = [(self._parsed.root, 0, "")]
        while pending:
            node, statement, function = pending.pop()
            if not touches(line_of(node), last_line_of(node)) or is_arid(node):
                continue
            if node.type == "function_definition":
                function = text_of(part(node, "name"))
            for mutator in _BY_KIND.get(node.type, ()):
                for replacement in mutator.mutate(node):
                    mutant = self._mutant(mutator.name, replacement, statement, function)
                    edit = (replacement.first.start_byte, replacement.last.end_byte, replacement.text)
                    # Emptying a function concerns any change inside it.
                    last = mutant.end_line if mutator.name == EMPTY_FUNCTION else _changed_line(mutant)
                    first = mutant.line if mutator.name == EMPTY_FUNCTION else last
                    if edit not in seen and touches(first, last):
                        seen.add(edit)
                        yield mutant
            for child in reversed(node.named_children):
                inner = line_of(undecorated(child)[0]) if _is_statement(child, node.type) else statement
                pending.append((child, inner, function))

    def _mutant(self, operator: str, replacement: Replacement, statement: int, function: str) -> Mutant:
        first, last, text = replacement
        if (first.parent or first).type == "block":
            statement = line_of(undecorated(first)[0])
        utf8 = self._parsed.utf8

        def column(offset: int) -> int:
            return len(utf8[utf8.rfind(b"\n", 0, offset) + 1 : offset].decode()) + 1

        start = (line_of(first), column(first.start_byte))
        end = (last_line_of(last), column(last.end_byte))
        original = utf8[first.start_byte : last.end_byte].decode()
        return Mutant(self._parsed.path, *start, *end, operator, original, text, statement, function)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._parsed.text.split("\n"))]

    def mutated(self, mutant: Mutant) -> bytes:
        return self._parsed.encode(self._edited(mutant).encode())

    def broken(self) -> bytes:
        return b"raise RuntimeError('greenproof broke this file to see if any test loads it')\n"

    def accepts(self, mutant: Mutant) -> bool:
        # Where this interpreter is too old for the file itself, it cannot judge the mutant.
        return not syntax_fault(self._edited(mutant)) or bool(self._parsed.fault)

    def _edited(self, mutant: Mutant) -> str:
        text = self._parsed.text
        start = self._line_starts[mutant.line - 1] + mutant.column - 1
        padding = "\n" * (mutant.original.count("\n") - mutant.replacement.count("\n"))
        replacement = mutant.replacement + padding
        if padding and mutant.replacement not in STATEMENTS:
            replacement = f"({replacement})"
        return text[:start] + replacement + text[start + len(mutant.original) :]


def _changed_line(mutant: Mutant) -> int:
    """The first line on which the replacement differs."""
    pairs = zip(mutant.original.split("\n"), mutant.replacement.split("\n"), strict=False)
    return mutant.line + next((index for index, (old, new) in enumerate(pairs) if old != new), 0)
